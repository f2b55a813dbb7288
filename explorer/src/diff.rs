//! What a pass changed, line by line.

use std::sync::Arc;

use similar::{Algorithm, DiffTag};
use vx_ir::Stage;

use crate::Text;

/// The whole program after a pass, with the lines that the pass removed put back among the rest.
pub struct Diff {
    pub before: Arc<Text>,
    pub after: Arc<Text>,
    pub lines: Vec<DiffLine>,
    /// The index in `lines` at which each run of changed lines starts.
    pub changes: Vec<usize>,
    pub removed: usize,
    pub added: usize,
}

/// The index is into `before` for a removed line, and otherwise into `after`.
#[derive(Clone, Copy)]
pub enum DiffLine {
    Kept(usize),
    Removed(usize),
    Added(usize),
}

impl Diff {
    pub fn new(before: Arc<Text>, after: Arc<Text>) -> Diff {
        // A pass that wraps a block in a `loop` indents every line of it, and changes none.
        let old: Vec<_> = before.lines().map(str::trim_start).collect();
        let new: Vec<_> = after.lines().map(str::trim_start).collect();
        let (lines, changes) = (Vec::with_capacity(new.len()), Vec::new());
        let (before, after) = (before.clone(), after.clone());
        let mut diff = Diff { before, after, lines, changes, removed: 0, added: 0 };
        let old = if diff.is_all_new() { &[] } else { &old[..] };
        for op in similar::capture_diff_slices(Algorithm::Patience, old, &new) {
            if op.tag() == DiffTag::Equal {
                diff.lines.extend(op.new_range().map(DiffLine::Kept));
                continue;
            }
            if matches!(diff.lines.last(), None | Some(DiffLine::Kept(_))) {
                diff.changes.push(diff.lines.len());
            }
            diff.lines.extend(op.old_range().map(DiffLine::Removed));
            diff.lines.extend(op.new_range().map(DiffLine::Added));
            diff.removed += op.old_range().len();
            diff.added += op.new_range().len();
        }
        diff
    }

    /// The back end's notations share only braces and blank lines with what comes before them, and
    /// lining those up would shuffle two unrelated texts together. The old one is left out.
    pub fn is_all_new(&self) -> bool {
        self.after.stage != self.before.stage && self.after.stage >= Stage::Mlir
    }
}
