//! The typing rules that Core and Cfg share. Each takes the types of the operands, and most
//! return the type of the result.

use std::fmt::Display;

use super::types::{Binder, arity};
use super::{Check, require};
use crate::decls::{Callee, Decls, FnId, FnKind, Owner, VariantId};
use crate::inline_mlir::InlineMlir;
use crate::prim::{BinaryOp, Constant, Prim, Scalar};
use crate::program::Program;
use crate::traits::{Predicate, Solver};
use crate::ty::{Signature, Ty, TyKind};

/// The rules, inside one function whose body is a `B`.
pub struct Rules<'a, B> {
    pub decls: &'a Decls,
    pub solver: Solver<'a>,
    pub binder: Binder<'a>,
    /// Whether a value of type `!` may stand where any other is wanted.
    never_fits: bool,
    program: &'a Program<B>,
}

impl<'a> Rules<'a, crate::core::Body> {
    pub fn of_core(program: &'a crate::core::Program, id: FnId, closures: &'a [Signature]) -> Self {
        Rules { never_fits: true, ..Rules::new(program, id, closures) }
    }
}

impl<'a, B> Rules<'a, B> {
    pub fn new(program: &'a Program<B>, function: FnId, closures: &'a [Signature]) -> Self {
        let (decls, decl) = (&*program.decls, &program.decls.functions[function]);
        let solver = Solver::new(decls, &decl.bounds).with_closures(closures);
        let binder = Binder::new(decls, &decl.generics, closures.len());
        Rules { decls, solver, binder, never_fits: false, program }
    }

    pub fn show(&self, ty: Ty) -> impl Display {
        self.decls.show(ty)
    }

    pub fn same(&self, what: impl Display, found: Ty, wanted: Ty) -> Check {
        require!(
            found == wanted || self.solver.normalize(found) == self.solver.normalize(wanted),
            "{what} has type `{}`, but should have `{}`",
            self.show(found),
            self.show(wanted)
        )
    }

    pub fn fits(&self, what: &str, found: Ty, wanted: Ty) -> Check {
        if self.never_fits && found == Ty::NEVER { Ok(()) } else { self.same(what, found, wanted) }
    }

    pub fn all_fit(&self, what: &str, found: &[Ty], wanted: &[Ty]) -> Check {
        count(what, found.len(), wanted.len())?;
        found.iter().zip(wanted).try_for_each(|(&found, &wanted)| self.fits(what, found, wanted))
    }

    pub fn parameters(&self, found: &[Ty], wanted: &[Ty]) -> Check {
        count("a parameter", found.len(), wanted.len())?;
        found.iter().zip(wanted).try_for_each(|(&a, &b)| self.same("a parameter", a, b))
    }

    pub fn constant(&self, constant: &Constant, ty: Ty) -> Check {
        let holds = |prim: Prim, value: Scalar| prim.wrap(value.bits()) == value;
        let is_valid = match constant {
            Constant::Void => ty == Ty::VOID,
            Constant::Text(_) => ty == Ty::TEXT,
            Constant::Scalar(value) => ty.as_prim().is_some_and(|prim| holds(prim, *value)),
            Constant::Table(values) => Constant::table_element(ty).is_some_and(|(prim, length)| {
                length == values.len() as u64 && values.iter().all(|&value| holds(prim, value))
            }),
        };
        require!(is_valid, "the constant {constant:?} is not a `{}`", self.show(ty))
    }

    /// The signature of a function that is named: with all its arguments, which meet its bounds.
    pub fn callee(&mut self, callee: Callee) -> Check<Signature> {
        let decls = self.decls;
        let decl = decls.functions.get(callee.function).ok_or("a function does not exist")?;
        arity(decl.name, &decl.generics, callee.args)?;
        self.binder.all(callee.args)?;

        let needs_body = matches!(decl.kind, FnKind::Defined | FnKind::Const)
            && !matches!(decl.owner, Owner::Trait(_));
        let has_body = self.program.body(callee.function).is_some();
        require!(has_body || !needs_body, "`{}` is used, but has no body", decls.show(callee))?;

        for bound in &decl.bounds {
            let predicate = bound.predicate.map(|ty| self.solver.instantiate(ty, &callee.args));
            let holds = match predicate {
                Predicate::Holds(goal) => self.solver.may_hold(goal),
                Predicate::Equals(assoc, args, ty) => {
                    self.solver.normalize(Ty::new(TyKind::Assoc(assoc, args))) == ty
                }
            };
            require!(holds, "`{}` needs `{}`", decls.show(callee), decls.show(predicate))?;
        }
        Ok(self.solver.signature(callee))
    }

    pub fn call(&self, signature: Signature, args: &[Ty]) -> Check<Ty> {
        self.all_fit("an argument", args, &signature.params)?;
        Ok(signature.result)
    }

    pub fn callable(&self, ty: Ty) -> Check<Signature> {
        let callable = self.solver.callable(ty);
        Ok(callable.ok_or_else(|| format!("a `{}` cannot be called", self.show(ty)))?.1)
    }

