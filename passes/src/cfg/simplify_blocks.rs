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

use vx_ir::SecondaryMap;
use vx_ir::cfg::{Block, BlockId, Body, Operand, Rvalue, Terminator};
use vx_ir::prim::Scalar;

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
    for block in body.blocks.values_mut() {
        if let Some(only) = only_target(block) {
            block.terminator = Terminator::goto(only);
        }
    }
    // A branch that was all of its block has left an empty one.
    skip_empty_blocks(body);
    merge_straight_lines(body);
    body.keep_blocks(&body.reverse_postorder());
}

/// Where a block goes next, if that is always the same.
fn only_target(block: &Block) -> Option<BlockId> {
    match &block.terminator {
        Terminator::If(_, yes, no) if yes == no => Some(*yes),
        Terminator::If(condition, yes, no) => {
            Some(if known_value(block, condition)? == true.into() { *yes } else { *no })
        }
        Terminator::Switch(_, cases, other) if cases.iter().all(|(_, it)| it == other) => {
            Some(*other)
        }
        Terminator::Switch(operand, cases, other) => {
            let value = known_value(block, operand)?;
            Some(cases.iter().find(|(case, _)| *case == value).map_or(*other, |&(_, it)| it))
        }
        Terminator::Goto(..) | Terminator::Return(_) | Terminator::Unreachable => None,
    }
}

/// The value of a terminator's operand, if it is a constant or was given one just before.
fn known_value(block: &Block, operand: &Operand) -> Option<Scalar> {
    let Some(place) = operand.place() else { return operand.as_scalar() };
    let last = block.statements.last()?;
    let Rvalue::Use(value) = &last.value else { return None };
    value.as_scalar().filter(|_| place.path.is_empty() && last.target.as_ref() == Some(place))
}

fn skip_empty_blocks(body: &mut Body) {
    let mut destinations = SecondaryMap::<BlockId, Option<BlockId>>::new();
    let mut chain = Vec::new();
    for start in body.blocks.keys() {
        let mut at = start;
        while destinations[at].is_none() {
            // A block is its own destination until the chain ends, which stops an empty loop.
            destinations[at] = Some(at);
            let Block { statements, terminator: Terminator::Goto(next, _), .. } = &body.blocks[at]
            else {
                break;
            };
            if statements.is_empty() {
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
            let mut tail = body.blocks[next].take();
            let head = &mut body.blocks[head];
            head.statements.append(&mut tail.statements);
            (head.terminator, head.origin) = (tail.terminator, tail.origin);
        }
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
            (vec![test()], If(read(1), b1, b2)),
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
