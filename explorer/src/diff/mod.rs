//! What changed between two texts, line by line and inside the lines.
//!
//! Spacing is no change, and neither is a temporary or a block that only got another number.

mod align;
mod renaming;

use std::ops::Range;
use std::sync::Arc;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use vx_ir::Stage;

pub use self::renaming::Renaming;
use crate::Text;

/// The whole of both texts, lined up.
pub struct Diff {
    pub before: Arc<Text>,
    pub after: Arc<Text>,
    /// In one column: a line that was edited is followed by what it became.
    pub lines: Vec<DiffLine>,
    /// The index in `lines` at which each run of changed lines starts.
    pub changes: Vec<usize>,
    /// In two columns.
    pub pairs: Vec<Pair>,
    /// The index in `pairs` at which each run of changed lines starts.
    pub paired_changes: Vec<usize>,
    pub removed: usize,
    pub added: usize,
    /// For each line of `before` and of `after`, its index in `pairs`.
    pair_indices: [Vec<u32>; 2],
    /// Each holds from its index in `pairs` up to the next one's.
    renamings: Vec<(usize, Renaming)>,
}

/// The index is into `before` for a removed line, and otherwise into `after`.
#[derive(Clone, Copy)]
pub enum DiffLine {
    Kept(usize),
    Removed(usize),
    Added(usize),
}

/// A line of `before` and what it became in `after`. A change may lack either.
#[derive(Clone, Copy)]
pub struct Pair {
    pub lines: [Option<u32>; 2],
    pub is_change: bool,
}

/// Which of a diff's texts. It indexes the arrays that have something for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl Diff {
    pub fn new(before: Arc<Text>, after: Arc<Text>) -> Diff {
        let (lines, changes, pairs, paired_changes, pair_indices, renamings) = Default::default();
        let mut diff = Diff {
            before,
            after,
            lines,
            changes,
            pairs,
            paired_changes,
            removed: 0,
            added: 0,
            pair_indices,
            renamings,
        };
        if diff.is_all_new() {
            let added = |line| Pair { lines: [None, Some(line)], is_change: true };
            diff.pairs.extend((0..diff.after.line_count() as u32).map(added));
        } else {
            diff.pair_parts();
        }
        diff.index();
        diff
    }

    /// The back end's notations share only braces and blank lines with any other, and lining those
    /// up would shuffle two unrelated texts together. The old one is left out.
    pub fn is_all_new(&self) -> bool {
        let stages = [self.before.stage, self.after.stage];
        stages[0] != stages[1] && stages.iter().any(|&stage| stage >= Stage::Mlir)
    }

    pub fn text(&self, side: Side) -> &Arc<Text> {
        [&self.before, &self.after][side as usize]
    }

    /// The index in `pairs` of a line.
    pub fn pair_of(&self, side: Side, line: usize) -> usize {
        self.pair_indices[side as usize][line] as usize
    }

    /// The bytes of a line that differ from the line that it is paired with, if there is one.
    pub fn marks(&self, side: Side, line: usize) -> Vec<Range<usize>> {
        let index = self.pair_of(side, line);
        let Pair { lines: [Some(old), Some(new)], is_change: true } = self.pairs[index] else {
            return Vec::new();
        };
        let (_, renaming) = &self.renamings[self.renamings.partition_point(|it| it.0 <= index) - 1];
        let old = (self.before.line(old as usize), self.before.stage);
        let new = (self.after.line(new as usize), self.after.stage);
        std::mem::take(&mut renaming.marks(old, new)[side as usize])
    }

    /// Lines the functions up by name, and then the lines of each.
    fn pair_parts(&mut self) {
        let texts = [self.before.clone(), self.after.clone()];
        let [old, new] = texts.each_ref().map(|text| text.parts().collect::<Vec<_>>());
        let [old_names, new_names] =
            [&old, &new].map(|parts| parts.iter().map(|it| it.0.name()).collect::<Vec<_>>());
        for op in capture_diff_slices(Algorithm::Patience, &old_names, &new_names) {
            let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
            if op.tag() != DiffTag::Equal {
                self.pair_lines([old, new].map(|parts| match (parts.first(), parts.last()) {
                    (Some(first), Some(last)) => first.1.start..last.1.end,
                    _ => 0..0,
                }));
                continue;
            }
            for ((old, old_lines), (new, new_lines)) in old.iter().cloned().zip(new.iter().cloned())
            {
                if old.spelling != new.spelling {
                    self.pair_lines([old_lines, new_lines]);
                    continue;
                }
                self.pairs.extend(old_lines.zip(new_lines).map(|(old, new)| Pair {
                    lines: [Some(old as u32), Some(new as u32)],
                    is_change: false,
                }));
            }
        }
    }

    fn pair_lines(&mut self, ranges: [Range<usize>; 2]) {
        let (pairs, renaming) = align::align([&self.before, &self.after], ranges);
        self.renamings.push((self.pairs.len(), renaming));
        self.pairs.extend(pairs);
    }

    /// Works everything else out from `pairs`.
    fn index(&mut self) {
        for (index, pair) in self.pairs.iter().enumerate() {
            let [old, new] = pair.lines.map(|line| line.map(|it| it as usize));
            if !pair.is_change {
                self.lines.extend(new.map(DiffLine::Kept));
                continue;
            }
            if index == 0 || !self.pairs[index - 1].is_change {
                self.changes.push(self.lines.len());
                self.paired_changes.push(index);
            }
            self.removed += usize::from(old.is_some());
            self.added += usize::from(new.is_some());
            self.lines
                .extend(old.map(DiffLine::Removed).into_iter().chain(new.map(DiffLine::Added)));
        }
        self.pair_indices = [0, 1].map(|side| {
            let indices = (0..).zip(&self.pairs).filter(|(_, pair)| pair.lines[side].is_some());
            indices.map(|(index, _)| index).collect()
        });
    }
}
