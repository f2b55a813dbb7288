//! Turns the objects of a program into an image for a Cortex-M7.
//!
//! Nothing comes from a C toolchain. The start-up code, and the *helpers* that LLVM calls for what the
//! processor lacks, are Vx in `stdlib/rt/cortex_m/`. Only the code generator knows which it will call,
//! so they are compiled afterwards: by the same pipeline, for size, and only those that are named.

mod image;
mod memory_map;
mod script;

use std::collections::BTreeSet;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use vx_backend::Libraries;
use vx_backend::firmware::{Emulation, LinkError, Sink};

pub use self::image::Image;
use self::memory_map::MemoryMap;
pub use self::memory_map::{MemoryOptions, memory_options};
use crate::compile::compile_text;
use crate::{Config, Pipeline, Request};

/// What the start-up code writes before it aborts.
pub const FAULTS: [&str; 3] = ["stack overflow\n", "hard fault\n", "unhandled interrupt\n"];

/// Fails, and says by how much, if the image does not fit.
pub fn link(
    objects: &[Vec<u8>],
    request: &Request,
    libraries: &Libraries,
) -> Result<Image, String> {
    let map = MemoryMap::of(&request.config.regions)?;
    let defined = symbols(objects, true);
    let mut script = script::script(&map, &defined);
    script.extend(
        objects.iter().find_map(|it| where_main_jumps(it)).map(|it| format!("main = \"{it}\";")),
    );
    // A library's own function goes before a helper, and only the linker knows which it has.
    let needs = |objects: &[Vec<u8>]| match libraries.names.is_empty() {
        true => &symbols(objects, false) - &defined,
        false => BTreeSet::new(),
    };
    let mut wanted = needs(objects);
    wanted.extend(script::START.into_iter().chain(script::SYMBOLS).map(String::from));
    loop {
        // A helper may call another, and a library may call any.
        wanted = &wanted - &defined;
        let helpers = helpers(&wanted, request)?;
        let mut lacking = needs(&helpers);
        if lacking.is_subset(&wanted) {
            let all: Vec<&[u8]> = objects.iter().chain(&helpers).map(|it| &**it).collect();
            lacking = match vx_backend::firmware::link(&all, &script, libraries) {
                Ok(elf) => {
                    let image = Image { elf, map };
                    return image.check().map(|()| image);
                }
                Err(LinkError::Other(message)) => return Err(message),
                Err(LinkError::Undefined(names)) => names.into_iter().collect(),
            };
            if lacking.is_subset(&wanted) {
                let names = Vec::from_iter(lacking).join("`, `");
                return Err(format!(
                    "nothing defines `{names}`, and firmware has no C library; `-l NAME` adds one"
                ));
            }
        }
        wanted.extend(lacking);
    }
}

/// The names that objects share with others: those that they define, or those that they lack.
fn symbols(objects: &[Vec<u8>], defined: bool) -> BTreeSet<String> {
    let files: Vec<_> = objects.iter().map(|it| image::parse(it)).collect();
    let shared = files.iter().flat_map(|it| it.symbols()).filter(|it| it.is_global());
    shared
        .filter(|it| it.is_undefined() != defined)
        .filter_map(|it| Some(it.name().ok()?.into()))
        .collect()
}

/// C's `main` often has nothing to do but jump to the program's own. The start-up code can call that.
fn where_main_jumps(object: &[u8]) -> Option<String> {
    const JUMP_BYTES: u64 = 4;
    let file = image::parse(object);
    let main = file.symbol_by_name("main").filter(|it| it.size() == JUMP_BYTES)?;
    let (_, jump) = file.section_by_index(main.section_index()?).ok()?.relocations().next()?;
    let RelocationTarget::Symbol(index) = jump.target() else { return None };
    let target = file.symbol_by_index(index).ok()?;
    target.name().ok().filter(|&it| it == "main::main" && target.is_global()).map(String::from)
}

/// The objects that define whichever of these functions the runtime has.
fn helpers(names: &BTreeSet<String>, program: &Request) -> Result<Vec<Vec<u8>>, String> {
    let config = Config {
        opt_level: 2,
        prefers_size: true,
        target: program.config.target,
        helpers: names.iter().cloned().collect(),
        library_folders: program.config.library_folders.clone(),
        ..Config::default()
    };
    let request = Request::new(Pipeline::for_config(&config), config);
    let request = Request { jobs: program.jobs, verify_each: program.verify_each, ..request };
    let outcome = compile_text("helpers.vx", "", &request);
    outcome.result.map(|it| it.objects).map_err(|failure| {
        let said: String = outcome
            .diagnostics
            .iter()
            .map(|it| it.render(&outcome.sources, false) + "\n")
            .collect();
        format!("cannot build the firmware's runtime: {failure:?}\n{said}")
    })
}

impl Image {
    /// A run of this image in QEMU, with no limits, if its board has the memories.
    pub fn emulation<'a>(&'a self, output: Sink<'a>) -> Result<Emulation<'a>, String> {
        self.map.suits_board()?;
        Ok(Emulation { elf: &self.elf, argument: 0, limits: None, output, errors: None })
    }
}
