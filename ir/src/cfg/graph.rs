//! A function's blocks as a graph, and its locals as what flows through it.

use smallvec::SmallVec;

use super::{Access, Block, BlockId, Body, LocalId, Place, Step, Terminator};
use crate::{EntitySet, SecondaryMap};

impl Body {
    /// The blocks that the entry reaches, each before its successors except along a loop's back
    /// edge. The first target of a branch comes first, so the order is close to the source's.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        enum Task {
            Enter(BlockId),
            Leave(BlockId),
        }
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = EntitySet::with_capacity(self.blocks.len());
        let mut tasks = vec![Task::Enter(BlockId::ENTRY)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Enter(block) if seen.insert(block) => {
                    tasks.push(Task::Leave(block));
                    let successors = self.blocks[block].terminator.successors();
                    tasks.extend(successors.copied().map(Task::Enter));
                }
                Task::Enter(_) => {}
                Task::Leave(block) => order.push(block),
            }
        }
        order.reverse();
        order
    }

    /// Keeps only these blocks, and numbers them in this order. They must not jump to any other.
    pub fn keep_blocks(&mut self, order: &[BlockId]) {
        let mut old = std::mem::take(&mut self.blocks);
        let mut numbers = SecondaryMap::new();
        for &block in order {
            numbers[block] = Some(self.blocks.push(old[block].take()));
        }
        self.retarget(&numbers);
    }

    /// Sends each jump to the block that `targets` gives for its own.
    pub fn retarget(&mut self, targets: &SecondaryMap<BlockId, Option<BlockId>>) {
        for target in self.blocks.values_mut().flat_map(|block| block.terminator.successors_mut()) {
            *target = targets[*target].expect("every successor was given a target");
        }
    }

    /// For each block, those of `blocks` that jump to it, once for each edge.
    pub fn predecessors(
        &self,
        blocks: &[BlockId],
    ) -> SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> {
        let mut predecessors = SecondaryMap::<_, SmallVec<_>>::with_capacity(self.blocks.len());
        for &block in blocks {
            for &successor in self.blocks[block].terminator.successors() {
                predecessors[successor].push(block);
            }
        }
        predecessors
    }
}

impl Block {
    /// Moves the block out, and leaves an empty one that ends in `Unreachable`.
    pub fn take(&mut self) -> Block {
        std::mem::replace(self, Block::new(Vec::new(), Terminator::Unreachable, self.origin))
    }
}

impl Place {
    /// The locals that the place names: its own, and then its indices.
    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        let indices = self.path.iter().filter_map(|step| match step {
            Step::Index(index) => Some(*index),
            _ => None,
        });
        [self.local].into_iter().chain(indices)
    }

    pub fn locals_mut(&mut self) -> impl Iterator<Item = &mut LocalId> {
        let indices = self.path.iter_mut().filter_map(|step| match step {
            Step::Index(index) => Some(index),
            _ => None,
        });
        [&mut self.local].into_iter().chain(indices)
    }

    /// The local that this access gives a whole new value. Any other access needs all of
    /// [`Place::locals`] to have values already.
    pub fn defined_by(&self, access: Access) -> Option<LocalId> {
        self.as_local().filter(|_| access == Access::Write)
    }
}
