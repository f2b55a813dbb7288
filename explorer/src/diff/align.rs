//! Lines up two versions of one function, whatever numbers its temporaries and blocks have.
//!
//! Lines are matched by their shapes, which leave those numbers out. Many lines of flat code have
//! one shape, so a first round matches only those that also agree on where they came from and on
//! what their operands are. The matches then say which number became which, and a match that goes
//! against that is a change after all: a jump to another block, or a use of another value.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use vx_ir::{Span, Stage};

use super::{Pair, Renaming};
use crate::Text;
use crate::tokens::{Bag, Class, label, shape, significant};

/// How far ahead a removed line looks for the one that replaced it.
const REACH: usize = 8;

/// Less alike than this, two lines are not one that was edited.
const LEAST_LIKENESS: u32 = 50;

/// What it adds to the likeness of two lines to have come from one place, or takes away not to.
const SAME_ORIGIN: u32 = 30;

struct Line<'a> {
    text: &'a str,
    origin: Option<Span>,
    shape: u64,
    names: Vec<&'a str>,
    /// Whether the first of `names` is defined here.
    defines: bool,
}

impl<'a> Line<'a> {
    fn new(whole: &'a Text, index: usize) -> Line<'a> {
        let (text, stage) = (whole.line(index), whole.stage);
        let mut numbered =
            significant(text, stage).filter(|it| matches!(it.class, Class::Numbered(_)));
        let first = numbered.next();
        let defines = first.is_some_and(|first| {
            let after = &text[first.start + first.text.len()..];
            first.start == 0
                || matches!(text[..first.start].trim(), "let" | "let mut")
                || stage >= Stage::Mlir && after.starts_with(" =")
        });
        let names = first.into_iter().chain(numbered).map(|token| token.name()).collect();
        Line { text, origin: whole.spans(index).next(), shape: shape(text, stage), names, defines }
    }
}

pub fn align(texts: [&Text; 2], ranges: [Range<usize>; 2]) -> (Vec<Pair>, Renaming) {
    let lines = [0, 1].map(|side| {
        ranges[side].clone().map(|index| Line::new(texts[side], index)).collect::<Vec<_>>()
    });
    let ([old, new], stage) = (&lines, texts[1].stage);
    let shapes = lines.each_ref().map(|all| all.iter().map(|it| it.shape).collect::<Vec<_>>());

    let is_flat = stage >= Stage::Cfg && stage == texts[0].stage;
    let sure = match is_flat {
        true => matches(&contexts(old, stage), &contexts(new, stage)),
        false => Vec::new(),
    };
    let mut matched = Vec::new();
    for ([olds, news], next) in gaps(&sure, [old.len(), new.len()]) {
        let found = matches(&shapes[0][olds.clone()], &shapes[1][news.clone()]);
        matched.extend(found.into_iter().map(|[o, n]| [olds.start + o, news.start + n]));
        matched.extend(next);
    }

    let mut renaming = Renaming::default();
    for &[o, n] in matched.iter().filter(|&&[o, n]| old[o].defines && new[n].defines) {
        renaming.agrees(old[o].names[0], new[n].names[0]);
    }
    let mut pairs = Vec::with_capacity(new.len());
    let mut push = |indices: [Option<usize>; 2], is_change| {
        let lines = [0, 1].map(|side| Some((ranges[side].start + indices[side]?) as u32));
        pairs.push(Pair { lines, is_change });
    };
    for (gap, next) in gaps(&matched, [old.len(), new.len()]) {
        let bags = [0, 1].map(|side| {
            let bag = |line: &Line| {
                (Bag::of(line.text, texts[side].stage), line.origin.filter(|_| is_flat))
            };
            lines[side][gap[side].clone()].iter().map(bag).collect::<Vec<_>>()
        });
        for indices in edits(&bags[0], &bags[1]) {
            push([0, 1].map(|side| Some(gap[side].start + indices[side]?)), true);
        }
        if let Some([o, n]) = next {
            let mut names = old[o].names.iter().zip(&new[n].names);
            push([Some(o), Some(n)], !names.all(|(old, new)| renaming.agrees(old, new)));
        }
    }
    (pairs, renaming)
}

/// For each line: its shape, its origin, and the shapes of what it mentions. A block goes by its
/// first line.
fn contexts(lines: &[Line], stage: Stage) -> Vec<u64> {
    let mut meanings = FxHashMap::default();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.defines) {
        let first = lines.get(index + 1).filter(|_| label(line.text, stage).is_some());
        let meaning = first.unwrap_or(line);
        meanings.insert(line.names[0], (meaning.shape, meaning.origin));
    }
    let context = |line: &Line| {
        let own = FxBuildHasher.hash_one((line.shape, line.origin));
        line.names.iter().fold(own, |all, name| FxBuildHasher.hash_one((all, meanings.get(name))))
    };
    lines.iter().map(context).collect()
}

/// The indices of equal keys, in order.
fn matches(old: &[u64], new: &[u64]) -> Vec<[usize; 2]> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let ops = capture_diff_slices(Algorithm::Patience, old, new);
    let equal = ops.iter().filter(|op| op.tag() == DiffTag::Equal);
    equal.flat_map(|op| op.old_range().zip(op.new_range())).map(|(old, new)| [old, new]).collect()
}

/// Each match with the lines before it that have none, and then the lines after the last.
fn gaps(
    matches: &[[usize; 2]],
    lengths: [usize; 2],
) -> impl Iterator<Item = ([Range<usize>; 2], Option<[usize; 2]>)> {
    let mut from = [0, 0];
    matches.iter().copied().map(Some).chain([None]).map(move |next| {
        let to = next.unwrap_or(lengths);
        let gap = [from[0]..to[0], from[1]..to[1]];
        from = to.map(|index| index + 1);
        (gap, next)
    })
}

/// Pairs each removed line with the added one that it is most like, keeping the order of both.
fn edits(old: &[(Bag, Option<Span>)], new: &[(Bag, Option<Span>)]) -> Vec<[Option<usize>; 2]> {
    let likeness = |(bag, origin): (Bag, Option<Span>), to: usize| match origin.zip(new[to].1) {
        Some((one, other)) if one == other => bag.likeness(new[to].0) + SAME_ORIGIN,
        Some(_) => bag.likeness(new[to].0).saturating_sub(SAME_ORIGIN),
        None => bag.likeness(new[to].0),
    };
    let (mut pairs, mut next) = (Vec::new(), 0);
    for (index, &line) in old.iter().enumerate() {
        let is_taken = |to: usize| {
            let rivals = old[index + 1..].iter().take(REACH);
            rivals.map(|&it| likeness(it, to)).any(|it| it > likeness(line, to))
        };
        let near = (next..new.len().min(next + REACH)).rev();
        let alike = near.filter(|&to| likeness(line, to) >= LEAST_LIKENESS && !is_taken(to));
        let best = alike.max_by_key(|&to| likeness(line, to));
        if let Some(best) = best {
            pairs.extend((next..best).map(|added| [None, Some(added)]));
            next = best + 1;
        }
        pairs.push([Some(index), best]);
    }
    pairs.extend((next..new.len()).map(|added| [None, Some(added)]));
    pairs
}
