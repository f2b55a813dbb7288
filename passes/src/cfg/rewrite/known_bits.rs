//! Which bits of a value are the same whatever the leaves are. A constant is a value with no other.

use egg::Language;
use vx_ir::prim::{BinaryOp, Prim, Scalar, UnaryOp};

use super::term::{Op, Term};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    pub ty: Prim,
    /// The bits that must be one.
    must: Scalar,
    /// The bits that may be one.
    may: Scalar,
}

impl KnownBits {
    pub fn new(ty: Prim, must: u128, may: u128) -> KnownBits {
        KnownBits { ty, must: ty.wrap(must), may: ty.wrap(may) }
    }

    pub fn unknown(ty: Prim) -> KnownBits {
        KnownBits::new(ty, 0, u128::MAX)
    }

    pub fn exactly(ty: Prim, value: Scalar) -> KnownBits {
        KnownBits { ty, must: value, may: value }
    }

    pub fn constant(self) -> Option<Scalar> {
        (self.must == self.may).then_some(self.must)
    }

    pub fn ones(self) -> Scalar {
        self.must
    }

    pub fn zeros(self) -> Scalar {
        self.ty.wrap(!self.may.bits())
    }

    /// The least value, in the order of the type.
    pub fn least(self) -> Scalar {
        self.ty.wrap(self.must.bits() ^ self.unknown_sign())
    }

    pub fn most(self) -> Scalar {
        self.ty.wrap(self.may.bits() ^ self.unknown_sign())
    }

    fn unknown_sign(self) -> u128 {
        self.unknowns() & self.ty.min_value().bits()
    }

    fn unknowns(self) -> u128 {
        self.must.bits() ^ self.may.bits()
    }

    /// What the two say together of one value, or `None` if no value fits both.
    pub fn and_also(self, other: KnownBits) -> Option<KnownBits> {
        let (must, may) =
            (self.must.bits() | other.must.bits(), self.may.bits() & other.may.bits());
        (must & !may == 0).then(|| KnownBits::new(self.ty, must, may))
    }

    /// What is known of a term, given what is known of the operand at each position.
    pub fn of(term: &Term, operand: impl Fn(usize) -> KnownBits) -> KnownBits {
        use BinaryOp::*;
        let (ty, unknown) = (term.ty, KnownBits::unknown(term.ty));
        // Which NaN an operation gives depends on the target, so that is left to it.
        let is_portable = |it: &Scalar| term.is_leaf() || !ty.is_float() || !it.float(ty).is_nan();
        if let Some(value) = term.evaluate(|it| operand(it).constant()).filter(is_portable) {
            return KnownBits::exactly(ty, value);
        }
        if ty.is_float() || term.operand_ty.is_float() {
            return unknown;
        }
        // For an operation in which setting a bit of an operand never clears one of the result.
        let from_extremes = || {
            let must = term.evaluate(|it| Some(operand(it).must));
            let both = must.zip(term.evaluate(|it| Some(operand(it).may)));
            both.map_or(unknown, |(must, may)| KnownBits { ty, must, may })
        };
        let op = match term.op {
            Op::Unary(UnaryOp::Not) => return operand(0).inverted(),
            Op::Unary(UnaryOp::Neg) => {
                return KnownBits::new(ty, 0, 0).sum(operand(0).inverted(), 1);
            }
            Op::Cast => return from_extremes(),
            Op::Select => {
                let (a, b) = (operand(1), operand(2));
                return KnownBits::new(
                    ty,
                    a.must.bits() & b.must.bits(),
                    a.may.bits() | b.may.bits(),
                );
            }
            Op::Binary(op) => op,
            _ => return unknown,
        };
        let (a, b) = (operand(0), operand(1));
        let (a_most, b_most) = (a.may.bits(), b.may.bits());
        let are_natural = (a_most | b_most) & ty.min_value().bits() == 0;
        let multiple = |zeros: u32| u128::MAX.checked_shl(zeros).unwrap_or(0);
        let up_to = |most: u128| u128::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        match op {
            BitAnd | BitOr => from_extremes(),
            Shl | Shr | Rotate if b.constant().is_some() => from_extremes(),
            Shl => KnownBits::new(ty, 0, multiple(a_most.trailing_zeros())),
            Shr if a_most & ty.min_value().bits() == 0 => KnownBits::new(ty, 0, up_to(a_most)),
            BitXor => KnownBits::around(ty, a_most ^ b_most, a.unknowns() | b.unknowns()),
            Add => a.sum(b, 0),
            Sub => a.sum(b.inverted(), 1),
            Mul => {
                let low = multiple(a_most.trailing_zeros() + b_most.trailing_zeros());
                KnownBits::new(ty, 0, low & up_to(a_most.saturating_mul(b_most)))
            }
            Div if are_natural => KnownBits::new(ty, 0, up_to(a_most / b.must.bits().max(1))),
            Rem if are_natural => {
                KnownBits::new(ty, 0, up_to(a_most.min(b_most.saturating_sub(1))))
            }
            Eq | Ne if a.and_also(b).is_none() => KnownBits::exactly(ty, (op == Ne).into()),
            Lt | Le | Gt | Ge => {
                let at = |a, b| op.apply(term.operand_ty, a, b).ok();
                match (at(a.least(), b.most()), at(a.most(), b.least())) {
                    (Some(one), Some(other)) if one == other => KnownBits::exactly(ty, one),
                    _ => unknown,
                }
            }
            _ => unknown,
        }
    }

    fn around(ty: Prim, bits: u128, unknowns: u128) -> KnownBits {
        KnownBits::new(ty, bits & !unknowns, bits | unknowns)
    }

    fn inverted(self) -> KnownBits {
        KnownBits::new(self.ty, !self.may.bits(), !self.must.bits())
    }

    /// Where the operands' bits are known, a carry is too if the least and the greatest sum agree.
    fn sum(self, other: KnownBits, carry: u128) -> KnownBits {
        let add = |a: Scalar, b: Scalar| a.bits().wrapping_add(b.bits()).wrapping_add(carry);
        let (least, most) = (add(self.must, other.must), add(self.may, other.may));
        KnownBits::around(self.ty, least, (least ^ most) | self.unknowns() | other.unknowns())
    }
}
