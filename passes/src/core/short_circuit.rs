//! Turns `&&` and `||` into `if`.
//!
//! ```vx-before
//! let divides: bool = n != 0i32 && 6i32 % n == 0i32;
//! ```
//! ```vx-after
//! let divides: bool = if n != 0i32 {
//!   6i32 % n == 0i32
//! } else {
//!   false
//! };
//! ```
//!
//! These two look like operators, but are control flow: the right operand runs only if the left
//! one has not settled the answer.

use vx_ir::core::{Body, ExprKind, Form};
use vx_ir::prim::{Constant, LogicOp};
use vx_ir::ty::Ty;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "short-circuit",
    role: Role::Required,
    // A range pattern becomes an `&&`.
    requires: &[Fact::NoPatterns],
    ensures: &[Fact::NoLogicOperators],
    source: include_str!("short_circuit.rs"),
    run: Run::CoreFunction(run),
};

fn run(body: &mut Body, _: &mut FnCx) {
    body.exprs.rewrite(Form::Logic, |ir, expr| {
        let ExprKind::Logic(op, left, right) = expr.kind else { return expr };
        let settled = Constant::Scalar((op == LogicOp::Or).into());
        let settled = ir.build(ExprKind::Constant(settled).of(Ty::BOOL));
        match op {
            LogicOp::And => ExprKind::If(left, right, Some(settled)).of(Ty::BOOL),
            LogicOp::Or => ExprKind::If(left, settled, Some(right)).of(Ty::BOOL),
        }
    });
}
