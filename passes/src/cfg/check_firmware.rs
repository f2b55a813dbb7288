//! Refuses firmware that needs what a microcontroller lacks, or whose handlers would never run.
//!
//! There is no operating system, no C library, and no heap unless `--heap` gives one. Importing a
//! module that uses them does no harm: only a chain of calls from the program's own roots does. With
//! every instance made, the call graph is exact, and the error shows the shortest such chain. The
//! optimiser has not run yet, so the answer is the same at every level.
//!
//! An interrupt handler is known by its name alone. So a name that only looks like one is an error,
//! where a linker would quietly drop the function.

use vx_ir::cfg::{Program, Statement};
use vx_ir::decls::{Decls, FnDecl, FnId, FnKind, Linkage};
use vx_ir::machine::SiteKind;
use vx_ir::names::separated;
use vx_ir::target::{HANDLERS, IRQS, vector_of};
use vx_ir::ty::Ty;

use super::devices::calls::{all_statements, provider, ways_to};
use crate::pass::{Config, prelude::*};

pub const PASS: Pass = Pass {
    name: "check-firmware",
    role: Role::Required,
    // Dropping a value may call anything.
    requires: &[Fact::Monomorphic, Fact::NoDrops],
    ensures: &[],
    source: include_str!("check_firmware.rs"),
    run: Run::CfgProgram(run),
};

/// What a program may reach in vain. The first also brings the others, so one error is enough.
#[derive(Clone, Copy)]
enum Lack {
    System,
    C,
    Heap,
}

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = &*program.decls;
    let is_root =
        |decl: &FnDecl| decl.linkage != Linkage::Internal && !decls.is_library(decl.module);
    let mut roots: Vec<FnId> =
        decls.functions.keys().filter(|&it| is_root(&decls.functions[it])).collect();
    decls.sort_functions(&mut roots);
    roots.sort_by_key(|&it| decls.main != Some(it));

    cx.diagnostics.extend(roots.iter().filter_map(|&it| unfit_handler(&decls.functions[it])));
    cx.diagnostics.extend(unread_memories(decls, &cx.config));
    let reached = |lack| {
        let chain =
            chain_to(program, &roots, |callee| is_lacking(lack, callee, decls, &cx.config))?;
        Some(refusal(lack, &chain, decls))
    };
    let error = [Lack::System, Lack::C, Lack::Heap].into_iter().find_map(reached);
    cx.diagnostics.extend(error);
}

fn is_lacking(lack: Lack, callee: FnId, decls: &Decls, config: &Config) -> bool {
    let decl = &decls.functions[callee];
    let (is_c, is_library) = (decl.kind == FnKind::Foreign, decls.is_library(decl.module));
    let path = decls.modules[decl.module].path;
    let is_definition = |it: &FnDecl| it.linkage == Linkage::Exported && it.name == decl.name;
    match lack {
        Lack::System => {
            is_library
                && (path == "rt::cortex_m::system" || is_c && !path.starts_with("rt::cortex_m"))
        }
        Lack::C if config.has_libraries || config.export_public => false,
        Lack::C => is_c && !is_library && !decls.functions.values().any(is_definition),
        Lack::Heap => {
            config.regions.heap.is_none()
                && decl.name == "heap_allocate"
                && provider(decls, "heap_allocate") == Some(callee)
        }
    }
}

/// Each function on the way from the first root that has one, with the call that it makes.
fn chain_to<'p>(
    program: &'p Program,
    roots: &[FnId],
    is_end: impl Fn(FnId) -> bool,
) -> Option<Vec<(FnId, &'p Statement)>> {
    let callee = |call: &Statement| call.value.callee().map(|it| it.function);
    let ways = ways_to(program, all_statements, |_, call| callee(call).is_some_and(&is_end));
    let step = |function: FnId| Some((function, ways[function]?));
    let first = roots.iter().find_map(|&root| step(root))?;
    let next = |&(_, call): &(FnId, &Statement)| step(callee(call).filter(|&it| !is_end(it))?);
    Some(std::iter::successors(Some(first), next).collect())
}

/// The error is at the program's last call on the way, and marks its earlier ones.
fn refusal(lack: Lack, chain: &[(FnId, &Statement)], decls: &Decls) -> Diagnostic {
    let (what, help) = match lack {
        Lack::System => {
            ("the operating system", "use `core`, and `alloc` with a heap; `print!` needs neither")
        }
        Lack::C => {
            ("a C function", "link a library that has it with `-l`, or write an object with `-c`")
        }
        Lack::Heap => ("the heap", "give it one, as with `--heap=16K`"),
    };
    let own = chain.iter().filter(|it| !decls.is_library(decls.functions[it.0].module));
    let mut calls: Vec<Span> = own.map(|it| it.1.origin.span).collect();
    let last = calls.pop().expect("a root is the program's own");
    let headline = format!("this reaches {what}, which firmware for `{}` lacks", decls.target);
    let error = Diagnostic::new(Code::WrongTier, last, headline);
    let error = calls.into_iter().fold(error, |error, call| error.secondary(call, "through this"));

    let callees = chain.iter().filter_map(|it| Some(it.1.value.callee()?.function));
    let names =
        [chain[0].0].into_iter().chain(callees).map(|it| format!("`{}`", decls.functions[it].name));
    error.note(format!("the calls are {}", separated(", then ", names))).help(help)
}

fn unfit_handler(decl: &FnDecl) -> Option<Diagnostic> {
    let name = decl.name.as_str();
    if decl.linkage != Linkage::Exported || !name.to_lowercase().ends_with("handler") {
        return None;
    }
    let error = |headline| Diagnostic::new(Code::BadHandler, decl.span, headline);
    if vector_of(name).is_some() {
        let fits = decl.signature.params.is_empty()
            && [Ty::VOID, Ty::NEVER].contains(&decl.signature.result);
        return (!fits).then(|| {
            error(format!(
                "`{name}` can take nothing and give nothing, since the processor calls it"
            ))
        });
    }
    // A function that C is to call back may well have a name like `on_byte_handler`.
    let is_own = |(own, _): &(&str, usize)| own.eq_ignore_ascii_case(name);
    (name.ends_with("Handler") || HANDLERS.iter().any(is_own)).then(|| {
        let own = separated(", ", HANDLERS.iter().map(|it| format!("`{}`", it.0)));
        error(format!("no interrupt has a handler named `{name}`"))
            .suggest(name, HANDLERS.map(|it| it.0))
            .note(format!(
                "the handlers are {own}, and `IRQ0_Handler` to `IRQ{}_Handler`",
                IRQS - 1
            ))
    })
}

/// The memory map is settled before the program is read.
fn unread_memories(decls: &Decls, config: &Config) -> Vec<Diagnostic> {
    let mut regions = config.regions;
    let unknown = regions.named().into_iter().filter(|it| it.1.is_none());
    let declared =
        unknown.filter_map(|(name, _)| decls.machine.declaration(SiteKind::Memory, name.into()));
    let error = |name: vx_ir::surface::Ident| {
        let headline = format!("only a machine file can give firmware its `Memory::{}`", name.name);
        Diagnostic::new(Code::WrongTier, name.span, headline)
            .help("move this to a file of its own, and name that with `--machine`")
    };
    declared.map(|it| error(it.name)).collect()
}
