//! Core: the typed tree. It is still generic, but nothing about types is left to work out: every
//! borrow, dereference, conversion and type argument is written.
//!
//! An expression of type `!` may stand where any type is wanted. Otherwise types match exactly.

mod captures;
mod expr;
mod operators;
mod pat;

pub use captures::{find_captures, is_copy_with};
pub use expr::*;
pub use operators::method_for;
pub use pat::*;

pub use crate::program::Local;
use crate::tree::Tree;
pub use crate::tree::{ExprId, LocalId};
use crate::ty::{ClosureId, Signature, Ty};
use crate::{PrimaryMap, Symbol};

ids! {
    /// A loop or a join point, numbered within its function.
    LabelId,
}

pub type Program = crate::program::Program<Body>;

#[derive(Clone, Debug)]
pub struct Body {
    pub params: Vec<LocalId>,
    /// Those of nested closures too.
    pub locals: PrimaryMap<LocalId, Local>,
    /// Each label's name. Two labels may have the same one.
    pub labels: PrimaryMap<LabelId, Symbol>,
    /// Empty once closures are converted.
    pub closures: PrimaryMap<ClosureId, Signature>,
    pub exprs: Tree<Expr>,
    pub root: ExprId,
}

impl Body {
    /// Applies `f` to every type in the body.
    pub fn map_types(&mut self, mut f: impl FnMut(Ty) -> Ty) {
        self.locals.values_mut().for_each(|local| local.ty = f(local.ty));
        self.closures.values_mut().for_each(|signature| *signature = signature.map(&mut f));
        self.exprs.iter_mut().for_each(|(_, expr)| expr.map_types(&mut f));
    }
}

impl Tree<Expr> {
    /// Whether the expression is the pointer in a `Box`. See [`Decls::boxed`](crate::decls::Decls::boxed).
    pub fn is_box_pointer(&self, expr: ExprId, decls: &crate::decls::Decls) -> bool {
        matches!(self[expr].kind, ExprKind::Field(base, ..) if decls.boxed(self[base].ty).is_some())
    }

    /// Whether the expression names memory, rather than making a value. A field of a value that
    /// was just made is a place too: the value is put in a temporary.
    pub fn is_place(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        matches!(self[expr].kind, Local(_) | Deref(_) | Field(..) | Index(..))
    }
}
