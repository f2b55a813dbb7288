//! A typed program: declarations, and the bodies that are still wanted.

use std::sync::Arc;

use crate::decls::{Decls, FnId};
use crate::{SecondaryMap, Symbol};

/// A Core or Cfg program. Bodies and declarations are copied only when a pass changes them while
/// someone holds the earlier state.
#[derive(Clone, Debug)]
pub struct Program<B> {
    pub decls: Arc<Decls>,
    /// `None` for a function that has no body, or that nothing reaches.
    pub bodies: SecondaryMap<FnId, Option<Arc<B>>>,
}

impl<B> Program<B> {
    pub fn new(decls: Arc<Decls>) -> Program<B> {
        Program { decls, bodies: SecondaryMap::new() }
    }

    /// The functions that have bodies, in the order of their ids.
    pub fn functions(&self) -> impl Iterator<Item = (FnId, &B)> {
        self.bodies.iter().filter_map(|(id, body)| Some((id, body.as_deref()?)))
    }

    pub fn body(&self, function: FnId) -> Option<&B> {
        self.bodies[function].as_deref()
    }
}

/// A variable, parameter or temporary of a Core or Cfg function.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// `None` for a temporary.
    pub name: Option<Symbol>,
    pub ty: crate::ty::Ty,
    /// Declared `mut`.
    pub mutable: bool,
    pub origin: crate::Origin,
}
