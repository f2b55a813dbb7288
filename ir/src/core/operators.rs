//! Which function an operator means, until the `operators` pass writes the call.

use super::{Expr, ExprKind};
use crate::Lang;
use crate::decls::{Callee, Def};
use crate::prim::BinaryOp;
use crate::traits::Solver;
use crate::tree::Tree;
use crate::ty::{TyKind, Tys};

/// The function that an operator stands for, if it is not built in.
pub fn method_for(operator: &ExprKind, exprs: &Tree<Expr>, solver: &Solver) -> Option<Callee> {
    let decls = solver.decls;
    let method = |(lang, name): (Lang, &str), args: Tys| {
        let &Def::Trait(id) = decls.lang.get(&lang)? else { return None };
        let members = &decls.traits[id].functions;
        Some(Callee { function: decls.member(members, name.into())?, args })
    };
    let (op, left, right) = match *operator {
        ExprKind::Unary(op, operand) if exprs[operand].ty.as_prim().is_none() => {
            return method(op.method(), [exprs[operand].ty].into());
        }
        ExprKind::Binary(op, a, b) | ExprKind::CompoundAssign(op, a, b) => {
            (op, exprs[a].ty, exprs[b].ty)
        }
        _ => return None,
    };
    if left.as_prim().is_some() && right.as_prim().is_some() {
        return None;
    }
    if !op.is_comparison() {
        return method(op.method(), [left, right].into());
    }
    let is_address = matches!(left.kind(), TyKind::Ptr(..) | TyKind::FnPtr(_));
    let has_trait = solver.may_hold(solver.goal(op.method().0, left));
    let partial = match op {
        BinaryOp::Eq | BinaryOp::Ne if is_address || !has_trait => return None,
        _ if has_trait => return method(op.method(), [left].into()),
        BinaryOp::Lt => Lang::partial_lt,
        BinaryOp::Le => Lang::partial_le,
        BinaryOp::Gt => Lang::partial_gt,
        _ => Lang::partial_ge,
    };
    // A dump leaves out the library items that it does not use.
    let &Def::Function(function) = decls.lang.get(&partial)? else { return None };
    Some(Callee { function, args: [left].into() })
}
