//! Turns `if let` into `match`.
//!
//! ```vx-before
//! if let Some(n) = found {
//!   total += n;
//! }
//! ```
//! ```vx-after
//! match found {
//!   Some(n) => {
//!     total += n;
//!   }
//!   _ => {}
//! }
//! ```
//!
//! An `else` becomes the second arm.

use vx_ir::surface::{Expr, Form, Function};

use crate::pass::prelude::*;
use crate::surface::build::{Shorthand, arm};

pub const PASS: Pass = Pass {
    name: "if-let",
    role: Role::Required,
    requires: &[Fact::NoMacros, Fact::NoWhile],
    ensures: &[Fact::NoIfLet],
    source: include_str!("if_let.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    function.exprs.rewrite(Form::IfLet, |ir, expr| {
        let Expr::IfLet(pat, value, then, otherwise) = expr else { return expr };
        // If this came from a `while let`, that is what the user typed.
        ir.origin.sugar.get_or_insert(Sugar::IfLet);

        let otherwise = otherwise.unwrap_or_else(|| ir.block(Vec::new()));
        Expr::Match(value, vec![arm(*pat, then), arm(ir.wildcard(), otherwise)])
    });
}
