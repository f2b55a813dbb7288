//! The language of the e-graph: what a term computes, and what it costs.

use egg::{FromOp, FromOpError, Id, Language};
use vx_ir::prim::{self, BinaryOp, Prim, Scalar, UnaryOp};

/// One operation on integers or `bool`s. An operator carries the type of its operands.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Term {
    Constant(Prim, Scalar),
    /// An operand about which nothing is known, by its number within the expression.
    Leaf(Prim, usize),
    Unary(UnaryOp, Prim, [Id; 1]),
    Binary(BinaryOp, Prim, [Id; 2]),
    /// From the first type to the second.
    Cast(Prim, Prim, [Id; 1]),
    /// The exponent of a power of two. Only rules write it.
    Log2(Prim, [Id; 1]),
}

impl Term {
    /// The type of the result.
    pub fn ty(&self) -> Prim {
        use Term::*;
        match *self {
            Binary(op, ..) if op.is_comparison() => Prim::Bool,
            Constant(ty, _) | Leaf(ty, _) | Unary(_, ty, _) | Binary(_, ty, _) => ty,
            Cast(_, ty, _) | Log2(ty, _) => ty,
        }
    }

    /// The result, if `value` knows those of the operands and the operation does not trap.
    pub fn evaluate(&self, value: impl Fn(Id) -> Option<Scalar>) -> Option<Scalar> {
        match *self {
            Term::Constant(_, value) => Some(value),
            Term::Leaf(..) => None,
            Term::Unary(op, ty, [a]) => Some(op.apply(ty, value(a)?)),
            Term::Binary(op, ty, [a, b]) => op.apply(ty, value(a)?, value(b)?).ok(),
            Term::Cast(from, to, [a]) => prim::cast(value(a)?, from, to).ok(),
            Term::Log2(ty, [a]) => Some(ty.wrap(value(a)?.bits().checked_ilog2()?.into())),
        }
    }

    /// Roughly the cycles that the operation takes, without those of its operands.
    pub fn cost(&self) -> u32 {
        match self {
            Term::Constant(..) | Term::Leaf(..) => 0,
            Term::Binary(BinaryOp::Mul, ..) => 3,
            Term::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => 20,
            Term::Unary(..) | Term::Binary(..) | Term::Cast(..) | Term::Log2(..) => 1,
        }
    }
}

impl Language for Term {
    /// The term with no operands in particular. The e-graph files its terms under this.
    type Discriminant = Term;

    fn discriminant(&self) -> Term {
        self.clone().map_children(|_| Id::from(0))
    }

    fn matches(&self, other: &Term) -> bool {
        self.discriminant() == other.discriminant()
    }

    fn children(&self) -> &[Id] {
        match self {
            Term::Constant(..) | Term::Leaf(..) => &[],
            Term::Unary(_, _, one) | Term::Cast(_, _, one) | Term::Log2(_, one) => one,
            Term::Binary(_, _, two) => two,
        }
    }

    fn children_mut(&mut self) -> &mut [Id] {
        match self {
            Term::Constant(..) | Term::Leaf(..) => &mut [],
            Term::Unary(_, _, one) | Term::Cast(_, _, one) | Term::Log2(_, one) => one,
            Term::Binary(_, _, two) => two,
        }
    }
}

/// Reads the text of a rule, as if about `i128`s. The rule then narrows it to each type.
impl FromOp for Term {
    type Error = FromOpError;

    fn from_op(op: &str, children: Vec<Id>) -> Result<Term, FromOpError> {
        let ty = Prim::I128;
        let term = match (op, &children[..]) {
            ("true" | "false", []) => Some(Term::Constant(Prim::Bool, (op == "true").into())),
            (_, []) => {
                op.parse().ok().map(|number: i128| Term::Constant(ty, ty.wrap(number as u128)))
            }
            ("-", &[a]) => Some(Term::Unary(UnaryOp::Neg, ty, [a])),
            ("!", &[a]) => Some(Term::Unary(UnaryOp::Not, ty, [a])),
            ("log2", &[a]) => Some(Term::Log2(ty, [a])),
            (_, &[a, b]) => op.parse().ok().map(|op| Term::Binary(op, ty, [a, b])),
            _ => None,
        };
        term.ok_or_else(|| FromOpError::new(op, children))
    }
}
