//! Replaces the intrinsics that step outside the rules of ownership by what they do.
//!
//! ```vx-before
//! let value: T = read_raw<T>(from)
//! ```
//! ```vx-after
//! let value: T = move *from
//! ```
//!
//! A `Vec` has to move an element out from behind a pointer, and to write one without dropping what
//! was there. Written as calls, those got past the checks and `elaborate-drops` untouched. Now they
//! can be the plain reads, writes and drops that they are.

use vx_ir::cfg::{Body, Operand, Rvalue, Statement, Step};
use vx_ir::decls::Intrinsic;
use vx_ir::ty::Ty;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "expand-intrinsics",
    role: Role::Required,
    requires: &[Fact::ExactDrops],
    ensures: &[],
    source: include_str!("expand_intrinsics.rs"),
    run: Run::CfgFunction(run),
};

fn run(body: &mut Body, cx: &mut FnCx) {
    for statement in body.statements_mut() {
        let Rvalue::Call(callee, args) = &statement.value else { continue };
        let target_of =
            |pointer: &Operand| pointer.place().map(|place| place.clone().then(Step::Deref));
        let (target, value, ty) = match (cx.decls.intrinsic(*callee), &args[..]) {
            (Some(Intrinsic::ReadRaw), [from]) if let Some(place) = target_of(from) => (
                statement.target.take(),
                Rvalue::Use(Operand::read(place, statement.ty, &cx.solver())),
                statement.ty,
            ),
            (Some(Intrinsic::WriteRaw), [to, value]) => {
                (target_of(to), Rvalue::Use(value.clone()), callee.args[0])
            }
            (Some(Intrinsic::DropInPlace), [it]) if let Some(place) = target_of(it) => {
                (None, Rvalue::Drop(place), Ty::VOID)
            }
            (Some(Intrinsic::Leak), [value]) => (None, Rvalue::Use(value.clone()), callee.args[0]),
            _ => continue,
        };
        *statement = Statement { target, value, ty, origin: statement.origin };
    }
}
