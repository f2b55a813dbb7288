//! The reader's place in the program, as something that can be found again in another text.

use std::ops::Range;
use std::sync::Arc;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use vx_ir::listing::{Selection, Spot};
use vx_ir::{Sources, Span, Stage};

use crate::tokens::Bag;
use crate::{Text, Trace};

/// How many lines below its own an anchor falls back on, when a pass has removed that.
const FALLBACKS: usize = 6;

/// It moves only when the reader does, so stepping away and back ends where it began.
#[derive(Default)]
pub struct Anchor {
    /// The line that it was set at.
    line: Option<(Arc<Text>, usize)>,
    /// What to look for, the best first.
    selections: Vec<Selection>,
    /// Where it is in the source.
    pub span: Option<Span>,
    /// How far down the pane it is.
    pub height: usize,
}

impl Anchor {
    pub fn at(trace: &Trace, text: &Arc<Text>, line: usize, height: usize) -> Anchor {
        let is_known = |&at: &usize| text.spans(at).all(|span| trace.knows(span));
        let below = (line..text.line_count()).take(FALLBACKS).filter(is_known);
        let exact = below.clone().map(|at| text.select(at)).filter(|it| !it.is_empty());
        let selections = exact.flat_map(|it| [it.clone(), it.widened(&trace.sources)]).collect();
        let span = below.filter_map(|at| trace.own_first(text.spans(at))).next();
        Anchor { line: Some((text.clone(), line)), selections, span, height }
    }

    /// At the line of source in which `span` starts.
    pub fn in_source(sources: &Sources, span: Span, height: usize) -> Anchor {
        let first = sources[span.file].line_of(span.start);
        let lines = (first..).take(FALLBACKS);
        let selections =
            lines.map(|line| Selection::source_line(sources, span.file, line)).collect();
        Anchor { line: None, selections, span: Some(span), height }
    }

    /// Whether it has been put anywhere.
    pub fn is_set(&self) -> bool {
        self.line.is_some() || self.span.is_some()
    }

    /// The same place after a reload.
    pub fn carry_over(&mut self, old: &Sources, new: &Sources) {
        if are_the_same(old, new) {
            return;
        }
        let line = self.line.take();
        *self = match self.span.and_then(|span| carry_over(span, old, new)) {
            Some(span) => Anchor { line, ..Anchor::in_source(new, span, self.height) },
            None => Anchor { line, height: self.height, ..Anchor::default() },
        };
    }

    /// The line of `text` that is nearest to being the same place.
    pub fn find(&self, text: &Text) -> usize {
        self.in_same_part(text)
            .or_else(|| self.by_origin(text))
            .or_else(|| self.by_spelling(text))
            .unwrap_or(0)
    }

    fn in_same_part(&self, text: &Text) -> Option<usize> {
        let (old, line) = self.line.as_ref()?;
        if old.identity == text.identity {
            return Some(*line);
        }
        let (part, lines) = old.part_at(*line);
        let mut same = text.parts().filter(|it| it.0.identity == part.identity);
        same.next().filter(|_| same.next().is_none()).map(|it| it.1.start + line - lines.start)
    }

    /// Of the lines that came from the same place, one in the same function that reads most alike.
    fn by_origin(&self, text: &Text) -> Option<usize> {
        let lines = self.selections.iter().map(|it| text.follow(it)).find(|it| !it.is_empty())?;
        let Some((old, at)) = &self.line else { return lines.first().copied() };
        let (name, bag) = (old.part_at(*at).0.name(), Bag::of(old.line(*at), old.stage));
        // The back end's notations share words with others only by chance.
        let is_comparable = old.stage == text.stage || old.stage.max(text.stage) < Stage::Mlir;
        lines.into_iter().rev().max_by_key(|&line| {
            let likeness =
                is_comparable.then(|| bag.likeness(Bag::of(text.line(line), text.stage)));
            (text.part_at(line).0.name() == name, likeness)
        })
    }

    /// The only line that reads the same, or else the top of the same function, or the same share
    /// of the way down.
    fn by_spelling(&self, text: &Text) -> Option<usize> {
        let (old, at) = self.line.as_ref()?;
        let wanted = old.line(*at).trim_start();
        let mut same = text.lines().enumerate().filter(|it| it.1.trim_start() == wanted);
        let only = same.next().filter(|_| same.next().is_none()).map(|it| it.0);
        let written_at = old.part_at(*at).0.function.as_ref().map(|it| it.written_at);
        let is_same = |it: Option<_>| it.is_some() && it == written_at;
        let function = || {
            let mut parts = text.parts();
            parts
                .find(|it| is_same(it.0.function.as_ref().map(|it| it.written_at)))
                .map(|it| it.1.start)
        };
        only.or_else(function).or(Some(at * text.line_count() / old.line_count()))
    }
}

/// Whether the spans of `old` mean the same in `new`.
pub fn are_the_same(old: &Sources, new: &Sources) -> bool {
    old.files()
        .zip(new.files())
        .all(|((_, old), (_, new))| old.path == new.path && old.text == new.text)
}

/// The whole line of `new` that the line in which `span` starts has become.
pub fn carry_over(span: Span, old: &Sources, new: &Sources) -> Option<Span> {
    let (_, before) = old.files().find(|it| it.0 == span.file)?;
    let (file, after) = new.files().find(|it| it.1.path == before.path)?;
    let [old_lines, new_lines] = [before, after].map(|it| it.text.lines().collect::<Vec<_>>());
    let line = before.line_of(span.start) as usize - 1;
    let ops = capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines);
    let op = ops.iter().find(|op| op.old_range().contains(&line))?;
    let Range { start, end } = op.new_range();
    let bag = |text| Bag::of(text, Stage::Source);
    let now = match op.tag() {
        DiffTag::Equal => start + line - op.old_range().start,
        _ => (start..end)
            .rev()
            .max_by_key(|&it| bag(old_lines[line]).likeness(bag(new_lines[it])))
            .unwrap_or(start),
    };
    Some(Spot::line(new, file, now.min(new_lines.len().saturating_sub(1)) as u32 + 1).span)
}
