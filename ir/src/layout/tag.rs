//! How the bytes of an enum say which variant it holds.
//!
//! A *niche* is a part of a type with bit patterns to spare: a reference is never 0, and a `bool` never 2.
//! If one variant has a niche, and the others fit around it, they are named by those patterns and the enum
//! needs no tag of its own. So an `Option<&T>` is one pointer.

use crate::EntityRef;
use crate::decls::VariantId;
use crate::prim::{Prim, Scalar};

/// An integer within a value, and some numbers that it could hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Patterns {
    pub offset: u64,
    pub ty: Prim,
    /// Those bytes are a pointer. The one number is then 0.
    pub is_pointer: bool,
    pub first: u64,
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Tag {
    /// They name the variants from `first_variant` on.
    pub patterns: Patterns,
    pub first_variant: VariantId,
    /// The variant whose niche this is. Any other pattern means that one.
    pub host: Option<VariantId>,
}

impl Patterns {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.ty.bits() / 8)
    }

    /// The first `count` of them, and the rest if there are any.
    pub(super) fn split(self, count: u64) -> (Patterns, Option<Patterns>) {
        let rest = Patterns { first: self.first + count, count: self.count - count, ..self };
        (Patterns { count, ..self }, Some(rest).filter(|it| it.count > 0))
    }
}

impl Tag {
    /// What to write for a variant. The host's own field will do for it.
    pub fn pattern(self, variant: VariantId) -> Option<Scalar> {
        (Some(variant) != self.host).then(|| {
            let number =
                self.patterns.first + u64::from(variant.as_u32() - self.first_variant.as_u32());
            self.patterns.ty.wrap(number.into())
        })
    }

    /// The variant that a pattern stands for. If the bytes are no such enum, it may not exist.
    pub fn variant(self, pattern: Scalar) -> VariantId {
        let position = (pattern.bits() as u64).wrapping_sub(self.patterns.first);
        match self.host {
            Some(host) if position >= self.patterns.count => host,
            _ => VariantId::new(
                (self.first_variant.index() + position as usize).min(u32::MAX as usize - 1),
            ),
        }
    }
}
