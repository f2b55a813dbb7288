//! Turns `+=` and its kin into plain assignments.
//!
//! ```vx-before
//! counts[next(&mut calls)] += 5i32;
//! ```
//! ```vx-after
//! let _0: i32 = next(&mut calls);
//! counts[_0] = counts[_0] + 5i32;
//! ```
//!
//! The place is now written twice, so whatever it computes moves into temporaries and still runs
//! once. So does a value with effects: `x += { x = 5; 1 }` gives 6, because the value is evaluated
//! before the place is read.

use vx_ir::core::{Body, Expr, ExprId, ExprKind, Form};
use vx_ir::ty::Ty;

use super::places;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "compound-assignment",
    role: Role::Required,
    requires: &[Fact::PrimitiveOperators],
    ensures: &[Fact::NoCompoundAssignment],
    source: include_str!("compound_assignment.rs"),
    run: Run::CoreFunction(run),
};

fn run(body: &mut Body, _: &mut FnCx) {
    body.exprs.rewrite(Form::CompoundAssign, |ir, expr| {
        let ExprKind::CompoundAssign(op, place, value) = expr.kind else { return expr };
        expand(ir, &mut body.locals, place, value, |old, value| ExprKind::Binary(op, old, value))
    });
}

/// `place = combine(place, value)`, with the place evaluated once.
pub(super) fn expand(
    ir: &mut Builder<Expr>,
    locals: &mut places::Locals,
    place: ExprId,
    value: ExprId,
    combine: impl FnOnce(ExprId, ExprId) -> ExprKind,
) -> Expr {
    let mut statements = places::stabilize_update(ir, locals, place, value);
    let new = combine(ir.duplicate(place), value).of(ir[place].ty);
    let assign = ExprKind::Assign(place, ir.build(new)).of(Ty::VOID);
    if statements.is_empty() {
        return assign;
    }
    statements.push(ir.build(assign));
    ExprKind::Block(statements, None).of(Ty::VOID)
}
