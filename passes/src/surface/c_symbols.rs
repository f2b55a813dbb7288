//! Checks that all who name one C symbol agree on what it is.
//!
//! C has one namespace, and no types in its object files. If two modules declare `scale` with
//! different types, one of them will pass garbage, and no linker can notice. Pointers of all types
//! are passed alike, so they count as equal.
//!
//! The standard library's declarations are its own business. A program cannot see which functions
//! the runtime calls, and each call is made with the types that its own module gave. But a
//! function that the program exports replaces C's for everyone, so it must fit those calls too.

use rustc_hash::FxHashMap;
use vx_ir::decls::{Decls, FnDecl, FnKind, Linkage};
use vx_ir::surface::Program;
use vx_ir::ty::{Ty, TyKind};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "c-symbols",
    role: Role::Required,
    requires: &[Fact::Declared],
    ensures: &[],
    source: include_str!("c_symbols.rs"),
    run: Run::SurfaceProgram(run),
};

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = &*program.decls;
    let is_named_in_c =
        |decl: &&FnDecl| decl.linkage == Linkage::Exported || decl.kind == FnKind::Foreign;
    let (library, own): (Vec<_>, Vec<_>) = decls
        .functions
        .values()
        .filter(is_named_in_c)
        .partition(|decl| decls.is_library(decl.module));

    let main = decls.main.map(|main| &decls.functions[main]);
    let mut definitions: FxHashMap<_, _> = main.map(|it| (it.name, it.span)).into_iter().collect();
    let mut first_by_name = FxHashMap::default();
    for decl in own {
        if decl.linkage == Linkage::Exported {
            if let Some(first) = definitions.insert(decl.name, decl.span) {
                let headline = format!("two functions are exported to C as `{}`", decl.name);
                let error = Diagnostic::new(Code::DefinedTwice, decl.span, headline);
                cx.report(error.secondary(first, "the other is here").help("rename one of them"));
                continue;
            }
            let replaced = library.iter().find(|it| it.name == decl.name);
            let error = replaced.and_then(|replaced| clash(decls, replaced, decl));
            cx.diagnostics
                .extend(error.map(|it| it.help("rename it, or the library will call it")));
        }
        let first = *first_by_name.entry(decl.name).or_insert(decl);
        cx.diagnostics.extend(clash(decls, first, decl));
    }
}

fn clash(decls: &Decls, first: &FnDecl, second: &FnDecl) -> Option<Diagnostic> {
    let as_c_sees_it = |ty: Ty| match ty.kind() {
        TyKind::Ptr(..) | TyKind::Ref(..) | TyKind::FnPtr(_) => Ty::ERASED,
        TyKind::Never => Ty::VOID,
        _ => ty,
    };
    if first.signature.map(as_c_sees_it) == second.signature.map(as_c_sees_it) {
        return None;
    }
    let shown = |decl: &FnDecl| decls.show(Ty::new(TyKind::FnPtr(decl.signature)));
    let headline = format!("the C function `{}` is declared with two types", second.name);
    Some(
        Diagnostic::new(Code::ExternTypes, second.span, headline)
            .label(format!("here it is a `{}`", shown(second)))
            .secondary(first.span, format!("here it is a `{}`", shown(first)))
            .help("make them agree, or declare it once and import that module")
            .contained(),
    )
}
