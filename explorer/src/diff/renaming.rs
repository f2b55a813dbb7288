//! Which temporary or block became which, and what is left of an edit once that is known.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use vx_ir::Stage;

use crate::tokens::{Class, significant};

/// Marks are worked out for each frame, and nobody reads a longer line than this.
const MAX_MARKED_BYTES: usize = 2000;

/// One to one, within one function.
#[derive(Default)]
pub struct Renaming {
    new_by_old: FxHashMap<u64, u64>,
    taken: FxHashSet<u64>,
}

impl Renaming {
    /// Whether `old` can have become `new`. If nothing is known of either, from now on it has.
    pub(super) fn agrees(&mut self, old: &str, new: &str) -> bool {
        let [old, new] = [old, new].map(|name| FxBuildHasher.hash_one(name));
        match self.new_by_old.get(&old) {
            Some(&known) => known == new,
            None => self.taken.insert(new) && self.new_by_old.insert(old, new).is_none(),
        }
    }

    /// The bytes of each line that the other has nothing for.
    pub fn marks(&self, old: (&str, Stage), new: (&str, Stage)) -> [Vec<Range<usize>>; 2] {
        let mut marks = [Vec::new(), Vec::new()];
        if old.0.len().max(new.0.len()) > MAX_MARKED_BYTES {
            return marks;
        }
        let tokens = [old, new].map(|(line, stage)| significant(line, stage).collect::<Vec<_>>());
        let [old, new] = [0, 1].map(|side| {
            let keys = tokens[side].iter().map(|token| {
                let name = FxBuildHasher.hash_one(token.name());
                let now =
                    if side == 0 { self.new_by_old.get(&name) } else { self.taken.get(&name) };
                (token.shape(), now.filter(|_| matches!(token.class, Class::Numbered(_))))
            });
            keys.collect::<Vec<_>>()
        });
        let ops = capture_diff_slices(Algorithm::Myers, &old, &new);
        for op in ops.iter().filter(|op| op.tag() != DiffTag::Equal) {
            for (side, range) in [op.old_range(), op.new_range()].into_iter().enumerate() {
                let run = &tokens[side][range];
                let ends = run.first().zip(run.last());
                marks[side]
                    .extend(ends.map(|(first, last)| first.start..last.start + last.text.len()));
            }
        }
        marks
    }
}
