//! Casts and literals whose type is a type parameter. Both need the bound `Numeric`, and both
//! become a plain `as`, which means the right thing once the type is known.

use vx_ir::Origin;
use vx_ir::core::{ExprId, ExprKind};
use vx_ir::prim::Prim;
use vx_ir::surface::Literal;
use vx_ir::traits::Predicate;
use vx_ir::ty::Ty;

use super::Checker;
use super::obligations::{Cause, Reason};
use crate::pass::prelude::*;
use crate::surface::unify::{is_generic, is_primitive};

impl Checker<'_> {
    /// Whether `ty` is a type parameter that has the bound `Numeric`, or can be given it.
    fn may_be_numeric(&self, ty: Ty) -> bool {
        is_generic(ty) && (self.may_infer_for(ty) || self.solver.is_scalar(ty))
    }

    /// Whether a literal beside an operand of type `ty` should have that type too. It should not if
    /// a bound such as `T : Mul<f64>` is there to say what the literal is.
    pub(super) fn guides_literals(&self, ty: Ty) -> bool {
        let takes_primitive = |args: &[Ty]| matches!(*args, [a, b] if a == ty && is_primitive(b));
        is_primitive(ty)
            || self.may_be_numeric(ty)
                && !self.solver.assumed_traits().any(|bound| {
                    let is_operator = !self.decls.traits[bound.id].assocs.is_empty();
                    is_operator && takes_primitive(&bound.args)
                })
    }

    /// A number with no suffix where a type parameter is expected: `2` is `2i64 as T`.
    pub(super) fn generic_literal(
        &mut self,
        origin: Origin,
        literal: Literal,
        negative: bool,
        hint: Option<Ty>,
    ) -> Option<ExprId> {
        let ty = hint.filter(|&ty| self.may_be_numeric(ty))?;
        let (bound, wide) = match literal {
            Literal::Integer(value, None) => {
                let fits = Prim::I64.integer(value.bits(), negative).is_some();
                (Lang::Numeric, if fits { Prim::I64 } else { Prim::I128 })
            }
            Literal::Float(_, None) => (Lang::Floating, Prim::F64),
            _ => return None,
        };
        self.require_number(bound, ty, origin);
        let number = self.literal(origin, literal, negative, Some(Ty::prim(wide)));
        Some(self.add(origin, ExprKind::Cast(number), ty))
    }

    /// Requires `Numeric` of each side of `from as to` that is a type parameter.
    pub(super) fn generic_cast(&mut self, origin: Origin, from: Ty, to: Ty) {
        if [from, to].iter().all(|&ty| is_primitive(ty) || self.may_be_numeric(ty)) {
            for ty in [from, to].into_iter().filter(|&ty| is_generic(ty)) {
                self.require_number(Lang::Numeric, ty, origin);
            }
        }
    }

    fn require_number(&mut self, bound: Lang, ty: Ty, origin: Origin) {
        let cause = Cause { origin, reason: Reason::Type, may_infer: true };
        self.require(Predicate::Holds(self.solver.goal(bound, ty)), cause);
    }
}
