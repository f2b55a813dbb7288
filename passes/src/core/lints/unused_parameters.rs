//! Warns about a parameter that its function never mentions.
//!
//! A use is a mention of the parameter's own id in this one body, closures included. A namesake in
//! another function, or a `let` that shadows it, is another variable and does not count.
//!
//! Functions of traits and of their impls are left alone: the signature is not theirs to change.

use vx_ir::core::Body;
use vx_ir::decls::Owner;

use super::{is_users_function, mentioned_variables, users_variable};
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
    if params.is_empty() || !owns_signature || !is_users_function(body, cx) {
        return;
    }

    let mentioned = mentioned_variables(body);
    for &param in params.iter().filter(|&&param| !mentioned.contains(param)) {
        if let Some((name, span)) = users_variable(body, param, cx) {
            let headline = format!("`{}` never uses its parameter `{name}`", cx.decl().name);
            cx.report(
                Diagnostic::new(Code::UnusedParameter, span, headline)
                    .help(format!("if that is intended, name it `_{name}`")),
            );
        }
    }
}
