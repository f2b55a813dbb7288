//! Numbers the values that a pattern can test for, so that every test is for a range of keys.
//!
//! | Type | Key |
//! |---|---|
//! | enum | the number of the variant |
//! | integer, `bool` | the distance from the type's least value |
//! | float | the rank among all floats; `-0.0` is `0.0`, and NaN comes after infinity |
//! | text | the order in which the patterns mention it; all other text comes after that |

use vx_ir::core::{Pat, PatKind};
use vx_ir::decls::VariantId;
use vx_ir::prim::{Prim, Scalar};
use vx_ir::ty::Ty;
use vx_ir::{EntityRef, Symbol};

use super::{PartId, Patterns};

pub type Key = u128;

/// The keys from `first` to `last`, both included.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Keys {
    pub first: Key,
    pub last: Key,
}

impl Keys {
    pub fn only(key: Key) -> Keys {
        Keys { first: key, last: key }
    }
}

/// The keys of a number or a range of numbers. `None` if the range is empty.
pub fn keys_of_range(pat: &Pat) -> Option<Keys> {
    let ty = pat.ty.as_prim().expect("`infer` gives a number pattern a number's type");
    let key = |end: &Pat| match end.kind {
        PatKind::Scalar(value) => key_of(value, ty),
        _ => unreachable!("`inline-consts` leaves numbers at the ends of a range"),
    };
    let PatKind::Range { start, end, inclusive } = &pat.kind else {
        return Some(Keys::only(key(pat)));
    };
    let first = start.as_deref().map_or(0, key);
    let last = match end {
        Some(end) => key(end).checked_sub(Key::from(!inclusive))?,
        None => greatest_key(ty),
    };
    (first <= last).then_some(Keys { first, last })
}

fn greatest_key(ty: Prim) -> Key {
    key_of(if ty.is_float() { ty.float(f64::INFINITY) } else { ty.max_value() }, ty)
}

/// Floats of one sign are in the order of their bits.
fn key_of(value: Scalar, ty: Prim) -> Key {
    if !ty.is_float() {
        return value.bits() ^ ty.min_value().bits();
    }
    let (zero, sign) = (ty.float(f64::INFINITY).bits(), ty.float(-0.0).bits());
    let magnitude = value.bits() & !sign;
    if value.bits() & sign == 0 { zero + magnitude } else { zero - magnitude }
}

impl Patterns<'_> {
    /// The number that has this key.
    pub(super) fn scalar(&self, part: PartId, key: Key) -> Scalar {
        let ty = self.ty(part).as_prim().expect("only a number's key stands for a scalar");
        if !ty.is_float() {
            return ty.wrap(key ^ ty.min_value().bits());
        }
        let (zero, sign) = (ty.float(f64::INFINITY).bits(), ty.float(-0.0).bits());
        ty.wrap(if key >= zero { key - zero } else { sign | (zero - key) })
    }

    pub(super) fn text(&self, key: Key) -> Symbol {
        self.texts[key as usize]
    }

    /// The greatest key of a part that some pattern tests. The least is 0.
    pub(super) fn last_key(&self, part: PartId) -> Key {
        match (self.enum_of(part), self.ty(part).as_prim()) {
            (Some(adt), _) => adt.variants.len() as Key - 1,
            (None, Some(ty)) => greatest_key(ty) + Key::from(ty.is_float()),
            (None, None) => self.texts.len() as Key,
        }
    }

    /// One of `keys` that the part can have: the number nearest to zero, or the first variant that
    /// can be built. No value of `Result<i32, !>` is an `Err`.
    pub(super) fn example(&self, part: PartId, keys: Keys) -> Option<Key> {
        let ty = self.ty(part);
        if self.enum_of(part).is_none() {
            let zero = ty.as_prim().map_or(0, |ty| key_of(Scalar::ZERO, ty));
            return Some(zero.clamp(keys.first, keys.last));
        }
        (keys.first..=keys.last).find(|&key| {
            let fields = self.decls.field_types(ty, VariantId::new(key as usize));
            !fields.into_iter().any(|field| self.has_no_values(field))
        })
    }

    pub fn has_no_values(&self, ty: Ty) -> bool {
        ty == Ty::NEVER || self.decls.adt_of(ty).is_some_and(|adt| adt.variants.is_empty())
    }
}
