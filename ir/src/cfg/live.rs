//! Where a local is live: the blocks from whose start a read of it can come before any write.
//!
//! The search walks back from each read until it meets writes. That costs the sum of the live ranges,
//! where a set of locals for each block would cost their product.

use smallvec::SmallVec;

use super::{Access, BlockId, Body, LocalId, Place};
use crate::{SecondaryMap, Span};

pub struct LiveRange {
    pub local: LocalId,
    /// The blocks that write all of the local.
    pub writes: Vec<BlockId>,
    /// The reads that no write comes before in their own block.
    exposed: Vec<(BlockId, Span)>,
}

/// For each block, the last local that was marked in it. So one table serves all locals in turn.
pub type Marks = SecondaryMap<BlockId, Option<LocalId>>;

impl LiveRange {
    /// Gives a read that the start of the function can reach, if there is one.
    pub fn mark_live_blocks(
        &self,
        predecessors: &SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>,
        written: &mut Marks,
        live: &mut Marks,
    ) -> Option<Span> {
        let mark = Some(self.local);
        self.writes.iter().for_each(|&block| written[block] = mark);
        let (mut pending, mut from_start) = (self.exposed.clone(), None);
        while let Some((block, read)) = pending.pop() {
            if std::mem::replace(&mut live[block], mark) != mark {
                from_start = from_start.or((block == BlockId::ENTRY).then_some(read));
                let unwritten = predecessors[block].iter().filter(|&&it| written[it] != mark);
                pending.extend(unwritten.map(|&predecessor| (predecessor, read)));
            }
        }
        from_start
    }
}

impl Body {
    /// For the wanted locals that reachable code names, in the order in which it first does. Their ids
    /// would not survive a dump.
    pub fn live_ranges(&self, is_wanted: impl Fn(LocalId) -> bool) -> Vec<LiveRange> {
        let mut ranges = Vec::new();
        let mut positions = SecondaryMap::<LocalId, Option<u32>>::new();
        for id in self.reverse_postorder() {
            let mut note = |local: LocalId, is_write: bool, span| {
                if !is_wanted(local) {
                    return;
                }
                let position = *positions[local].get_or_insert_with(|| {
                    ranges.push(LiveRange { local, writes: Vec::new(), exposed: Vec::new() });
                    ranges.len() as u32 - 1
                });
                let range: &mut LiveRange = &mut ranges[position as usize];
                match is_write {
                    _ if range.writes.last() == Some(&id) => {}
                    true => range.writes.push(id),
                    false => range.exposed.push((id, span)),
                }
            };
            let block = &self.blocks[id];
            block.params.iter().for_each(|&param| note(param, true, block.origin.span));
            let mut visit = |place: &Place, access, span| {
                place.locals().for_each(|it| note(it, place.defined_by(access).is_some(), span));
            };
            for statement in &block.statements {
                statement
                    .for_each_place(|place, access| visit(place, access, statement.origin.span));
            }
            block.terminator.for_each_operand(|operand| {
                operand
                    .place()
                    .into_iter()
                    .for_each(|it| visit(it, Access::Read, block.origin.span));
            });
        }
        ranges
    }
}
