//! How types, bounds and declarations are spelled, in dumps, diagnostics and symbols.
//!
//! A name is as short as it can be while it still means one thing: an item gets its module's path
//! only if it is outside the entry file and another item has its name.

use std::fmt::{self, Display};

use crate::decls::{AdtId, AdtKind, Callee, Decls, Def, FnId, ModuleId, OpaqueId, Owner, TraitId};
use crate::traits::{Bound, Predicate, TraitRef};
use crate::ty::{Mutability, Signature, Ty, TyKind, VarKind};
use crate::{EntityRef, Symbol};

/// Something that can be spelled, given the declarations.
pub trait Named: Copy {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result;
}

impl Decls {
    pub fn show(&self, named: impl Named) -> impl Display {
        fmt::from_fn(move |f| named.write(self, f))
    }

    /// `A, B, C`.
    pub fn show_list(&self, types: &[Ty]) -> impl Display {
        separated(", ", types.iter().map(|&ty| self.show(ty)))
    }

    /// `<A, B>`, or nothing.
    pub fn show_args(&self, args: &[Ty]) -> impl Display {
        fmt::from_fn(move |f| match args {
            [] => Ok(()),
            _ => write!(f, "<{}>", self.show_list(args)),
        })
    }

    /// Bounds as a `where` clause lists them: `I: Iterator<Item = u8>, F: FnMut(u8) -> bool`.
    pub fn show_bounds(&self, bounds: &[Bound]) -> Vec<String> {
        let mut equations: Vec<_> = bounds.iter().map(|bound| bound.predicate).collect();
        let holds: Vec<_> =
            equations.extract_if(.., |p| matches!(p, Predicate::Holds(_))).collect();
        let mut clauses = Vec::new();
        for predicate in holds {
            let Predicate::Holds(bound) = predicate else { continue };
            let is_call = self.call_kind_of(bound.id).is_some();
            let belongs = |equation: &mut Predicate| match *equation {
                Predicate::Equals(assoc, args, _) if args == bound.args => {
                    self.assocs[assoc].owner == bound.id || is_call && assoc == self.call_output()
                }
                _ => false,
            };
            let own: Vec<_> = equations.extract_if(.., belongs).collect();
            let with = fmt::from_fn(|f| self.write_trait(bound, &own, f));
            clauses.push(format!("{}: {with}", self.show(bound.self_ty())));
        }
        clauses.extend(equations.into_iter().map(|equation| self.show(equation).to_string()));
        clauses
    }

    fn write_trait(&self, it: TraitRef, with: &[Predicate], f: &mut fmt::Formatter) -> fmt::Result {
        let bindings = with.iter().filter_map(|equation| match *equation {
            Predicate::Equals(assoc, _, ty) => Some((self.assocs[assoc].name, self.show(ty))),
            Predicate::Holds(_) => None,
        });
        it.id.write(self, f)?;
        if self.call_kind_of(it.id).is_some()
            && let TyKind::Tuple(params) = it.args[1].kind()
        {
            write!(f, "({})", self.show_list(&params))?;
            return bindings.take(1).try_for_each(|(_, result)| write!(f, " -> {result}"));
        }
        // Arguments at the end that have their defaults are left out, as a person would.
        let defaults = &self.traits[it.id].defaults;
        let is_default =
            |&i: &usize| defaults[i].map(|ty| ty.substitute(&it.args)) == Some(it.args[i]);
        let written = (1..it.args.len()).rev().find(|i| !is_default(i)).unwrap_or(0);
        let args = it.args[1..=written].iter().map(|&ty| self.show(ty).to_string());
        let all: Vec<_> = args.chain(bindings.map(|(name, ty)| format!("{name} = {ty}"))).collect();
        if all.is_empty() { Ok(()) } else { write!(f, "<{}>", all.join(", ")) }
    }

    fn write_item(
        &self,
        name: Symbol,
        module: ModuleId,
        def: Def,
        f: &mut fmt::Formatter,
    ) -> fmt::Result {
        let is_function = |def| matches!(def, Def::Function(_));
        let clashes =
            |&(_, other): &(_, Def)| other != def && is_function(other) == is_function(def);
        let namesakes = self.items_by_name.get(&name).map_or(&[][..], |items| items);
        if module != self.entry_module() && namesakes.iter().any(clashes) {
            write!(f, "{}::", self.modules[module].path)?;
        }
        f.write_str(&name)
    }

    /// A function's name with `args`, which may be just those of its trait or impl, put in.
    fn write_function(&self, id: FnId, args: &[Ty], f: &mut fmt::Formatter) -> fmt::Result {
        let decl = &self.functions[id];
        let (inherited, own) = args.split_at(self.inherited_generics(id));
        match decl.owner {
            Owner::Instance(of) => return of.write(self, f),
            Owner::Module => self.write_item(decl.name, decl.module, Def::Function(id), f)?,
            Owner::Function(parent) => write!(f, "{}::{}", self.show(parent), decl.name)?,
            Owner::Trait(id) => {
                let of_trait = self.show(TraitRef { id, args: inherited.into() });
                write!(f, "<{} as {of_trait}>::{}", self.show(inherited[0]), decl.name)?;
            }
            Owner::Impl(id) => {
                let self_ty = self.impls[id].self_ty.substitute(inherited);
                let shown = self.show(self_ty);
                match (self.impls[id].of_trait, self_ty.kind()) {
                    (Some(it), _) => {
                        let it = self.show(TraitRef { args: it.args.substitute(inherited), ..it });
                        write!(f, "<impl {it} for {shown}>")?;
                    }
                    (None, TyKind::Adt(..) | TyKind::Prim(_)) => write!(f, "{shown}")?,
                    (None, _) => write!(f, "<{shown}>")?,
                }
                write!(f, "::{}", decl.name)?;
            }
        }
        self.show_args(own).fmt(f)
    }
}

