//! The program between two passes, and the text that shows it.

use vx_ir::print::{self, Filter};
use vx_ir::{Stage, cfg, core, surface};

/// The program after some pass. Keeping one is cheap: it shares all that later passes leave alone.
#[derive(Clone)]
pub enum Snapshot {
    Surface(surface::Program),
    Core(core::Program),
    Cfg(cfg::Program),
    /// The source, or the back end's IR, which is edited in place and so is printed at once, through
    /// the request's filter.
    Text(Stage, String),
}

impl Snapshot {
    pub fn stage(&self) -> Stage {
        match self {
            Snapshot::Surface(_) => Stage::Surface,
            Snapshot::Core(_) => Stage::Core,
            Snapshot::Cfg(_) => Stage::Cfg,
            Snapshot::Text(stage, _) => *stage,
        }
    }

    pub fn print(&self, filter: &Filter) -> String {
        match self {
            Snapshot::Surface(program) => print::surface(program, filter),
            Snapshot::Core(program) => print::core(program, filter),
            Snapshot::Cfg(program) => print::cfg(program, filter),
            Snapshot::Text(_, text) => text.clone(),
        }
    }
}

/// The first line of a dump: a comment in its own language that says which pass it follows.
pub fn header(stage: Stage, pass: &str) -> String {
    let comment = match stage {
        Stage::Llvm => ";",
        Stage::Assembly => "#",
        _ => "//",
    };
    format!("{comment} after {pass} ({stage}, vxc {})\n", crate::VERSION)
}

/// The extension of a file that holds a dump.
pub fn extension(stage: Stage) -> &'static str {
    match stage {
        Stage::Source => "vx",
        Stage::Surface | Stage::Core | Stage::Cfg => "vxir",
        Stage::Mlir => "mlir",
        Stage::Llvm => "ll",
        Stage::Assembly => "s",
    }
}

/// The lines that differ, with some around them, as a unified diff. Empty if none do.
pub fn diff(before: &str, after: &str) -> String {
    let mut diff = similar::TextDiff::configure();
    diff.algorithm(similar::Algorithm::Patience)
        .diff_lines(before, after)
        .unified_diff()
        .to_string()
}
