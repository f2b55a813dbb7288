//! Turns `let else` into a `let` of a `match`.
//!
//! ```vx-before
//! let Some((a, mut b)) = pair else {
//!   return 0;
//! };
//! ```
//! ```vx-after
//! let (a, mut b) = match pair {
//!   Some((a, b)) => (a, b),
//!   _ => {
//!     let never#1 : ! = {
//!       return 0;
//!     };
//!     never#1
//!   }
//! };
//! ```
//!
//! The first arm hands its variables out to the enclosing block. The type `!` holds the `else`
//! block to its promise that it never finishes.

use vx_ir::surface::{Expr, Form, Function, Ident, Let, Pat, PatKind, Type, TypeKind};

use crate::pass::prelude::*;
use crate::surface::build::{Shorthand, arm, tuple_pattern};

pub const PASS: Pass = Pass {
    name: "let-else",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoLetElse],
    source: include_str!("let_else.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    function.exprs.rewrite(Form::Let, |ir, expr| match expr {
        Expr::Let(it) if it.otherwise.is_some() => desugar(ir, *it),
        plain => plain,
    });
}

fn desugar(ir: &mut Builder<Expr>, Let { mut pat, ty, mut value, otherwise }: Let) -> Expr {
    let otherwise = otherwise.expect("`run` passes only a `let` that has an `else`");
    ir.desugaring(Sugar::LetElse);
    if let Some(ty) = ty {
        value = ir.at(ir.span(value), |ir| ir.ascribe("value", value, ty));
    }

    let mut variables = Vec::new();
    take_variables(&mut pat, &mut variables);
    let uses = variables.iter().map(|&(name, _)| ir.name(name)).collect();
    let found = ir.tuple(uses);
    let never = Type::new(TypeKind::Never, ir.span(otherwise));
    let leave = ir.at(never.span, |ir| ir.ascribe("never", otherwise, never));
    let outer = variables.into_iter().map(|(name, mutable)| Pat::binding(name, mutable));
    let outer = tuple_pattern(outer.collect(), pat.span);

    let arms = vec![arm(pat, found), arm(ir.wildcard(), leave)];
    let value = ir.build(Expr::Match(value, arms));
    Expr::Let(Box::new(Let { pat: outer, ty: None, value, otherwise: None }))
}

/// Lists the variables of `pat`, each with its `mut`, which moves to the outer `let`.
fn take_variables(pat: &mut Pat, variables: &mut Vec<(Ident, bool)>) {
    match &mut pat.kind {
        PatKind::Binding(binding) => {
            // Names are not resolved yet, so only the capital tells `None` or `LIMIT` from a variable.
            if !binding.name.name.starts_with(char::is_uppercase) {
                variables.push((binding.name, std::mem::take(&mut binding.mutable)));
            }
            binding.inner.iter_mut().for_each(|inner| take_variables(inner, variables));
        }
        PatKind::Tuple(parts) | PatKind::Variant(_, parts) => {
            parts.iter_mut().for_each(|part| take_variables(part, variables))
        }
        PatKind::Struct(_, fields, _) => {
            fields.iter_mut().for_each(|(_, part)| take_variables(part, variables))
        }
        PatKind::Ref(_, inner) => take_variables(inner, variables),
        // Every alternative has the same variables, so those of the first will do.
        PatKind::Or(alternatives) => {
            let mut alternatives = alternatives.iter_mut();
            alternatives.next().into_iter().for_each(|first| take_variables(first, variables));
            alternatives.for_each(|other| take_variables(other, &mut Vec::new()));
        }
        PatKind::Wildcard
        | PatKind::Rest
        | PatKind::Literal { .. }
        | PatKind::Range { .. }
        | PatKind::Path(_) => {}
    }
}