/// `items` with `separator` between them.
pub fn separated<T: Display>(
    separator: &str,
    items: impl Iterator<Item = T> + Clone,
) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| {
            write!(f, "{}{item}", if index == 0 { "" } else { separator })
        })
    })
}

impl Named for Ty {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |ty: Ty| decls.show(ty);
        match self.kind() {
            TyKind::Prim(prim) => prim.fmt(f),
            TyKind::Never => f.write_str("!"),
            TyKind::Tuple(elements) => match elements[..] {
                [] => f.write_str("void"),
                [only] => write!(f, "({},)", show(only)),
                _ => write!(f, "({})", decls.show_list(&elements)),
            },
            TyKind::Adt(adt, args) => write!(f, "{}{}", decls.show(adt), decls.show_args(&args)),
            TyKind::Array(..) => {
                let (mut element, mut extents) = (self, Vec::new());
                while let TyKind::Array(inner, length) = element.kind() {
                    extents.push(length);
                    element = inner;
                }
                write!(f, "Tensor<{}, {extents:?}>", show(element))
            }
            TyKind::Ref(Mutability::Shared, target) => write!(f, "&{}", show(target)),
            TyKind::Ref(Mutability::Mut, target) => write!(f, "&mut {}", show(target)),
            TyKind::Ptr(Mutability::Shared, target) => write!(f, "*const {}", show(target)),
            TyKind::Ptr(Mutability::Mut, target) => write!(f, "*mut {}", show(target)),
            TyKind::FnPtr(Signature { params, result }) => {
                write!(f, "fn({}) -> {}", decls.show_list(&params), show(result))
            }
            TyKind::DynFn(Signature { params, result }) => {
                write!(f, "|{}| -> {}", decls.show_list(&params), show(result))
            }
            TyKind::Param(param) => f.write_str(&param.name),
            TyKind::Assoc(assoc, args) => {
                let decl = &decls.assocs[assoc];
                let of_trait = decls.show(TraitRef { id: decl.owner, args });
                write!(f, "<{} as {of_trait}>::{}", show(args[0]), decl.name)
            }
            TyKind::Opaque(id, args) => write!(f, "{}{}", decls.show(id), decls.show_args(&args)),
            TyKind::Closure(id) => write!(f, "closure#{}", id.index()),
            TyKind::Var(_, VarKind::Integer) => f.write_str("{integer}"),
            TyKind::Var(_, VarKind::Float) => f.write_str("{float}"),
            TyKind::Hole | TyKind::Var(_, VarKind::Any) | TyKind::Error => f.write_str("_"),
        }
    }
}

impl Named for AdtId {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        let decl = &decls.adts[self];
        match decl.kind {
            AdtKind::Closure(closure) => write!(f, "{}::{}", decls.show(closure.parent), decl.name),
            _ => decls.write_item(decl.name, decl.module, Def::Adt(self), f),
        }
    }
}

impl Named for OpaqueId {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        let parent = decls.opaques[self].parent;
        let number = decls.opaques_of(parent).take_while(|&id| id != self).count();
        write!(f, "{}::impl#{number}", decls.show(parent))
    }
}

impl Named for TraitId {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        let decl = &decls.traits[self];
        decls.write_item(decl.name, decl.module, Def::Trait(self), f)
    }
}

/// The trait and its arguments, without the type that it is about.
impl Named for TraitRef {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        decls.write_trait(self, &[], f)
    }
}

impl Named for Predicate {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Predicate::Holds(it) => write!(f, "{}: {}", decls.show(it.self_ty()), decls.show(it)),
            Predicate::Equals(assoc, args, ty) => {
                let assoc = Ty::new(TyKind::Assoc(assoc, args));
                write!(f, "{} == {}", decls.show(assoc), decls.show(ty))
            }
        }
    }
}

/// A function's name without its own generics: `Pair<A, B>::flip`, `<impl Ord for Toy>::cmp`,
/// `main::lambda#0`. No two functions of a program have the same one, except for inherent methods
/// of which one is in a library module that the program does not import.
impl Named for FnId {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        let inherited = &decls.functions[self].generics[..decls.inherited_generics(self)];
        decls.write_function(self, &crate::ty::Tys::identity(inherited), f)
    }
}

/// A function's name with all its arguments: `Pair<u8, f64>::flip`, `<T as Ord>::cmp`, `pick<u8>`.
impl Named for Callee {
    fn write(self, decls: &Decls, f: &mut fmt::Formatter) -> fmt::Result {
        decls.write_function(self.function, &self.args, f)
    }
}
