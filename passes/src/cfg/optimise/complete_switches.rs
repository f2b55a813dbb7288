//! Names the last variant in a switch on a tag, so that no other number needs a way out.
//!
//! ```vx-before
//! switch _0 [0u32 => bb1, 1u32 => bb2, _ => bb3]
//! ```
//! ```vx-after
//! switch _0 [0u32 => bb1, 1u32 => bb2, 2u32 => bb3, _ => bb4]
//! bb4:
//!   unreachable
//! ```
//!
//! The type says that a tag has only so many values, and LLVM will not see the type. Told this way, it
//! jumps through its table with no test of the range. That is the inner loop of every interpreter.

use rustc_hash::FxHashSet;
use vx_ir::cfg::{Body, Rvalue, Terminator};
use vx_ir::prim::Prim;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "complete-switches",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic],
    ensures: &[],
    source: include_str!("complete_switches.rs"),
    run: Run::CfgFunction(run),
};

fn run(body: &mut Body, cx: &mut FnCx) {
    for id in body.blocks.keys() {
        let block = &body.blocks[id];
        // With one case, the switch is a plain test already.
        if let (Terminator::Switch(operand, cases, _), Some(last)) =
            (&block.terminator, block.statements.last())
            && let Rvalue::Tag(place) = &last.value
            && cases.len() > 1
            && last.defines().is_some_and(|tag| operand.as_local() == Some(tag))
            && let Some(adt) = cx.decls.adt_of(body.place_type(place, cx.decls))
            && adt.variants.len() == cases.len() + 1
        {
            let named: FxHashSet<_> = cases.iter().map(|case| case.0.bits()).collect();
            let missing: Vec<_> =
                (0..=cases.len() as u128).filter(|it| !named.contains(it)).collect();
            let [last] = missing[..] else { continue };
            let nowhere = body.add_block(block.origin);
            if let Terminator::Switch(_, cases, other) = &mut body.blocks[id].terminator {
                cases.push((Prim::U32.wrap(last), std::mem::replace(other, nowhere)));
            }
        }
    }
}
