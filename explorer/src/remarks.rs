//! What one pass said about its decisions, and which lines of a text it said it of.

use rustc_hash::FxHashMap;
use vx_ir::{EntityRef, Span};
use vxc::Remarked;

use crate::Text;
use crate::tokens::label;

pub struct Remarks {
    pub all: Vec<Remarked>,
    /// Indices into `all`.
    by_function: FxHashMap<String, FxHashMap<Span, Vec<usize>>>,
}

impl Remarks {
    pub fn new(all: Vec<Remarked>) -> Remarks {
        let mut by_function = FxHashMap::<String, FxHashMap<_, Vec<_>>>::default();
        for (index, Remarked { function, remark, .. }) in all.iter().enumerate() {
            by_function
                .entry(function.clone())
                .or_default()
                .entry(remark.span)
                .or_default()
                .push(index);
        }
        Remarks { all, by_function }
    }

    /// Whether there are any about a function in `text`.
    pub fn concern(&self, text: &Text) -> bool {
        text.parts().any(|(part, _)| self.by_function.contains_key(part.name()))
    }

    /// The indices of those about the functions in `text`, in order.
    pub fn within(&self, text: &Text) -> Vec<usize> {
        let functions = text.parts().filter_map(|(part, _)| self.by_function.get(part.name()));
        let mut indices: Vec<usize> =
            functions.flat_map(|it| it.values().flatten()).copied().collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// The indices of those about a line, in order.
    pub fn at(&self, text: &Text, line: usize) -> Vec<usize> {
        let Some(by_span) = self.by_function.get(text.part_at(line).0.name()) else {
            return Vec::new();
        };
        let found = text.spans(line).filter_map(|span| by_span.get(&span)).flatten();
        let is_here = |&index: &usize| {
            self.all[index].remark.statement.is_none_or(|(block, statement)| {
                statement_at(text, line) == Some((&*format!("bb{}", block.index()), statement))
            })
        };
        let mut indices: Vec<usize> = found.copied().filter(is_here).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }
}

/// The label of the block that a line of Cfg is in, and how many statements come before it there.
fn statement_at(text: &Text, line: usize) -> Option<(&str, usize)> {
    let mut above = (text.part_at(line).1.start..line).rev();
    let (start, name) = above.find_map(|at| Some((at, label(text.line(at), text.stage)?)))?;
    Some((name, (start + 1..line).filter(|&at| text.spans(at).next().is_some()).count()))
}
