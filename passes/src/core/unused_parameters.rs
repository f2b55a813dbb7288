//! Warns about a parameter that its function never mentions.
//!
//! A use is a mention of the parameter's own id in this one body, closures included. A namesake in
//! another function, or a `let` that shadows it, is another variable and does not count.
//!
//! Functions of traits and of their impls are left alone: the signature is not theirs to change.

use vx_ir::EntitySet;
use vx_ir::core::{Body, ExprKind};
use vx_ir::decls::Owner;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "unused-parameters",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("unused_parameters.rs"),
    run: Run::CoreCheck(run),
};

fn run(body: &Body, cx: &mut FnCx) {
    let owns_signature = match cx.decl().owner {
        Owner::Module => true,
        Owner::Impl(id) => cx.decls.impls[id].of_trait.is_none(),
        Owner::Trait(_) | Owner::Function(_) | Owner::Instance(_) => false,
    };
    let params = &body.params[usize::from(cx.decl().has_self)..];
    if params.is_empty() || !owns_signature || cx.in_library() {
        return;
    }

    let mut mentioned = EntitySet::with_capacity(body.locals.len());
    for (_, expr) in body.exprs.iter() {
        if let ExprKind::Local(local) = expr.kind {
            mentioned.insert(local);
        }
    }
    for &param in params.iter().filter(|&&param| !mentioned.contains(param)) {
        let local = body.locals[param];
        if let Some(name) = local.name.filter(|name| !name.starts_with('_')) {
            let headline = format!("`{}` never uses its parameter `{name}`", cx.decl().name);
            cx.report(
                Diagnostic::new(Code::UnusedParameter, local.origin.span, headline)
                    .help(format!("if that is intended, name it `_{name}`")),
            );
        }
    }
}
