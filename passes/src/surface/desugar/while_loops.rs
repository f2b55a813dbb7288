//! Turns `while` and `while let` into `loop`.
//!
//! ```vx-before
//! while n > 1 {
//!   n /= 2;
//! }
//! ```
//! ```vx-after
//! loop {
//!   if n > 1 {
//!     n /= 2;
//!   } else {
//!     break;
//!   }
//! }
//! ```
//!
//! `continue` goes to the top of the `loop`, and so tests the condition again. A `while let`
//! becomes an `if let`, which a later pass removes.

use vx_ir::surface::{Expr, Form, Function, While};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "while-loops",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoWhile],
    source: include_str!("while_loops.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    function.exprs.rewrite(Form::While, |ir, expr| {
        let Expr::While(it) = expr else { return expr };
        let While { label, pat, condition, body } = *it;
        ir.desugaring(Sugar::While);

        let leave = ir.build(Expr::Break(None, None));
        let otherwise = Some(ir.build(Expr::Block(vec![leave], None)));
        let test = ir.build(match pat {
            Some(pat) => Expr::IfLet(Box::new(pat), condition, body, otherwise),
            None => Expr::If(condition, body, otherwise),
        });
        Expr::Loop(label, ir.build(Expr::Block(vec![test], None)))
    });
}
