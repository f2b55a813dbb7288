//! Which operands of Core need parentheses.

use super::printer::is_negative;
use crate::core::{Expr, ExprKind};
use crate::prim::{BinaryOp, LogicOp};

/// How tightly an expression holds together, as in Rust. An operand that is looser than its place
/// allows gets parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    /// Statements, jumps, closures and all that ends in a block.
    Any,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Postfix,
}

/// The precedence of an operator, and the least that its right operand may have.
pub fn infix(op: BinaryOp) -> (Precedence, Precedence) {
    use BinaryOp::*;
    match op {
        Eq | Ne | Lt | Le | Gt | Ge => (Precedence::Comparison, Precedence::BitOr),
        BitOr => (Precedence::BitOr, Precedence::BitXor),
        BitXor => (Precedence::BitXor, Precedence::BitAnd),
        BitAnd => (Precedence::BitAnd, Precedence::Shift),
        Shl | Shr | Rotate => (Precedence::Shift, Precedence::Sum),
        Add | Sub => (Precedence::Sum, Precedence::Product),
        Mul | Div | Rem => (Precedence::Product, Precedence::Cast),
    }
}

pub fn precedence(expr: &Expr) -> Precedence {
    use ExprKind::*;
    match &expr.kind {
        Constant(constant) if is_negative(constant, expr.ty) => Precedence::Prefix,
        Constant(_) | Local(_) | Field(..) | Index(..) | Construct(..) | Repeat(_) | Tag(_)
        | Erase(_) | Call(..) | Invoke(..) => Precedence::Postfix,
        NamedConst(_) | Function(_) | Deref(_) | Borrow(..) | Unary(..) => Precedence::Prefix,
        Cast(_) => Precedence::Cast,
        Binary(op, ..) => infix(*op).0,
        Logic(LogicOp::And, ..) => Precedence::And,
        Logic(LogicOp::Or, ..) => Precedence::Or,
        _ => Precedence::Any,
    }
}
