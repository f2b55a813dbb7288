//! Jumps past a branch whose outcome is known on one of the ways to it.
//!
//! ```vx-before
//! bb1:
//!   let found: bool = true
//!   goto bb3
//! ```
//! ```vx-after
//! bb1:
//!   let found: bool = true
//!   goto bb4
//! ```
//!
//! An inlined `next` makes a `Some` or a `None`, and its caller at once asks which. No one constant is
//! the answer, but each way in has its own. So the pass walks ahead from the end of a block, with the
//! constants that the block has set, and takes every branch that they decide. The few statements that
//! it passes are copied into the block, so the same ones run as before.
//!
//! It never enters a loop, which could then be left with two ways in.
//!
//! Mueller and Whalley, "Avoiding Conditional Branches by Code Replication" (PLDI 1995).

use rustc_hash::FxHashMap;
use vx_ir::EntitySet;
use vx_ir::cfg::{BlockId, Body, LocalId, Operand, Rvalue, Statement, Terminator, Values};
use vx_ir::prim::Scalar;

use super::constants::fold;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "thread-jumps",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks, Fact::NoDrops],
    ensures: &[],
    source: include_str!("thread_jumps.rs"),
    run: Run::CfgFunction(run),
};

/// How many statements and blocks one walk may pass, and how many of them may cost something.
const MAX_PASSED: usize = 64;
const MAX_COSTLY: usize = 4;

struct Walk<'a> {
    body: &'a Body,
    values: &'a Values,
    known: FxHashMap<LocalId, Scalar>,
}

fn run(body: &mut Body, cx: &mut FnCx) {
    body.keep_blocks(&body.reverse_postorder());
    let values = Values::of(body, cx.decls);
    let mut loop_heads = EntitySet::new();
    for (id, block) in &body.blocks {
        loop_heads.extend(block.terminator.successors().copied().filter(|&next| next <= id));
    }
    // From the end, so that a walk can go on along a jump that was threaded already.
    for block in body.blocks.keys().rev() {
        let walk = Walk { body, values: &values, known: FxHashMap::default() };
        if let Some((mut passed, target)) = walk.from(block, &loop_heads) {
            body.blocks[block].statements.append(&mut passed);
            body.blocks[block].terminator = Terminator::goto(target);
            cx.counts.push(("jumps threaded", 1));
        }
    }
    body.keep_blocks(&body.reverse_postorder());
}

impl Walk<'_> {
    /// Where the last branch that is decided leads, and the statements on the way there.
    fn from(
        mut self,
        start: BlockId,
        loop_heads: &EntitySet<BlockId>,
    ) -> Option<(Vec<Statement>, BlockId)> {
        let blocks = &self.body.blocks;
        let Terminator::Goto(mut at, _) = blocks[start].terminator else { return None };
        blocks[start].statements.iter().for_each(|statement| _ = self.step(statement));
        let (mut passed, mut costly, mut decided) = (Vec::new(), 0, None);
        for _ in 0..MAX_PASSED {
            let block = &blocks[at];
            let is_too_long = passed.len() + block.statements.len() > MAX_PASSED;
            if self.known.is_empty()
                || is_too_long
                || loop_heads.contains(at)
                || !block.params.is_empty()
            {
                break;
            }
            costly += block.statements.iter().map(|statement| self.step(statement)).sum::<usize>();
            passed.extend(&block.statements);
            let next = block.terminator.target_given(|operand| self.value(operand));
            let Some(next) = next.filter(|_| costly <= MAX_COSTLY) else { break };
            if !matches!(block.terminator, Terminator::Goto(..)) {
                decided = Some((passed.len(), next));
            }
            at = next;
        }
        decided.map(|(count, target)| (passed[..count].iter().copied().cloned().collect(), target))
    }

    fn value(&self, operand: &Operand) -> Option<Scalar> {
        operand.as_scalar().or_else(|| self.known.get(&operand.as_local()?).copied())
    }

    /// Learns from a statement, and gives the cost of a copy of it.
    fn step(&mut self, statement: &Statement) -> usize {
        let value = fold(statement, self.body, |operand| self.value(operand));
        let local = statement.defines().filter(|&it| !self.values.is_in_memory(it));
        match (local, value) {
            (Some(local), Some(value)) => _ = self.known.insert(local, value),
            (Some(local), None) => _ = self.known.remove(&local),
            (None, _) => {}
        }
        match &statement.value {
            // On a GPU, two copies of a barrier are two barriers.
            value if value.has_effect() => MAX_COSTLY + 1,
            Rvalue::Use(from)
                if local.is_some() && from.place().is_none_or(|it| it.path.is_empty()) =>
            {
                0
            }
            _ => value.is_none().into(),
        }
    }
}
