//! Which blocks lie on every way to which others.

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{BlockId, Body};
use crate::{EntityRef, SecondaryMap};

/// The dominator tree of the blocks that the entry reaches.
pub struct Dominators {
    /// Each block is followed by those that it dominates. Only a loop jumps backwards in this order.
    pub preorder: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<BlockId>,
    /// The part of the preorder that the block dominates.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn of(body: &Body) -> Dominators {
        let order = body.reverse_postorder();
        let node = |block: BlockId| NodeIndex::new(block.index());
        let mut graph = DiGraph::<(), ()>::with_capacity(body.blocks.len(), 2 * order.len());
        body.blocks.keys().for_each(|_| _ = graph.add_node(()));
        for &block in &order {
            for &next in body.blocks[block].terminator.successors() {
                graph.add_edge(node(block), node(next), ());
            }
        }
        let found = simple_fast(&graph, node(BlockId::ENTRY));

        let mut nodes = SecondaryMap::<BlockId, Node>::with_capacity(body.blocks.len());
        for &block in order.iter().rev() {
            let parent = found.immediate_dominator(node(block)).map(|it| BlockId::new(it.index()));
            nodes[block] = Node { parent, start: 0, size: nodes[block].size + 1 };
            parent.into_iter().for_each(|parent| nodes[parent].size += nodes[block].size);
        }
        let (mut preorder, mut next_free) = (order.clone(), SecondaryMap::<BlockId, u32>::new());
        for block in order {
            if let Some(parent) = nodes[block].parent {
                nodes[block].start = next_free[parent];
                next_free[parent] += nodes[block].size;
            }
            next_free[block] = nodes[block].start + 1;
            preorder[nodes[block].start as usize] = block;
        }
        Dominators { preorder, nodes }
    }

    /// The nearest of the other blocks that dominate this one.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (a, b) = (self.nodes[a], self.nodes[b]);
        b.size > 0 && (a.start..a.start + a.size).contains(&b.start)
    }
}
