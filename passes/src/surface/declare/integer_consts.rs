//! Works out the consts that types can mention, as in `Tensor<u8, [ROWS * 2]>`.
//!
//! Signatures need them before any body has types, so this reads their syntax. It gives up on
//! anything but exact integer arithmetic, where it must agree with `inline-consts`. That pass still
//! evaluates every const, and reports the mistakes.

use vx_ir::decls::{Decls, Def, FnId, FnKind, Owner};
use vx_ir::prim::{BinaryOp, Prim, UnaryOp};
use vx_ir::surface::{Expr, ExprId, Function, Literal, Type, TypeKind};
use vx_ir::ty::Ty;

use super::Syntax;
use crate::pass::prelude::*;
use crate::surface::scope::{Namespace, Scope};

pub(super) fn evaluate(decls: &mut Decls, syntax: &Syntax) {
    let consts = decls
        .functions
        .iter()
        .filter(|(_, it)| it.kind == FnKind::Const && it.owner == Owner::Module);
    // One that names a later one has to wait for the next round, which goes the other way.
    let mut waiting: Vec<FnId> = consts.map(|(id, _)| id).collect();
    let mut waited = usize::MAX;
    while waiting.len() < std::mem::replace(&mut waited, waiting.len()) {
        waiting.retain(|&id| {
            let function = syntax.functions[id.index()];
            let scope = Scope::new(decls, decls.functions[id].module, &[]);
            let ty = function.result.as_ref().and_then(integer_type);
            let value = function
                .body
                .zip(ty)
                .and_then(|(body, ty)| Evaluator { scope, function }.value(body, Some(ty)));
            decls.integer_consts.extend(value.map(|value| (id, value)));
            value.is_none()
        });
        waiting.reverse();
    }
}

fn integer_type(written: &Type) -> Option<Prim> {
    let TypeKind::Path(path) = &written.kind else { return None };
    path.last().name.name.parse().ok().filter(|prim: &Prim| !prim.is_float())
}

struct Evaluator<'a> {
    scope: Scope<'a>,
    function: &'a Function,
}

impl Evaluator<'_> {
    /// `ty` is that of the expression. Under `as`, only inference could tell it.
    fn value(&mut self, id: ExprId, ty: Option<Prim>) -> Option<Ty> {
        let value = match self.function.exprs[id] {
            Expr::Literal(Literal::Integer(value, _)) => Ty::number(value.bits().try_into().ok()?),
            Expr::Literal(Literal::Bool(value)) => Ty::number(value.into()),
            Expr::Name(name) => match self.scope.find_item(name, Namespace::Values)? {
                Def::Function(other) => *self.scope.decls.integer_consts.get(&other)?,
                _ => return None,
            },
            Expr::Unary(UnaryOp::Neg, a) => {
                Ty::arithmetic(BinaryOp::Sub, Ty::number(0), self.value(a, None)?)
            }
            Expr::Binary(op, a, b) if op.is_comparison() => {
                Ty::arithmetic(op, self.value(a, None)?, self.value(b, None)?)
            }
            // Bits that are shifted out are lost, so a shift needs to know its type.
            Expr::Binary(op, a, b) if op != BinaryOp::Shl || ty.is_some() => {
                Ty::arithmetic(op, self.value(a, ty)?, self.value(b, ty)?)
            }
            Expr::Cast(a, ref target) => {
                let value = self.value(a, None)?;
                value.as_value(integer_type(target)?).and(Some(value))?
            }
            _ => return None,
        };
        value.as_value(ty.unwrap_or(Prim::I128)).and(Some(value))
    }
}
