//! Checks that a type makes sense where it stands. Above all, no type variable escapes its binder.

use std::cell::RefCell;
use std::fmt;

use rustc_hash::FxHashSet;

use super::{Check, Rule, exists, require};
use crate::decls::{AssocId, Decls, TraitId};
use crate::diagnostic::counted;
use crate::traits::{Bound, Predicate};
use crate::ty::{Signature, Ty, TyKind, Tys};
use crate::{EntityRef, Symbol};

/// What the types inside one declaration may mention.
#[derive(Clone)]
pub struct Binder<'a> {
    decls: &'a Decls,
    generics: &'a [Symbol],
    /// How many closures the body has.
    closures: usize,
    /// Inside a lambda that is still to be lifted: the only type variables that it will bind.
    only: Option<Tys>,
    checked: RefCell<FxHashSet<Ty>>,
}

impl<'a> Binder<'a> {
    pub fn new(decls: &'a Decls, generics: &'a [Symbol], closures: usize) -> Binder<'a> {
        Binder { decls, generics, closures, only: None, checked: RefCell::default() }
    }

    /// The binder inside a lambda whose struct has these arguments.
    pub fn narrowed(&self, only: Tys) -> Binder<'a> {
        Binder { only: Some(only), ..Binder::new(self.decls, self.generics, self.closures) }
    }

    pub fn ty(&self, ty: Ty) -> Check {
        if ty.as_prim().is_some() || !self.checked.borrow_mut().insert(ty) {
            return Ok(());
        }
        match ty.kind() {
            TyKind::Param(param) => {
                let is_bound = self.generics.get(param.index as usize) == Some(&param.name)
                    && self.only.is_none_or(|only| only.contains(&ty));
                require!(
                    TypeVariable,
                    is_bound,
                    "the type variable `{}` is not bound here",
                    param.name
                )
            }
            TyKind::Adt(adt, args) => {
                let decl = exists(self.decls.adts.get(adt), "a struct or enum")?;
                arity(decl.name, decl.generics.len(), args.len())?;
                return self.arguments(&decl.generics, &decl.bounds, args);
            }
            TyKind::Array(element, length) => return self.ty(element).and(self.number(length)),
            TyKind::Number(_) | TyKind::Arithmetic(..) => {
                Err(Rule::TypeArguments.broken("a number stands where a type belongs"))
            }
            TyKind::Assoc(assoc, args) => self.trait_args(self.owner(assoc)?, args),
            TyKind::Opaque(id, args) => {
                let decl = exists(self.decls.opaques.get(id), "an `impl Trait`")?;
                let parent = &self.decls.functions[decl.parent];
                arity(parent.name, parent.generics.len(), args.len())?;
                return self.arguments(&parent.generics, &parent.bounds, args);
            }
            TyKind::Closure(id) => {
                require!(
                    ClosureType,
                    id.index() < self.closures,
                    "there is no `closure#{}` here",
                    id.index()
                )
            }
            TyKind::Hole | TyKind::Var(..) => {
                Err(Rule::Inferred.broken("a type was never inferred"))
            }
            TyKind::Error => Err(Rule::Inferred.broken("a type is missing")),
            _ => Ok(()),
        }?;
        self.all(ty.kind().children())
    }

    /// A length, or the argument for a const parameter.
    fn number(&self, number: Ty) -> Check {
        match number.kind() {
            TyKind::Number(_) => Ok(()),
            TyKind::Arithmetic(_, a, b) => self.number(a).and(self.number(b)),
            TyKind::Param(_) => self.ty(number),
            _ => Err(Rule::TypeArguments.broken("a type stands where a number belongs")),
        }
    }

    /// The arguments for a declaration with these generics and bounds.
    pub fn arguments(&self, generics: &[Symbol], bounds: &[Bound], args: Tys) -> Check {
        args.into_iter().enumerate().try_for_each(|(index, arg)| {
            if self.decls.takes_number(generics, bounds, index) {
                self.number(arg)
            } else {
                self.ty(arg)
            }
        })
    }

    pub fn all(&self, types: impl IntoIterator<Item = Ty>) -> Check {
        types.into_iter().try_for_each(|ty| self.ty(ty))
    }

    pub fn signature(&self, signature: Signature) -> Check {
        self.all(signature.params.into_iter().chain([signature.result]))
    }

    pub fn bounds(&self, bounds: &[Bound]) -> Check {
        bounds.iter().try_for_each(|bound| self.predicate(bound.predicate))
    }

    pub fn predicate(&self, predicate: Predicate) -> Check {
        match predicate {
            Predicate::Holds(holds) => self.trait_args(holds.id, holds.args),
            Predicate::Equals(assoc, args, _) => self.trait_args(self.owner(assoc)?, args),
        }?;
        self.all(predicate.types())
    }

    fn owner(&self, assoc: AssocId) -> Check<TraitId> {
        Ok(exists(self.decls.assocs.get(assoc), "an associated type")?.owner)
    }

    fn trait_args(&self, id: TraitId, args: Tys) -> Check {
        let decl = exists(self.decls.traits.get(id), "a trait")?;
        arity(decl.name, decl.generics.len(), args.len())
    }
}

/// A use of a generic name carries exactly its arguments.
pub fn arity(name: Symbol, wanted: usize, given: usize) -> Check {
    let parameters = fmt::from_fn(|f| f.write_str(&counted(wanted, "type parameter")));
    require!(TypeArguments, wanted == given, "`{name}` has {parameters}, but is given {given}")
}
