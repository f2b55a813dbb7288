//! Warns about a function of the entry file that the program never uses.
//!
//! This is the mark phase of a garbage collector, over the call graph. The roots are all that
//! someone else may want: `main`, tests, consts, the members of traits and of their impls, and
//! whatever is `pub`, exported or in another file. A function that only unused ones mention, or
//! only it itself does, is never marked.
//!
//! A file with no `main` is a library or an example, and gets no such warning.

use vx_ir::EntitySet;
use vx_ir::core::Program;
use vx_ir::decls::{FnKind, Linkage, Owner, Visibility};

use super::is_users_name;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "unused-functions",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("unused_functions.rs"),
    run: Run::CoreProgram(run),
};

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = &*program.decls;
    if decls.main.is_none() {
        return;
    }
    let (mut unmarked, mut pending) = (EntitySet::new(), Vec::new());
    for (id, body) in program.functions() {
        let decl = &decls.functions[id];
        let needs_a_use = decl.module == decls.entry_module()
            && (decl.kind, decl.linkage) == (FnKind::Defined, Linkage::Internal)
            && decl.visibility != Visibility::Public
            && !matches!(decl.owner, Owner::Impl(it) if decls.impls[it].of_trait.is_some())
            && !decls.tests.contains(id)
            && is_users_name(decl.name, decl.span, &cx.sources)
            && !cx.sources.is_in_macro(body.exprs.span(body.root));
        if needs_a_use {
            unmarked.insert(id);
        } else if !decls.is_library(decl.module) {
            pending.push(body);
        }
    }

    while let Some(body) = pending.pop() {
        for callee in body.exprs.iter().filter_map(|(_, expr)| expr.callee()) {
            if unmarked.remove(callee.function) {
                pending.extend(program.body(callee.function));
            }
        }
    }

    for decl in unmarked.iter().map(|id| &decls.functions[id]) {
        let (what, name) = (if decl.has_self { "method" } else { "function" }, decl.name);
        let headline = format!("the {what} `{name}` is never used");
        cx.report(
            Diagnostic::new(Code::UnusedFunction, decl.span, headline)
                .help(format!("if that is intended, make it `pub` or name it `_{name}`")),
        );
    }
}
