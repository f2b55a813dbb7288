//! Makes one loop of two that start at the same place.
//!
//! ```vx-before
//! bb1(start: i32, total: i32):
//!   goto bb2(start)
//! bb2(next: i32):
//! ```
//! ```vx-after
//! bb1(next: i32, start: i32, total: i32):
//! ```
//!
//! The `next` of a `filter` has a loop that skips items, and whoever calls it has another. Inlined, the outer
//! loop does nothing but enter the inner one. As a single loop with an `if` in it, the two are easier to read,
//! and can be vectorised.
//!
//! The inner head takes over the parameters of the outer, and its own jumps back pass those on unchanged. All
//! jumps back then go through one new block, or LLVM would take the loops apart again.

use vx_ir::cfg::{BlockId, Body, Dominators, Operand, Terminator, Values};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-loops",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks, Fact::NoDrops],
    ensures: &[],
    source: include_str!("merge_loops.rs"),
    run: Run::CfgFunction(run),
};

/// Each round takes one level off each nest.
const MAX_ROUNDS: usize = 4;

fn run(body: &mut Body, cx: &mut FnCx) {
    for _ in 0..MAX_ROUNDS {
        let pairs = pairs(body, cx);
        if pairs.is_empty() {
            return;
        }
        cx.counts.push(("loops merged", pairs.len()));
        pairs.into_iter().for_each(|pair| merge(body, pair));
        body.keep_blocks(&body.reverse_postorder());
    }
}

struct Pair {
    outer: BlockId,
    inner: BlockId,
    /// The blocks that jump to either head, each with whether it is inside the loops.
    sources: Vec<(BlockId, bool)>,
}

fn pairs(body: &Body, cx: &FnCx) -> Vec<Pair> {
    let only_enters = |outer: BlockId| match &body.blocks[outer] {
        block if block.params.is_empty() || !block.statements.is_empty() => None,
        block if let Terminator::Goto(inner, _) = block.terminator => Some((outer, inner)),
        _ => None,
    };
    let mut heads: Vec<_> = body.blocks.keys().filter_map(only_enters).collect();
    // In the usual order, only a jump back goes to a lower number.
    heads.retain(|&(outer, inner)| outer < inner && !body.blocks[inner].params.is_empty());
    if heads.is_empty() {
        return Vec::new();
    }
    let (dominators, values) = (Dominators::of(body), Values::of(body, cx.decls));
    let predecessors = body.predecessors(&dominators.preorder);
    let pair = |(outer, inner): (BlockId, BlockId)| {
        let is_inside = |&source: &BlockId| dominators.dominates(inner, source);
        let is_nest = predecessors[outer].iter().any(is_inside)
            && predecessors[inner].iter().any(is_inside)
            && predecessors[inner].iter().all(|it| *it == outer || is_inside(it));
        let mut is_in_ssa = body.blocks[outer].params.iter().all(|&it| values.contains(it));
        body.blocks[outer].for_each_operand(|operand| is_in_ssa &= values.is_fixed(operand));
        let sources =
            predecessors[outer].iter().chain(&predecessors[inner]).filter(|&&it| it != outer);
        (is_nest && is_in_ssa && only_enters(inner).is_none()).then(|| Pair {
            outer,
            inner,
            sources: sources.map(|it| (*it, is_inside(it))).collect(),
        })
    };
    heads.into_iter().filter_map(pair).collect()
}

fn merge(body: &mut Body, Pair { outer, inner, sources }: Pair) {
    let Terminator::Goto(_, entering) = body.blocks[outer].take().terminator else {
        unreachable!("the outer head only enters the inner")
    };
    let moved = std::mem::take(&mut body.blocks[outer].params);
    body.blocks[inner].params.extend(&moved);
    let latch = body.add_block(body.blocks[outer].origin);
    let params = body.blocks[inner].params.iter().map(|&it| body.locals.push(body.locals[it]));
    let params: Vec<_> = params.collect();
    body.blocks[latch].terminator =
        Terminator::Goto(inner, params.iter().map(|&it| it.into()).collect());
    body.blocks[latch].params = params;

    for (source, is_inside) in sources {
        let Terminator::Goto(target, arguments) = &mut body.blocks[source].terminator else {
            unreachable!("only a `goto` has arguments")
        };
        if *target == inner {
            arguments.extend(moved.iter().map(|&it| Operand::from(it)));
        } else {
            let given = |it: &Operand| moved.iter().position(|&param| Some(param) == it.as_local());
            let first = entering.iter().map(|it| given(it).map_or(it, |at| &arguments[at]));
            *arguments = first.chain(&*arguments).cloned().collect();
        }
        *target = if is_inside { latch } else { inner };
    }
}
