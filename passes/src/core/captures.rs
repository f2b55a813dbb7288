//! Lists the outer variables that each closure uses, and how it holds them.
//!
//! ```vx-before
//! closure#0 |amount: i32| -> void {
//!   total += amount + fee;
//! }
//! ```
//! ```vx-after
//! closure#0 FnMut[fee, &mut total] |amount: i32| -> void {
//!   total += amount + fee;
//! }
//! ```
//!
//! | The body | The closure holds |
//! |---|---|
//! | changes the variable | `&mut` to it |
//! | moves it | the value, and can be called only once |
//! | only reads it, and it is `Copy` | a copy, made when the closure is |
//! | only reads it | `&` to it |
//!
//! A `move` closure holds every value itself. What a closure captures counts as a use by the closure
//! around it, so inner closures go first. The search is in `vx_ir::core`, since the interpreter
//! shares it.

use vx_ir::core::{Body, ExprKind, Form, find_captures};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "captures",
    role: Role::Required,
    // `a + b` moves a struct, and `a < b` does not. As calls, they show which.
    requires: &[Fact::PrimitiveOperators],
    ensures: &[Fact::CapturesListed],
    source: include_str!("captures.rs"),
    run: Run::CoreFunction(run),
};

fn run(body: &mut Body, cx: &mut FnCx) {
    if !body.exprs.may_contain(Form::Closure) {
        return;
    }
    let mut found = find_captures(body, cx.solver());
    for (_, expr) in body.exprs.iter_mut() {
        if let ExprKind::Closure(closure) = &mut expr.kind {
            closure.captures = found.remove(&closure.id);
        }
    }
}
