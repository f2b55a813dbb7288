//! Moves each pattern in a parameter list to a `let` in the body.
//!
//! ```vx-before
//! fn area((w, h) : (i32, i32)) -> i32 {
//!   w * h
//! }
//! ```
//! ```vx-after
//! fn area(param0#1 : (i32, i32)) -> i32 {
//!   let (w, h) = param0#1;
//!   w * h
//! }
//! ```
//!
//! Closures get the same treatment. A `_` needs a name, but no `let`.

use vx_ir::surface::{Expr, ExprId, Form, Function, Ident, Param, Pat, PatKind};
use vx_ir::tree::Tree;

use crate::pass::prelude::*;
use crate::surface::build::Shorthand;

pub const PASS: Pass = Pass {
    name: "parameter-patterns",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoParameterPatterns],
    source: include_str!("parameter_patterns.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    move_patterns(&mut function.params, function.body, &mut function.exprs);
    function.exprs.rewrite(Form::Closure, |ir, mut expr| {
        if let Expr::Closure(closure) = &mut expr {
            move_patterns(&mut closure.params, Some(closure.body), ir);
        }
        expr
    });
}

fn move_patterns(params: &mut [Param], body: Option<ExprId>, exprs: &mut Tree<Expr>) {
    let mut patterns = Vec::new();
    for (index, param) in params.iter_mut().enumerate() {
        if param.pat.as_plain_binding().is_none() {
            let name = Ident::hidden(&format!("param{index}"), param.pat.span);
            let pattern = std::mem::replace(&mut param.pat, Pat::binding(name, false));
            if !matches!(pattern.kind, PatKind::Wildcard) {
                patterns.push((pattern, name));
            }
        }
    }
    let Some(body) = body.filter(|_| !patterns.is_empty()) else { return };

    let mut ir = exprs.derive_from(body);
    let (rest, result) = match ir.take(body) {
        Expr::Block(statements, result) => (statements, result),
        other => (Vec::new(), Some(ir.build(other))),
    };
    ir.desugaring(Sugar::ParameterPattern);
    let mut statements = Vec::new();
    for (pattern, name) in patterns {
        ir.origin.span = pattern.span;
        let argument = ir.name(name);
        statements.push(ir.bind(pattern, argument));
    }
    statements.extend(rest);
    ir.replace(body, Expr::Block(statements, result));
}
