//! When each variable and temporary ends.
//!
//! Whatever has something to drop, or is borrowed, goes on a stack when it gets its value. Leaving
//! a scope, by its end or by a jump, writes a `drop` and an `end` for each, newest first. Whether a
//! value is still there to be dropped is not this pass's concern: `elaborate-drops` finds that out.

use vx_ir::Origin;
use vx_ir::cfg::{LocalId, Operand, Rvalue};
use vx_ir::ty::Ty;

use super::Lowering;

/// How long something lasts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// A temporary, to the end of its statement.
    Statement,
    /// A variable, to the end of its block.
    Block,
}

#[derive(Clone, Copy)]
pub(super) struct Owned {
    local: LocalId,
    extent: Extent,
    needs_drop: bool,
}

/// The height of the stack where a scope begins.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl Lowering<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark(self.owned.len())
    }

    /// Notes that `local` has just got its value.
    pub(super) fn own(&mut self, local: LocalId, extent: Extent) {
        let needs_drop = self.types.needs_drop(self.body.locals[local].ty);
        if needs_drop || self.borrowed.contains(local) {
            self.owned.push(Owned { local, extent, needs_drop });
        }
    }

    /// Makes a temporary that has just been borrowed last this long.
    pub(super) fn extend(&mut self, local: LocalId, extent: Extent) {
        let is_owned = self.types.needs_drop(self.body.locals[local].ty);
        match self.owned.iter_mut().rev().take_while(|_| is_owned).find(|it| it.local == local) {
            Some(owned) => owned.extent = extent,
            None => self.own(local, extent),
        }
    }

    /// Whether anything that was made since `mark` will have to be ended.
    pub(super) fn has_grown(&self, Mark(mark): Mark) -> bool {
        self.owned.len() > mark
    }

    /// A temporary that an operation has taken needs no `drop`. Leaving that out keeps dumps short.
    pub(super) fn disown(&mut self, operand: &Operand) {
        if let Operand::Move(place) = operand
            && let Some(local) = place.as_local().filter(|&it| self.single_use.contains(it))
            && let Some(index) = self.owned.iter().rposition(|it| it.local == local)
        {
            self.owned.remove(index);
        }
    }

    /// Runs `lower`, and then ends what it left that has this extent. With `None` it ends all, as a
    /// branch must: on another path, those were never made.
    pub(super) fn scoped<T>(
        &mut self,
        extent: Option<Extent>,
        origin: Origin,
        lower: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let Mark(mark) = self.mark();
        let result = lower(self);
        let ends =
            |it: &mut Owned| result.is_none() || extent.is_none_or(|extent| it.extent == extent);
        let ended: Vec<Owned> = self.owned.extract_if(mark.., ends).collect();
        if result.is_some() {
            ended.into_iter().rev().for_each(|it| self.end(it, origin));
        }
        result
    }

    /// Ends all that a jump back to `mark` leaves behind.
    pub(super) fn unwind_to(&mut self, Mark(mark): Mark, origin: Origin) {
        (mark..self.owned.len()).rev().for_each(|index| self.end(self.owned[index], origin));
    }

    pub(super) fn has_drops(&self) -> bool {
        self.owned.iter().any(|it| it.needs_drop)
    }

    /// Drops all that a `return` leaves behind. The `return` itself ends their storage.
    pub(super) fn drop_everything(&mut self, origin: Origin) {
        for index in (0..self.owned.len()).rev() {
            if let Owned { local, needs_drop: true, .. } = self.owned[index] {
                self.push(None, Rvalue::Drop(local.into()), Ty::VOID, at_end(origin));
            }
        }
    }

    fn end(&mut self, Owned { local, needs_drop, .. }: Owned, origin: Origin) {
        if needs_drop {
            self.push(None, Rvalue::Drop(local.into()), Ty::VOID, at_end(origin));
        }
        if self.borrowed.contains(local) {
            self.push(None, Rvalue::End(local.into()), Ty::VOID, at_end(origin));
        }
    }
}

/// The last character of a scope, such as its `}`.
fn at_end(mut origin: Origin) -> Origin {
    origin.span.start = origin.span.start.max(origin.span.end.saturating_sub(1));
    origin
}
