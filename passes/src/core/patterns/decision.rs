//! The decision tree of a `match`: which tests to make, in which order.
//!
//! Equal subtrees are one node, so the tree is really a graph. Without that, each arm of
//! `(true, true, ..) => a, (_, _, true, true, ..) => b, ..` would double its size.

use rustc_hash::FxHashMap;

use super::matrix::Branch;
use super::{Interner, Key, Keys, Matrix, PartId, Patterns, Rest, RowId, Step, TooComplex};

/// A node's id is greater than those of its children.
pub type NodeId = usize;

#[derive(PartialEq, Eq, Hash)]
pub enum Decision {
    /// Only a `void` match on a number gets here, and does nothing.
    NoArm,
    Arm(RowId),
    /// Run the row's arm if its guard holds, or else go on.
    Guard(RowId, NodeId),
    Test(Test),
}

/// Tried in the order of the fields.
#[derive(PartialEq, Eq, Hash)]
pub struct Test {
    pub part: PartId,
    pub equal: Vec<(Key, NodeId)>,
    pub within: Vec<(Keys, NodeId)>,
    /// `None` if `equal` has every key.
    pub otherwise: Option<NodeId>,
}

pub struct DecisionTree<'a> {
    pub patterns: Patterns<'a>,
    pub nodes: Interner<Decision>,
    pub root: NodeId,
    node_by_matrix: FxHashMap<Matrix, NodeId>,
}

impl<'a> DecisionTree<'a> {
    pub fn new(patterns: Patterns<'a>, matrix: Matrix) -> Result<DecisionTree<'a>, TooComplex> {
        let (nodes, node_by_matrix) = Default::default();
        let mut tree = DecisionTree { patterns, nodes, root: 0, node_by_matrix };
        tree.root = tree.decide(matrix)?;
        Ok(tree)
    }

    fn decide(&mut self, matrix: Matrix) -> Result<NodeId, TooComplex> {
        if let Some(&known) = self.node_by_matrix.get(&matrix) {
            return Ok(known);
        }
        let Step { guarded, rest } = self.patterns.step(matrix.clone())?;
        let mut node = match rest {
            Rest::NoRow => self.add(Decision::NoArm),
            Rest::Row(row) => self.add(Decision::Arm(row)),
            Rest::Split(part, branches) => self.test(part, branches)?,
        };
        for row in guarded.into_iter().rev() {
            node = self.add(Decision::Guard(row, node));
        }
        self.node_by_matrix.insert(matrix, node);
        Ok(node)
    }

    fn test(&mut self, part: PartId, branches: Vec<Branch>) -> Result<NodeId, TooComplex> {
        let mut otherwise = None;
        let mut cases = Vec::with_capacity(branches.len());
        for Branch { keys, is_mentioned, matrix } in branches {
            let node = self.decide(matrix)?;
            if is_mentioned {
                cases.push((keys, node));
            } else {
                otherwise = Some(node);
            }
        }
        // With no gaps, one case needs no test: the last range, or the only case that there is.
        let is_range = |&&(keys, _): &&(Keys, NodeId)| keys.first < keys.last;
        let all_alike = cases.iter().all(|case| case.1 == cases[0].1);
        let implied = if all_alike { cases.first() } else { cases.iter().rfind(is_range) };
        let otherwise = otherwise.or(implied.map(|&(_, node)| node));
        cases.retain(|&(_, node)| Some(node) != otherwise);
        if let (true, Some(only)) = (cases.is_empty(), otherwise) {
            return Ok(only);
        }

        let mut test = Test { part, equal: Vec::new(), within: Vec::new(), otherwise };
        // Single keys are tested first, so a range that one of them cut in two can be whole again.
        // Up to `reach`, the keys after the last range are all such single ones.
        let mut reach = None;
        for (keys, node) in cases {
            let adjoins = reach.is_some_and(|reach| reach + 1 == keys.first);
            match test.within.last_mut() {
                Some((range, same)) if adjoins && *same == node => range.last = keys.last,
                _ if keys.first == keys.last => test.equal.push((keys.first, node)),
                _ => test.within.push((keys, node)),
            }
            reach = (adjoins || keys.first < keys.last).then_some(keys.last);
        }
        Ok(self.add(Decision::Test(test)))
    }

    fn add(&mut self, decision: Decision) -> NodeId {
        self.nodes.insert_full(decision).0
    }

    /// For each node, how many others lead to it. The root counts as led to once.
    pub fn count_parents(&self) -> Vec<usize> {
        let mut parents = vec![0; self.nodes.len()];
        parents[self.root] = 1;
        for (id, decision) in self.nodes.iter().enumerate().rev() {
            match decision {
                _ if parents[id] == 0 => {}
                Decision::NoArm | Decision::Arm(_) => {}
                Decision::Guard(_, otherwise) => parents[*otherwise] += 1,
                Decision::Test(Test { equal, within, otherwise, .. }) => {
                    let cases = equal.iter().map(|it| it.1).chain(within.iter().map(|it| it.1));
                    cases.chain(*otherwise).for_each(|child| parents[child] += 1);
                }
            }
        }
        parents
    }
}
