//! Numbers inside types: the lengths of arrays, and the arguments for const parameters.
//!
//! A const parameter is a type parameter whose arguments are numbers, so substitution, unification
//! and `monomorphize` need nothing new for it. `const N : i32` stands for the bound `N : Const<i32>`,
//! and the value of `N` is that trait's one const. GHC's `KnownNat` works in the same way.

use super::{Ty, TyKind};
use crate::prim::{BinaryOp, Prim, Scalar};

impl Ty {
    /// `false` and `true` are 0 and 1.
    pub fn number(value: i128) -> Ty {
        Ty::new(TyKind::Number(Prim::I128.wrap(value as u128)))
    }

    pub fn array(element: Ty, length: u64) -> Ty {
        Ty::new(TyKind::Array(element, Ty::number(length.into())))
    }

    pub fn as_number(self) -> Option<i128> {
        if let TyKind::Number(bits) = self.kind() { Some(bits.signed(Prim::I128)) } else { None }
    }

    /// The number as a value of type `ty`, if it is known and fits.
    pub fn as_value(self, ty: Prim) -> Option<Scalar> {
        self.as_number().and_then(|value| ty.integer(value.unsigned_abs(), value < 0))
    }

    /// The number, if it is known and an array can have that many elements.
    pub fn as_length(self) -> Option<u64> {
        self.as_value(Prim::Usize).map(|value| value.bits() as u64)
    }

    /// The length of an array with no type variables. One that makes no sense counts as 0: it can
    /// occur in a branch that `if comptime` does not take, and is refused anywhere else.
    pub fn length(self) -> u64 {
        self.as_length().unwrap_or(0)
    }

    /// What is inside all the axes of a tensor, and their lengths. Any other type has no axes.
    pub fn axes(mut self) -> (Ty, Vec<Ty>) {
        let mut lengths = Vec::new();
        while let TyKind::Array(element, length) = self.kind() {
            lengths.push(length);
            self = element;
        }
        (self, lengths)
    }

    /// `a op b`, worked out as far as it can be. Some equal sums get one form, so that `N - 1 + 1`
    /// is `N`, and `2 * N` is `N * 2`.
    pub fn arithmetic(op: BinaryOp, a: Ty, b: Ty) -> Ty {
        use BinaryOp::{Add, Mul, Sub};
        let commutes = matches!(op, Add | Mul);
        match (a.kind(), b.kind()) {
            (TyKind::Number(x), TyKind::Number(y)) => {
                if let Some(result) = op.apply_exactly(Prim::I128, x, y) {
                    return Ty::new(TyKind::Number(result));
                }
            }
            (TyKind::Number(_), _) if commutes => return Ty::arithmetic(op, b, a),
            (TyKind::Param(x), TyKind::Param(y)) if commutes && x.index > y.index => {
                return Ty::arithmetic(op, b, a);
            }
            (TyKind::Error, _) | (_, TyKind::Error) => return Ty::ERROR,
            _ => {}
        }
        let whole = Ty::new(TyKind::Arithmetic(op, a, b));
        let Some((inner, second)) = whole.as_offset() else { return whole };
        let (base, first) = inner.as_offset().unwrap_or((inner, 0));
        match first + second {
            0 => base,
            sum => {
                let op = if sum > 0 { Add } else { Sub };
                Ty::new(TyKind::Arithmetic(op, base, Ty::number(sum.abs())))
            }
        }
    }

    /// `(x, k)`, if this is `x + k` for a known `k`.
    pub fn as_offset(self) -> Option<(Ty, i128)> {
        let TyKind::Arithmetic(op, base, offset) = self.kind() else { return None };
        let offset = offset.as_value(Prim::I64)?.signed(Prim::I64);
        match op {
            BinaryOp::Add => Some((base, offset)),
            BinaryOp::Sub => Some((base, -offset)),
            _ => None,
        }
    }
}
