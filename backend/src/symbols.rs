//! The names that functions and data have in MLIR, in LLVM IR and in object files.
//!
//! Only a function that C calls, or that is written in C, has a name that C could spell, so no
//! other can collide with one of the C library's.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashSet};
use vx_ir::decls::{Decls, FnId, FnKind, Linkage};
use vx_ir::{SecondaryMap, cfg};

/// Stands for the entry module's path, so that renaming the file changes nothing that is built.
const ENTRY_PATH: &str = "main";

/// The symbol of each function that has a body, is written in C, or is in a fragment's prelude.
pub struct Symbols(SecondaryMap<FnId, String>);

impl Symbols {
    pub fn new(program: &cfg::Program, for_gpu: bool) -> Symbols {
        let (mut symbols, mut taken) = (SecondaryMap::new(), Names::default());
        for (function, decl) in &program.decls.functions {
            if decl.kind == FnKind::Foreign || decl.linkage == Linkage::Exported {
                symbols[function] = decl.name.to_string();
            } else if decl.linkage == Linkage::Kernel {
                symbols[function] = program.decls.kernel_symbol(function);
            } else if for_gpu && program.body(function).is_some() {
                // The `$` keeps it apart from every kernel, and from PTX's own words.
                let name = vx_ir::names::in_ptx(&qualified_name(&program.decls, function));
                symbols[function] = taken.unique(format!("{name}$")).replace('.', "");
            } else if program.body(function).is_some() || program.decls.is_in_prelude(function) {
                symbols[function] = taken.unique(qualified_name(&program.decls, function));
            }
        }
        Symbols(symbols)
    }

    pub fn of(&self, function: FnId) -> &str {
        &self.0[function]
    }
}

/// `main::Pair<u8, f64>::flip`, `core::cmp::max<i32>`.
fn qualified_name(decls: &Decls, function: FnId) -> String {
    let module = decls.functions[function].module;
    let name = decls.show(function).to_string();
    if module == decls.entry_module() {
        return format!("{ENTRY_PATH}::{name}");
    }
    // The path is there already if another module has a function of this name.
    let path = format!("{}::", decls.modules[module].path);
    if name.starts_with(&path) { name } else { path + &name }
}

/// Hands out each name once.
#[derive(Default)]
pub struct Names(FxHashSet<String>);

impl Names {
    /// `wanted`, with a number after it if it is taken.
    fn unique(&mut self, wanted: String) -> String {
        let (mut name, mut number) = (wanted.clone(), 0);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}.{number}");
        }
        name
    }

    /// A name such as `text.5c1f09a2`. A counter in place of the hash would make every name in a
    /// dump depend on the code before it.
    pub fn for_content(&mut self, kind: &str, content: impl Hash) -> String {
        self.unique(format!("{kind}.{:08x}", FxBuildHasher.hash_one(content) as u32))
    }
}
