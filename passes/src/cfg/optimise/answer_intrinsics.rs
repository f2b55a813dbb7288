//! Replaces each question about a type by its answer.
//!
//! ```vx-before
//! let size: i64 = sizeof<(u8, i32)>()
//! ```
//! ```vx-after
//! let size: i64 = 8i64
//! ```
//!
//! The library asks how large a type is, and whether it has anything to drop. The back end can answer
//! too, but by then it is too late for the other passes to remove what the answer makes needless.

use vx_ir::cfg::{Body, Operand, Rvalue};
use vx_ir::decls::Intrinsic;
use vx_ir::layout::Layouts;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "answer-intrinsics",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks],
    ensures: &[],
    source: include_str!("answer_intrinsics.rs"),
    run: Run::CfgFunction(run),
};

fn run(body: &mut Body, cx: &mut FnCx) {
    let mut layouts = Layouts::new(cx.decls);
    for statement in body.statements_mut() {
        let Rvalue::Call(callee, _) = statement.value else { continue };
        let Some(intrinsic) = cx.decls.intrinsic(callee) else { continue };
        if let Intrinsic::Unset | Intrinsic::Undefined = intrinsic {
            statement.value = Rvalue::Use(Operand::Undefined(statement.ty));
        } else if let Some((value, ty)) = layouts.answer(intrinsic, callee.args[0])
            // The back end reports a type that is too large.
            && layouts.check(statement.origin.span).is_ok()
        {
            statement.value = Rvalue::Use(Operand::scalar(value, ty));
        }
    }
}
