//! Bytes, each of which knows whether it was ever written.

use std::ops::Range;

use crate::prim::{Prim, Scalar};

#[derive(Clone, Default)]
pub struct Bytes {
    values: Vec<u8>,
    is_set: Vec<bool>,
}

/// Evaluates `$body` in a separate copy for each common `$size`. With its length known, a copy or
/// comparison is one instruction and not a call into the C library.
macro_rules! by_size {
    ($size:ident, $body:expr) => {
        by_size!($size, $body, 1 4 8)
    };
    ($size:ident, $body:expr, $($common:literal)*) => {
        match $size {
            $($common => {
                let $size = $common;
                $body
            })*
            _ => $body,
        }
    };
}

impl Bytes {
    pub fn unset(size: usize) -> Bytes {
        Bytes { values: vec![0; size], is_set: vec![false; size] }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn append(&mut self, other: &Bytes) {
        self.values.extend_from_slice(&other.values);
        self.is_set.extend_from_slice(&other.is_set);
    }

    pub fn truncate(&mut self, size: usize) {
        self.values.truncate(size);
        self.is_set.truncate(size);
    }

    pub fn part(&self, range: Range<usize>) -> Bytes {
        Bytes { values: self.values[range.clone()].into(), is_set: self.is_set[range].into() }
    }

    /// The bytes, if all of them are set.
    #[inline(always)]
    pub fn get(&self, at: usize, size: usize) -> Option<&[u8]> {
        let are_set = by_size!(size, self.is_set[at..at + size].iter().fold(true, |a, &b| a & b));
        are_set.then(|| &self.values[at..at + size])
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, values: &[u8]) {
        let size = values.len();
        by_size!(size, {
            self.values[at..at + size].copy_from_slice(&values[..size]);
            self.is_set[at..at + size].fill(true);
        })
    }

    pub fn fill(&mut self, range: Range<usize>, value: u8) {
        self.values[range.clone()].fill(value);
        self.is_set[range].fill(true);
    }

    pub fn clear(&mut self, range: Range<usize>) {
        self.is_set[range].fill(false);
    }

    #[inline(always)]
    pub fn scalar(&self, at: usize, ty: Prim) -> Option<Scalar> {
        let (mut bits, size) = ([0; 16], size_of_prim(ty));
        by_size!(size, bits[..size].copy_from_slice(self.get(at, size)?));
        Some(ty.wrap(u128::from_le_bytes(bits)))
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, at: usize, ty: Prim, value: Scalar) {
        self.set(at, &value.bits().to_le_bytes()[..size_of_prim(ty)]);
    }

    /// A byte that is not set stays so in the copy. That is no mistake yet: it may be padding.
    #[inline(always)]
    pub fn copy_within(&mut self, to: usize, from: usize, size: usize) {
        by_size!(size, {
            self.values.copy_within(from..from + size, to);
            self.is_set.copy_within(from..from + size, to);
        })
    }

    #[inline(always)]
    pub fn copy_from(&mut self, to: usize, source: &Bytes, from: usize, size: usize) {
        by_size!(size, {
            self.values[to..to + size].copy_from_slice(&source.values[from..from + size]);
            self.is_set[to..to + size].copy_from_slice(&source.is_set[from..from + size]);
        })
    }
}

#[inline(always)]
pub fn size_of_prim(ty: Prim) -> usize {
    ty.bits().div_ceil(8) as usize
}
