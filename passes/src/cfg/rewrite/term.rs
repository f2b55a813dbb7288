//! The language of the e-graph.

use egg::{Id, Language};
use vx_ir::prim::{self, BinaryOp, Prim, Scalar, UnaryOp};

/// One operation on numbers or `bool`s. Each in a graph has a value for any operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Term {
    pub op: Op,
    /// The type of the result.
    pub ty: Prim,
    /// The type of each operand, except for the condition of a `Select`.
    pub operand_ty: Prim,
    operands: [Id; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Op {
    Constant(Scalar),
    /// An operand about which nothing is known, by its position in the expression.
    Leaf(u8),
    /// The local that holds the term at this position anyway, for someone else's sake.
    Shared(u8),
    Unary(UnaryOp),
    Binary(BinaryOp),
    Cast,
    Select,
    /// The exponent of a power of two. Only rules write it, and only of constants.
    Log2,
    /// Whether a number is two to some power; a float must be normal too. It is for guards.
    IsPowerOfTwo,
}

impl Op {
    /// The operator that gives the same result for the operands in the other order.
    pub fn swapped(self) -> Option<Op> {
        use BinaryOp::*;
        let Op::Binary(op) = self else { return None };
        Some(Op::Binary(match op {
            Add | Mul | BitAnd | BitOr | BitXor | Eq | Ne => op,
            Lt => Gt,
            Gt => Lt,
            Le => Ge,
            Ge => Le,
            Sub | Div | Rem | Shl | Shr | Rotate => return None,
        }))
    }

    fn operand_count(self) -> usize {
        match self {
            Op::Constant(_) | Op::Leaf(_) | Op::Shared(_) => 0,
            Op::Unary(_) | Op::Cast | Op::Log2 | Op::IsPowerOfTwo => 1,
            Op::Binary(_) => 2,
            Op::Select => 3,
        }
    }
}

impl Term {
    /// A term whose operands are yet to be filled in, by [`Term::with_operands`].
    pub fn new(op: Op, ty: Prim, operand_ty: Prim) -> Term {
        Term { op, ty, operand_ty, operands: [Id::from(0); 3] }
    }

    pub fn leaf(op: Op, ty: Prim) -> Term {
        Term::new(op, ty, ty)
    }

    /// `operand` is given the position and the type of each, in order.
    pub fn with_operands(mut self, mut operand: impl FnMut(usize, Prim) -> Id) -> Term {
        for position in 0..self.op.operand_count() {
            self.operands[position] = operand(position, self.type_at(position));
        }
        self
    }

    pub fn type_at(&self, position: usize) -> Prim {
        if self.op == Op::Select && position == 0 { Prim::Bool } else { self.operand_ty }
    }

    /// `b + a` for `a + b`, and `b > a` for `a < b`.
    pub fn swapped(&self) -> Option<Term> {
        let [a, b, unused] = self.operands;
        Some(Term { op: self.op.swapped()?, operands: [b, a, unused], ..*self })
    }

    /// The result, if `value` knows the operand at each position and the operation does not trap.
    pub fn evaluate(&self, value: impl Fn(usize) -> Option<Scalar>) -> Option<Scalar> {
        let ty = self.operand_ty;
        match self.op {
            Op::Constant(value) => Some(value),
            Op::Leaf(_) | Op::Shared(_) => None,
            Op::Unary(op) => Some(op.apply(ty, value(0)?)),
            Op::Binary(op) => op.apply(ty, value(0)?, value(1)?).ok(),
            Op::Cast => prim::cast(value(0)?, ty, self.ty).ok(),
            Op::Select => {
                let (yes, no) = (value(1)?, value(2)?);
                Some(if value(0)? == Scalar::ZERO { no } else { yes })
            }
            Op::Log2 => Some(ty.wrap(value(0)?.bits().checked_ilog2()?.into())),
            Op::IsPowerOfTwo => Some(is_power_of_two(value(0)?, ty).into()),
        }
    }
}

fn is_power_of_two(value: Scalar, ty: Prim) -> bool {
    if !ty.is_float() {
        return value.bits().is_power_of_two();
    }
    // Infinity has every bit of the exponent, and no other.
    let exponent = ty.float(f64::INFINITY).bits();
    value.bits() & !exponent == 0 && ![0, exponent].contains(&value.bits())
}

impl Language for Term {
    /// egg files its classes under this for its own matcher, which [`super::search`] replaces.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Term) -> bool {
        (self.op, self.ty, self.operand_ty) == (other.op, other.ty, other.operand_ty)
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.op.operand_count()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands[..self.op.operand_count()]
    }
}
