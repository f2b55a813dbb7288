//! Removes the jumps and blocks that decide nothing.
//!
//! ```vx-before
//! bb0:
//!   if true goto bb1 else bb2
//! bb1:
//!   let x: i32 = 1i32
//!   goto bb3
//! bb2:
//!   x = 2i32
//!   goto bb3
//! bb3:
//!   return x
//! ```
//! ```vx-after
//! bb0:
//!   let x: i32 = 1i32
//!   return x
//! ```
//!
//! A branch on a constant becomes a jump, a jump to an empty block goes straight to where that one
//! leads, and a block with only one way in joins the block before it. What is still reached is
//! numbered in reverse postorder, so that only loops jump backwards.
//!
//! Each step changes how control gets from one statement to the next, and never which is next.
//! This is close to `Clean` in Cooper and Torczon, "Engineering a Compiler".

use std::mem;

use rustc_hash::FxHashSet;
use vx_ir::SecondaryMap;
use vx_ir::cfg::{Block, BlockId, Body, Operand, Rvalue, Terminator};

use crate::cfg::rebuild::Writer;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "simplify-blocks",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic],
    ensures: &[],
    source: include_str!("simplify_blocks.rs"),
    run: Run::CfgFunction(|body, _| run(body)),
};

fn run(body: &mut Body) {
    skip_empty_blocks(body);
    body.blocks.values_mut().for_each(Block::fold_branch);
    // A branch that was all of its block has left an empty one.
    skip_empty_blocks(body);
    merge_straight_lines(body);
    body.keep_blocks(&body.reverse_postorder());
}

fn skip_empty_blocks(body: &mut Body) {
    let mut destinations = SecondaryMap::<BlockId, Option<BlockId>>::new();
    let mut chain = Vec::new();
    for start in body.blocks.keys() {
        let mut at = start;
        while destinations[at].is_none() {
            // A block is its own destination until the chain ends, which stops an empty loop.
            destinations[at] = Some(at);
            let Block { params, statements, terminator, .. } = &body.blocks[at];
            let Terminator::Goto(next, arguments) = terminator else { break };
            if params.is_empty() && statements.is_empty() && arguments.is_empty() {
                chain.push(mem::replace(&mut at, *next));
            }
        }
        let end = destinations[at];
        chain.drain(..).for_each(|skipped| destinations[skipped] = end);
    }
    body.retarget(&destinations);
}

fn merge_straight_lines(body: &mut Body) {
    let order = body.reverse_postorder();
    let predecessors = body.predecessors(&order);
    // In this order a line is met at its head, so each statement is moved once.
    for head in order {
        while let Terminator::Goto(next, _) = body.blocks[head].terminator
            && predecessors[next].len() == 1
        {
            assign_arguments(body, head, next);
            let mut tail = body.blocks[next].take();
            let head = &mut body.blocks[head];
            head.statements.append(&mut tail.statements);
            (head.terminator, head.origin) = (tail.terminator, tail.origin);
        }
    }
}

/// Writes out what the jump from `head` does to the parameters of `next`.
fn assign_arguments(body: &mut Body, head: BlockId, next: BlockId) {
    let Terminator::Goto(_, arguments) = &mut body.blocks[head].terminator else { return };
    let (mut arguments, params) = (mem::take(arguments), mem::take(&mut body.blocks[next].params));
    let mut writer = Writer { current: head, origin: body.blocks[head].origin, body };
    let is_param: FxHashSet<_> = params.iter().collect();
    for (argument, &param) in arguments.iter_mut().zip(&params) {
        if argument.place().is_some_and(|it| !it.path.is_empty() || is_param.contains(&it.local)) {
            let ty = writer.body.locals[param].ty;
            *argument = Operand::Copy(writer.compute(Rvalue::Use(argument.clone()), ty));
        }
    }
    for (argument, param) in arguments.into_iter().zip(params) {
        writer.push(Some(param.into()), Rvalue::Use(argument), writer.body.locals[param].ty);
    }
}

#[cfg(test)]
mod tests {
    use vx_ir::cfg::Terminator::{If, Return};
    use vx_ir::prim::Prim;

    use super::*;
    use crate::cfg::testing::{assert_becomes, function, place, read};

    #[test]
    fn a_known_branch_leaves_one_block() {
        let [_, b1, b2, b3] = [0, 1, 2, 3].map(BlockId::new);
        let test = || (place(1), Rvalue::Use(Operand::scalar(false.into(), Prim::Bool)));
        let copy = |from| (place(2), Rvalue::Use(read(from)));
        let before = vec![
            (vec![test()], If(Operand::scalar(false.into(), Prim::Bool), b1, b2)),
            (vec![copy(1)], Terminator::goto(b3)),
            (vec![copy(0)], Terminator::goto(b3)),
            (vec![], Return(read(2))),
        ];
        let after = vec![(vec![test(), copy(0)], Return(read(2)))];
        assert_becomes(run, function(3, before), function(3, after));
    }

    #[test]
    fn a_loop_of_empty_blocks_still_never_ends() {
        let [_, b1, b2, b3] = [0, 1, 2, 3].map(BlockId::new);
        let empty = |terminators: Vec<_>| {
            function(1, terminators.into_iter().map(|it| (vec![], it)).collect())
        };
        let before = empty(vec![
            If(read(0), b2, b1),
            Return(read(0)),
            Terminator::goto(b3),
            Terminator::goto(b2),
        ]);
        assert_becomes(
            run,
            before,
            empty(vec![If(read(0), b1, b2), Terminator::goto(b1), Return(read(0))]),
        );
    }
}
