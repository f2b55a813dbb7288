//! Checks that every read of a Cfg local comes after a write to all of it, on every path.
//!
//! It walks back from each read until it meets writes, as liveness analysis does. That costs the
//! sum of the live ranges, where a set of locals for each block would cost their product.

use super::{Locate, Located, Rule};
use crate::cfg::{Access, BlockId, Body, LocalId, Place};
use crate::{SecondaryMap, Span};

#[derive(Clone, Default)]
struct Uses {
    /// The blocks that write all of the local.
    writes: Vec<BlockId>,
    /// The reads that no write comes before in their own block.
    exposed: Vec<(BlockId, Span)>,
}

pub fn check(body: &Body) -> Located {
    let reachable = body.reverse_postorder();
    let predecessors = body.predecessors(&reachable);
    // A block is marked with the last local that was found written in it, or wanted before it.
    let mut written = SecondaryMap::<BlockId, Option<LocalId>>::new();
    let mut wanted = written.clone();

    for (local, uses) in uses(body, &reachable).iter().skip(body.param_count) {
        uses.writes.iter().for_each(|&block| written[block] = Some(local));
        let mut pending = uses.exposed.clone();
        while let Some((block, read)) = pending.pop() {
            if block == BlockId::ENTRY {
                let name = body.locals[local].name;
                let name = name.map_or("a temporary".into(), |it| format!("`{it}`"));
                let message = format!("{name} may be read before it is written");
                return Err(Rule::Initialised.broken(message)).at(read);
            }
            if wanted[block].replace(local) != Some(local) {
                let unwritten =
                    predecessors[block].iter().filter(|&&it| written[it] != Some(local));
                pending.extend(unwritten.map(|&predecessor| (predecessor, read)));
            }
        }
    }
    Ok(())
}

fn uses(body: &Body, blocks: &[BlockId]) -> SecondaryMap<LocalId, Uses> {
    let mut uses = SecondaryMap::<LocalId, Uses>::new();
    for &id in blocks {
        body.blocks[id].params.iter().for_each(|&param| uses[param].writes.push(id));
        let mut note = |place: &Place, access, span| match place.defined_by(access) {
            Some(local) => uses[local].writes.push(id),
            None => {
                for local in place.locals() {
                    if uses[local].writes.last() != Some(&id) {
                        uses[local].exposed.push((id, span));
                    }
                }
            }
        };
        let block = &body.blocks[id];
        for statement in &block.statements {
            statement.for_each_place(|place, access| note(place, access, statement.origin.span));
        }
        block.terminator.for_each_operand(|operand| {
            operand.place().into_iter().for_each(|it| note(it, Access::Read, block.origin.span));
        });
    }
    uses
}
