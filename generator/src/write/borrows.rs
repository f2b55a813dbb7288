//! The `let`s that keep a borrow. Their locks last until the end of the block.

use super::Writer;
use super::scope::Access;
use crate::feature::Feature;
use crate::ty::Ty;

impl Writer {
    pub(super) fn borrowing_let(&mut self, (): ()) -> Option<String> {
        let fits = |ty: &Ty| !matches!(ty, Ty::Tensor(_));
        if self.chance(60) {
            let target = self.locked_place(Access::Read, fits)?;
            let ty = self.wrapped(target.ty.shared(), 75);
            let value = self.value(&ty, 2);
            return Some(self.let_of(&ty, &value));
        }
        let target = self.locked_place(Access::Change, fits)?;
        let mut value = format!("&mut {}", target.text);
        self.note(Feature::MutableBorrow);
        if self.chance(50)
            && let Some(other) = self.locked_place(Access::Change, |it| *it == target.ty)
        {
            self.note(Feature::BorrowThroughCall);
            let first = self.condition();
            value = format!("pick_mut({first}, {value}, &mut {})", other.text);
        }
        Some(self.let_of(&Ty::Mut(target.ty.into()), &value))
    }

    pub(super) fn closure_let(&mut self, (): ()) -> Option<String> {
        super::require(self.may_nest())?;
        let (params, result) = self.closure_signature();
        let closure = self.closure(&params, &result);
        Some(format!("let {} = {closure};", self.binder(&Ty::Closure(params, result.into()))))
    }
}
