//! Warns about statements that follow one that never finishes.
//!
//! `infer` has done the work. It gave the type `!` to `return`, `break`, `continue`, a call of
//! `panic`, a `loop` with no `break`, and an `if` or `match` whose branches all have that type.
//! Each block gets one warning at most, and none if it lies in code that already has one.

use vx_ir::core::{Body, ExprId, ExprKind};
use vx_ir::ty::Ty;

use super::is_users_function;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "unreachable-code",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("unreachable_code.rs"),
    run: Run::CoreCheck(run),
};

fn run(body: &Body, cx: &mut FnCx) {
    if is_users_function(body, cx) {
        visit(body, body.root, cx);
    }
}

fn visit(body: &Body, id: ExprId, cx: &mut FnCx) {
    let ExprKind::Block(statements, last) = &body.exprs[id].kind else {
        return body.exprs[id].for_each_child(|child| visit(body, child, cx));
    };
    let mut steps = statements.iter().chain(last).copied();
    let leaving = steps.find(|&step| {
        visit(body, step, cx);
        never_finishes(body, step)
    });
    let (Some(leaving), Some(next)) = (leaving, steps.next()) else { return };

    // Where the compiler or a macro put the two in a row, one does not follow the other in the text.
    let [block, leaving, next] = [id, leaving, next].map(|it| body.exprs.span(it));
    let follows = leaving.file == next.file && leaving.end <= next.start;
    if follows && body.exprs.origin(id).sugar.is_none() && !cx.sources.is_in_macro(block) {
        cx.report(
            Diagnostic::new(Code::UnreachableCode, next, "this code can never run")
                .secondary(leaving, "nothing gets past this"),
        );
    }
}

fn never_finishes(body: &Body, statement: ExprId) -> bool {
    match body.exprs[statement].kind {
        ExprKind::Let(_, value) | ExprKind::Assign(_, value) => body.exprs[value].ty == Ty::NEVER,
        _ => body.exprs[statement].ty == Ty::NEVER,
    }
}
