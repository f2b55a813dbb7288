//! Checks that the nodes of a Surface or Core function form one tree.

use super::{Locate, Located, require};
use crate::tree::{ExprId, Node, Tree};
use crate::{EntityRef, EntitySet, Span};

/// Every node is below `root` just once, or else `is_void`. Passes scan the arena without walking
/// the tree, so they would take a node that was not discarded for live code.
pub fn check<N: Node>(
    tree: &Tree<N>,
    root: Option<ExprId>,
    function: Span,
    is_void: impl Fn(&N) -> bool,
) -> Located {
    let mut reached = EntitySet::with_capacity(tree.capacity_used());
    let mut pending: Vec<_> = root.map(|root| (root, function)).into_iter().collect();
    while let Some((id, parent)) = pending.pop() {
        require!(Exists, id.index() < tree.capacity_used(), "an expression does not exist")
            .at(parent)?;
        let span = tree.span(id);
        require!(Tree, reached.insert(id), "an expression has two parents").at(span)?;
        require!(
            Tree,
            tree.may_contain(tree[id].form()),
            "a node changed its form without `replace`"
        )
        .at(span)?;
        tree[id].for_each_child(|child| pending.push((child, span)));
    }
    tree.iter().try_for_each(|(id, node)| {
        let is_accounted_for = reached.contains(id) || is_void(node);
        require!(Tree, is_accounted_for, "an expression has no parent, but was not discarded")
            .at(tree.span(id))
    })
}

/// Calls `f` on the children of a node until it fails.
pub fn each_child<E>(
    node: &impl Node,
    mut f: impl FnMut(ExprId) -> Result<(), E>,
) -> Result<(), E> {
    let mut result = Ok(());
    node.for_each_child(|child| {
        if result.is_ok() {
            result = f(child);
        }
    });
    result
}
