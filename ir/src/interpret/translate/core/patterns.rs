//! Patterns, tested one at a time from left to right.

use super::Translator;
use crate::core::{Arm, ExprId, Pat, PatKind};
use crate::interpret::code::{Label, Op, Slot};
use crate::interpret::translate::assembler::held_as;
use crate::interpret::translate::places::Place;
use crate::prim::{BinaryOp, Constant, Prim};
use crate::ty::Ty;
use crate::{EntityRef, Lang};

impl Translator<'_, '_> {
    /// `let pat = value;`.
    pub(super) fn bind(&mut self, pat: &Pat, value: ExprId) -> Option<()> {
        if let Some(local) = pat.as_plain_binding() {
            let local = self.local(local);
            let to = self.asm.read(local);
            return self.evaluate(to, value);
        }
        let (place, [failed, end]) = (self.place(value)?, [(); 2].map(|()| self.asm.label()));
        self.test(pat, place, failed);
        self.asm.emit(Op::Jump(end));
        self.asm.bind(failed);
        self.asm.unreachable();
        self.asm.bind(end);
        Some(())
    }

    pub(super) fn try_arms(&mut self, to: Slot, scrutinee: ExprId, arms: &[Arm]) -> Option<()> {
        let (place, end) = (self.place(scrutinee)?, self.asm.label());
        for arm in arms {
            let [chosen, next_arm] = [(); 2].map(|()| self.asm.label());
            let retry = self.test(&arm.pat, place, next_arm);
            if let Some(guard) = arm.guard.and_then(|guard| self.value(guard)) {
                self.asm.jump_unless(guard, true, retry);
            }
            self.branch(chosen, to, arm.body, end);
            self.asm.bind(next_arm);
        }
        let may_leave_values_out = to.size == 0 && place.ty.as_prim().is_some();
        if !may_leave_values_out {
            self.asm.unreachable();
        }
        self.asm.bind(end);
        Some(())
    }

    /// Binds the pattern's variables and goes on, or else jumps to `failed`. Returns where to jump
    /// if a later test fails: an or-pattern may still match in another way, with other bindings.
    fn test(&mut self, pat: &Pat, place: Place, failed: Label) -> Label {
        match pat.kind {
            PatKind::Wildcard => {}
            PatKind::Bind { local, by_ref, ref inner } => {
                let local = self.local(local);
                let to = self.asm.read(local);
                match by_ref {
                    Some(_) => self.asm.borrow_into(to, place),
                    None => self.asm.read_into(to, place),
                }
                return inner.as_ref().map_or(failed, |inner| self.test(inner, place, failed));
            }
            PatKind::Scalar(_) | PatKind::Text(_) | PatKind::Const(_) => {
                self.require(place, BinaryOp::Eq, pat, failed);
            }
            PatKind::Range { ref start, ref end, inclusive } => {
                let below = if inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                start.iter().for_each(|start| self.require(place, BinaryOp::Ge, start, failed));
                end.iter().for_each(|end| self.require(place, below, end, failed));
            }
            PatKind::Fields(variant, ref fields) => {
                let tag = self.asm.tag(place);
                let wanted = self.asm.scalar(Prim::U32.wrap(variant.index() as u128), Prim::U32);
                let is_wanted = self.asm.compare(BinaryOp::Eq, Prim::U32, tag, wanted);
                self.asm.jump_unless(is_wanted, true, failed);
                return (0..).zip(fields).fold(failed, |failed, (index, field)| {
                    self.test(field, self.asm.field(place, variant, index), failed)
                });
            }
            PatKind::Deref(ref inner) => {
                let target = self.asm.deref(place);
                return self.test(inner, target, failed);
            }
            PatKind::Or(ref alternatives) => return self.test_any(alternatives, place, failed),
        }
        failed
    }

    fn test_any(&mut self, alternatives: &[Pat], place: Place, failed: Label) -> Label {
        let [matched, retry] = [(); 2].map(|()| self.asm.label());
        let (current, mut retries) = (self.asm.slot(Ty::prim(Prim::U32)), Vec::new());
        for (index, alternative) in (0..).zip(alternatives) {
            let (index, next) = (Prim::U32.wrap(index), self.asm.label());
            retries.push((index, self.test(alternative, place, next)));
            let index = self.asm.scalar(index, Prim::U32);
            self.asm.copy(current, index);
            self.asm.emit(Op::Jump(matched));
            self.asm.bind(next);
        }
        self.asm.emit(Op::Jump(failed));
        self.asm.bind(retry);
        let cases = retries.into();
        self.asm.emit(Op::Switch { value: current, ty: Prim::U32, cases, otherwise: failed });
        self.asm.bind(matched);
        retry
    }

    /// Jumps to `failed` unless `place op literal`.
    fn require(&mut self, place: Place, op: BinaryOp, literal: &Pat, failed: Label) {
        let literal = match literal.kind {
            PatKind::Scalar(value) => self.asm.scalar(value, held_as(place.ty)),
            PatKind::Text(text) => self.asm.constant(&Constant::Text(text), Ty::TEXT),
            PatKind::Const(callee) => {
                let value = self.named_const(callee, place.ty);
                self.asm.read(value)
            }
            _ => unreachable!("the end of a range is a number or a const"),
        };
        let value = self.asm.read(place);
        let holds = match place.ty.as_prim() {
            Some(ty) => self.asm.compare(op, ty, value, literal),
            None => {
                let (to, equal) =
                    (self.asm.slot(Ty::BOOL), self.generic.decls.lang_fn(Lang::text_equal));
                self.asm.call(to, equal.into(), vec![value, literal]);
                to
            }
        };
        self.asm.jump_unless(holds, true, failed);
    }
}
