//! Checks that a type makes sense where it stands. Above all, no type variable escapes its binder.

use rustc_hash::FxHashSet;

use super::{Check, require};
use crate::decls::{AssocId, Decls, TraitId};
use crate::traits::{Bound, Predicate};
use crate::ty::{Signature, Ty, TyKind, Tys};
use crate::{EntityRef, Symbol};

/// What the types inside one declaration may mention.
pub struct Binder<'a> {
    decls: &'a Decls,
    generics: &'a [Symbol],
    /// How many closures the body has.
    closures: usize,
    checked: FxHashSet<Ty>,
}

impl<'a> Binder<'a> {
    pub fn new(decls: &'a Decls, generics: &'a [Symbol], closures: usize) -> Binder<'a> {
        Binder { decls, generics, closures, checked: FxHashSet::default() }
    }

    pub fn ty(&mut self, ty: Ty) -> Check {
        if ty.as_prim().is_some() || !self.checked.insert(ty) {
            return Ok(());
        }
        match ty.kind() {
            TyKind::Param(param) => require!(
                self.generics.get(param.index as usize) == Some(&param.name),
                "the type variable `{}` is not bound here: it would be number {} of <{}>",
                param.name,
                param.index,
                crate::names::separated(", ", self.generics.iter())
            ),
            TyKind::Adt(adt, args) => {
                let decl = self.decls.adts.get(adt).ok_or("a struct or enum does not exist")?;
                arity(decl.name, &decl.generics, args)
            }
            TyKind::Assoc(assoc, args) => self.trait_args(self.owner(assoc)?, args),
            TyKind::Opaque(id, args) => {
                let decl = self.decls.opaques.get(id).ok_or("an `impl Trait` does not exist")?;
                let parent = &self.decls.functions[decl.parent];
                arity(parent.name, &parent.generics, args)
            }
            TyKind::Closure(id) => {
                require!(id.index() < self.closures, "there is no `closure#{}` here", id.index())
            }
            TyKind::Hole | TyKind::Var(..) => Err("a type was never inferred".into()),
            TyKind::Error => Err("the type of a reported mistake is still here".into()),
            _ => Ok(()),
        }?;
        self.all(ty.kind().children())
    }

    pub fn all(&mut self, types: impl IntoIterator<Item = Ty>) -> Check {
        types.into_iter().try_for_each(|ty| self.ty(ty))
    }

    pub fn signature(&mut self, signature: Signature) -> Check {
        self.all(signature.params.into_iter().chain([signature.result]))
    }

    pub fn bounds(&mut self, bounds: &[Bound]) -> Check {
        bounds.iter().try_for_each(|bound| self.predicate(bound.predicate))
    }

    pub fn predicate(&mut self, predicate: Predicate) -> Check {
        match predicate {
            Predicate::Holds(holds) => self.trait_args(holds.id, holds.args),
            Predicate::Equals(assoc, args, _) => self.trait_args(self.owner(assoc)?, args),
        }?;
        self.all(predicate.types())
    }

    fn owner(&self, assoc: AssocId) -> Check<TraitId> {
        Ok(self.decls.assocs.get(assoc).ok_or("an associated type does not exist")?.owner)
    }

    fn trait_args(&self, id: TraitId, args: Tys) -> Check {
        let decl = self.decls.traits.get(id).ok_or("a trait does not exist")?;
        arity(decl.name, &decl.generics, args)
    }
}

/// A use of a generic name carries exactly its arguments.
pub fn arity(name: Symbol, generics: &[Symbol], args: Tys) -> Check {
    let (wanted, given) = (generics.len(), args.len());
    require!(
        wanted == given,
        "`{name}` has {wanted} type parameters, but is given {given} arguments"
    )
}