    pub fn erase(&self, operand: Ty) -> Check<Ty> {
        let TyKind::Ref(..) = operand.kind() else {
            return Err(format!("a `{}` is erased, which is not a reference", self.show(operand)));
        };
        Ok(Ty::new(TyKind::DynFn(self.callable(operand)?)))
    }

    pub fn deref(&self, base: Ty) -> Check<Ty> {
        base.pointee().ok_or_else(|| format!("a `{}` cannot be dereferenced", self.show(base)))
    }

    pub fn field(&self, base: Ty, variant: VariantId, index: u32) -> Check<Ty> {
        let field = self.decls.field_type_checked(base, variant, index);
        let field = field.ok_or_else(|| format!("`{}` has no field {index}", self.show(base)))?;
        Ok(self.solver.normalize(field))
    }

    pub fn index(&self, base: Ty, index: Ty) -> Check<Ty> {
        self.integer("an index", index)?;
        base.element().ok_or_else(|| format!("a `{}` cannot be indexed", self.show(base)))
    }

    pub fn integer(&self, what: &str, ty: Ty) -> Check {
        let fits = is_integer(ty) || self.never_fits && ty == Ty::NEVER;
        require!(fits, "{what} has type `{}`, which is not an integer", self.show(ty))
    }

    /// The cases of a switch on a `ty`.
    pub fn cases(&self, ty: Ty, cases: impl Iterator<Item = Scalar>) -> Check {
        self.integer("the value of a switch", ty)?;
        let mut cases: Vec<_> = cases.collect();
        cases.sort_unstable();
        require!(cases.windows(2).all(|pair| pair[0] != pair[1]), "a switch has a case twice")?;
        let mut typed = cases.into_iter().filter(|_| ty != Ty::NEVER);
        typed.try_for_each(|case| self.constant(&Constant::Scalar(case), ty))
    }

    /// The types of all the fields of one variant of a struct, enum, tuple or `|A| -> R`.
    pub fn fields(&self, ty: Ty, variant: VariantId) -> Check<Vec<Ty>> {
        let exists = match ty.kind() {
            TyKind::Adt(adt, _) => self.decls.adts[adt].variants.is_valid(variant),
            TyKind::Tuple(_) | TyKind::DynFn(_) => variant == VariantId::ONLY,
            _ => false,
        };
        require!(exists, "`{}` has no variant {}", self.show(ty), variant.as_u32())?;
        Ok(self.decls.field_types(ty, variant).into_vec())
    }

    /// `fields` are in declared order.
    pub fn construct(&self, ty: Ty, variant: VariantId, fields: &[Ty]) -> Check {
        let TyKind::Array(element, length) = ty.kind() else {
            return self.all_fit("a field", fields, &self.fields(ty, variant)?);
        };
        count("an element", fields.len(), length as usize)?;
        fields.iter().try_for_each(|&field| self.fits("an element", field, element))
    }

    pub fn repeat(&self, ty: Ty, operand: Ty) -> Check {
        let TyKind::Array(element, _) = ty.kind() else {
            return Err(format!("a repeated value makes an array, not a `{}`", self.show(ty)));
        };
        self.fits("an element", operand, element)
    }

    pub fn tag(&self, operand: Ty) -> Check<Ty> {
        require!(self.decls.is_enum(operand), "a `{}` has no tag", self.show(operand))?;
        Ok(Ty::prim(Prim::U32))
    }

    /// `also` is whether the IR allows this cast beside those that every IR does.
    pub fn cast(&self, from: Ty, to: Ty, also: bool) -> Check {
        let allowed = match to.kind() {
            TyKind::Ptr(..) => from.pointee().is_some() || is_integer(from),
            _ => self.solver.is_scalar(from) && self.solver.is_scalar(to),
        };
        require!(allowed || also, "a `{}` cannot be cast to `{}`", self.show(from), self.show(to))
    }

    pub fn no_operator(&self, op: impl Display, operands: &[Ty]) -> String {
        format!("`{op}` does not apply to `{}`", self.decls.show_list(operands))
    }
}

pub fn mlir(block: &InlineMlir, operands: usize) -> Check {
    count("an input of `mlir!`", operands, block.inputs.len())
}

/// The type of `left op right`, if the machine does that without a trait.
pub fn primitive_binary(op: BinaryOp, left: Ty, right: Ty) -> Option<Ty> {
    let applies = match left.kind() {
        TyKind::Prim(prim) => op.accepts(prim),
        TyKind::Ptr(..) | TyKind::Ref(..) | TyKind::FnPtr(_) => is_equality(op),
        _ => false,
    };
    (applies && left == right).then_some(if op.is_comparison() { Ty::BOOL } else { left })
}

pub fn is_equality(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne)
}

pub fn is_integer(ty: Ty) -> bool {
    ty.as_prim().is_some_and(Prim::is_integer)
}

fn count(what: &str, found: usize, wanted: usize) -> Check {
    let problem = if found < wanted { "missing" } else { "left over" };
    require!(found == wanted, "{what} is {problem}: there are {found}, and should be {wanted}")
}
