//! Literals. A number's value depends on its type, which may be settled much later, so until the
//! end its node holds only an index into [`Numbers`].

use vx_ir::Origin;
use vx_ir::core::{ExprId, ExprKind};
use vx_ir::prim::{Constant, Prim, Scalar};
use vx_ir::surface::{self, Expr, Literal};
use vx_ir::ty::{Ty, TyKind, VarKind};

use super::Checker;
use crate::pass::prelude::*;

#[derive(Default)]
pub(super) struct Numbers {
    all: Vec<Number>,
    /// The types of the literals that are too big for the usual default.
    wide: Vec<Ty>,
    /// Unknowns that met only `!`. If nothing else decides them, they are `void`.
    pub diverging: Vec<Ty>,
}

#[derive(Clone, Copy)]
struct Number {
    literal: Literal,
    negative: bool,
    ty: Ty,
    span: Span,
    /// The error if it does not fit.
    code: Code,
}

impl Checker<'_> {
    pub(super) fn as_number(&self, expr: surface::ExprId) -> Option<Literal> {
        match self.syntax[expr] {
            Expr::Literal(number @ (Literal::Integer(..) | Literal::Float(..))) => Some(number),
            _ => None,
        }
    }

    /// Whether `expr` is arithmetic on numbers with no suffix, which has no type of its own.
    pub(super) fn is_untyped(&self, expr: surface::ExprId) -> bool {
        match self.syntax[expr] {
            Expr::Literal(Literal::Integer(_, None) | Literal::Float(_, None)) => true,
            Expr::Unary(_, operand) => self.is_untyped(operand),
            Expr::Binary(op, left, right) => {
                !op.is_comparison() && self.is_untyped(right) && self.is_untyped(left)
            }
            _ => false,
        }
    }

    pub(super) fn literal(
        &mut self,
        origin: Origin,
        literal: Literal,
        negative: bool,
        hint: Option<Ty>,
    ) -> ExprId {
        if let Some(cast) = self.generic_literal(origin, literal, negative, hint) {
            return cast;
        }
        let (constant, ty) =
            self.constant(literal, negative, hint, origin.span, Code::LiteralOutOfRange);
        self.add(origin, ExprKind::Constant(constant), ty)
    }

    /// For a number, the constant is only its index.
    pub(super) fn constant(
        &mut self,
        literal: Literal,
        negative: bool,
        hint: Option<Ty>,
        span: Span,
        code: Code,
    ) -> (Constant, Ty) {
        let hinted = |kind: VarKind| {
            hint.filter(|&ty| crate::surface::unify::is_primitive(ty) && kind.admits(ty))
        };
        let (known, kind, default) = match literal {
            Literal::Bool(value) => return (Constant::Scalar(value.into()), Ty::BOOL),
            Literal::Text(text) => return (Constant::Text(text), Ty::TEXT),
            // An integer literal may stand for a float, but only where one is plainly expected.
            Literal::Integer(_, suffix) => {
                let hinted = hinted(VarKind::Integer).or(hinted(VarKind::Float));
                (suffix.map(Ty::prim).or(hinted), VarKind::Integer, Prim::I32)
            }
            Literal::Float(_, suffix) => {
                (suffix.map(Ty::prim).or(hinted(VarKind::Float)), VarKind::Float, Prim::F32)
            }
        };
        let ty = known.unwrap_or_else(|| self.unknowns.fresh(kind));
        let number = Number { literal, negative, ty, span, code };
        if ty.has_unknowns() && number.value(default).is_none() {
            self.numbers.wide.push(ty);
        }
        self.numbers.all.push(number);
        (Constant::Scalar(Prim::U32.wrap(self.numbers.all.len() as u128 - 1)), ty)
    }

    /// If `ty` is a number whose type is still open, gives it the default: `i32` or `f32`, or the
    /// 64-bit type if one of its literals needs that.
    pub(super) fn default_number(&mut self, ty: Ty) -> Ty {
        let ty = self.unknowns.shallow(ty);
        let (usual, wide) = match ty.kind() {
            TyKind::Var(_, VarKind::Integer) => (Prim::I32, Prim::I64),
            TyKind::Var(_, VarKind::Float) => (Prim::F32, Prim::F64),
            _ => return ty,
        };
        let is_wide = self.numbers.wide.iter().any(|&other| self.unknowns.shallow(other) == ty);
        let default = Ty::prim(if is_wide { wide } else { usual });
        self.unknowns.assume_equal(ty, default);
        default
    }

    pub(super) fn default_all_numbers(&mut self) {
        for ty in std::mem::take(&mut self.numbers.wide) {
            let is_float = VarKind::Float.admits(self.unknowns.shallow(ty));
            self.unknowns.assume_equal(ty, Ty::prim(if is_float { Prim::F64 } else { Prim::I64 }));
        }
        for index in 0..self.numbers.all.len() {
            self.default_number(self.numbers.all[index].ty);
        }
    }

    /// The value of each number, by its index, now that all types are known.
    pub(super) fn number_values(&mut self) -> Vec<Scalar> {
        let value_of = |number: Number| {
            let Some(prim) = self.unknowns.shallow(number.ty).as_prim() else {
                return Scalar::ZERO;
            };
            number.value(prim).unwrap_or_else(|| {
                self.diagnostics.push(number.does_not_fit(prim));
                Scalar::ZERO
            })
        };
        std::mem::take(&mut self.numbers.all).into_iter().map(value_of).collect()
    }
}

impl Number {
    fn value(self, ty: Prim) -> Option<Scalar> {
        let magnitude = match self.literal {
            Literal::Integer(..) if self.negative && !ty.is_signed() && !ty.is_float() => {
                return None;
            }
            Literal::Integer(bits, _) if ty.is_integer() => {
                return ty.integer(bits.bits(), self.negative);
            }
            Literal::Integer(bits, _) => vx_ir::prim::cast(bits, Prim::U128, ty).ok()?.float(ty),
            Literal::Float(digits, _) => ty.parse_float(&digits)?.float(ty),
            Literal::Bool(_) | Literal::Text(_) => unreachable!("only numbers wait for a type"),
        };
        magnitude.is_finite().then(|| ty.float(if self.negative { -magnitude } else { magnitude }))
    }

    fn does_not_fit(self, ty: Prim) -> Diagnostic {
        if self.negative && ty.is_integer() && !ty.is_signed() {
            let code =
                if self.code == Code::LiteralOutOfRange { Code::BadOperator } else { self.code };
            return Diagnostic::new(code, self.span, format!("`{ty}` has no negative values"));
        }
        let error =
            Diagnostic::new(self.code, self.span, format!("this number does not fit in `{ty}`"));
        if ty.is_float() {
            return error;
        }
        error.note(format!(
            "`{ty}` holds {} to {}",
            ty.min_value().show(ty),
            ty.max_value().show(ty)
        ))
    }
}
