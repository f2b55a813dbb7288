//! A dump, as lines that are safe to put on a screen and that know where they came from.
//!
//! A text is cut into *parts*: a function, a declaration or an empty line. Most passes leave most
//! functions alone, so the texts of one compilation share their parts. That keeps every pass of a
//! large program in memory, and lets a diff skip what is the same.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vx_ir::listing::{Function, Listing, Selection, Spot};
use vx_ir::source::FileId;
use vx_ir::{Span, Stage};

use crate::cells::with_tab_stops;

/// The program at one stage. It holds no tab or control character.
pub struct Text {
    pub stage: Stage,
    /// Equal for two texts that read the same.
    pub spelling: u64,
    /// Equal for two texts that also came from the same places.
    pub identity: u64,
    parts: Vec<Arc<Part>>,
    /// The line at which each part starts, and then the number of lines.
    starts: Vec<u32>,
}

pub struct Part {
    pub function: Option<Function>,
    pub spelling: u64,
    pub identity: u64,
    listing: Listing,
    /// Where each line starts in the listing's text, and then where that ends.
    bounds: Box<[u32]>,
    /// The zones that its lines came from, in order.
    zones: Box<[Zone]>,
}

/// A kilobyte of a source file. Following looks only into the parts that have one of the selection's.
type Zone = (FileId, u32);

fn zones_of(&Spot { span, is_node }: &Spot) -> impl Iterator<Item = Zone> + use<> {
    let end = if is_node { span.start } else { span.end };
    (span.start >> 10..=end >> 10).map(move |zone| (span.file, zone))
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The parts of all the texts that were made so far.
#[derive(Default)]
pub struct Shelf(FxHashMap<u64, Arc<Part>>);

impl Shelf {
    pub fn text(&mut self, stage: Stage, listing: &Listing) -> Text {
        let lines: Vec<&str> = listing.text().lines().collect();
        let mut functions = listing.functions().iter().filter(|it| !it.lines.is_empty()).peekable();
        let (mut parts, mut start) = (Vec::new(), 0);
        while start < lines.len() {
            let function = functions.next_if(|it| it.lines.start <= start);
            let limit = functions.peek().map_or(lines.len(), |next| next.lines.start);
            let end = match function {
                Some(function) => function.lines.end,
                None => (start..limit).find(|&at| lines[at].is_empty()).unwrap_or(limit),
            };
            let range = start..end.clamp(start + 1, lines.len());
            start = range.end;
            parts.push(self.part(stage, listing, &lines, range, function));
        }
        Text::of_parts(stage, parts)
    }

    fn part(
        &mut self,
        stage: Stage,
        whole: &Listing,
        lines: &[&str],
        range: Range<usize>,
        function: Option<&Function>,
    ) -> Arc<Part> {
        let spelling = hash_of(&lines[range.clone()]);
        let mut hasher = DefaultHasher::new();
        (spelling, function.map(|it| (&it.name, it.written_at))).hash(&mut hasher);
        for (offset, line) in range.clone().enumerate() {
            whole.trails(line).for_each(|trail| (offset, trail).hash(&mut hasher));
        }
        let identity = hasher.finish();
        let make = || {
            // A mnemonic has to fit between two stops for the operands to line up.
            let tab_width = if stage == Stage::Assembly { 8 } else { 4 };
            let (mut listing, mut bounds, mut zones) = (Listing::default(), vec![0], Vec::new());
            for line in range {
                listing.push_line(
                    &with_tab_stops(lines[line], tab_width),
                    whole.trails(line).cloned(),
                );
                bounds.push(listing.text().len() as u32);
                zones.extend(whole.trails(line).flatten().flat_map(zones_of));
            }
            zones.sort_unstable();
            zones.dedup();
            // A clone has no room to spare.
            let (listing, bounds, zones) = (listing.clone(), bounds.into(), zones[..].into());
            let function = function.cloned();
            Arc::new(Part { function, spelling, identity, listing, bounds, zones })
        };
        self.0.entry(identity).or_insert_with(make).clone()
    }
}

impl Text {
    /// A text that came from nowhere.
    pub fn new(stage: Stage, dump: &str) -> Text {
        Text::listed(stage, &dump.to_owned().into())
    }

    /// A text that shares nothing. For several, use one [`Shelf`].
    pub fn listed(stage: Stage, listing: &Listing) -> Text {
        Shelf::default().text(stage, listing)
    }

    fn of_parts(stage: Stage, parts: Vec<Arc<Part>>) -> Text {
        let mut starts = vec![0];
        let [mut spelling, mut identity] = [DefaultHasher::new(), DefaultHasher::new()];
        for part in &parts {
            starts.push(starts[starts.len() - 1] + part.line_count() as u32);
            spelling.write_u64(part.spelling);
            identity.write_u64(part.identity);
        }
        let (spelling, identity) = (spelling.finish(), hash_of((stage, identity.finish())));
        Text { stage, spelling, identity, parts, starts }
    }

    /// The same with only the functions that are `wanted`.
    pub fn only(&self, wanted: impl Fn(&Function) -> bool) -> Text {
        let gap = &Text::new(self.stage, "\n").parts[0];
        let kept = self.parts.iter().filter(|part| part.function.as_ref().is_some_and(&wanted));
        Text::of_parts(self.stage, kept.flat_map(|part| [gap, part]).skip(1).cloned().collect())
    }

    pub fn line_count(&self) -> usize {
        self.starts[self.parts.len()] as usize
    }

    /// Each part, with its lines.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (&Part, Range<usize>)> {
        (0..self.parts.len()).map(|index| self.part(index))
    }

    fn part(&self, index: usize) -> (&Part, Range<usize>) {
        (&self.parts[index], self.starts[index] as usize..self.starts[index + 1] as usize)
    }

    /// The part that a line is in, with its lines.
    pub fn part_at(&self, line: usize) -> (&Part, Range<usize>) {
        self.part(self.starts.partition_point(|&start| start as usize <= line) - 1)
    }

    pub fn line(&self, line: usize) -> &str {
        let (part, lines) = self.part_at(line);
        part.line(line - lines.start)
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| part.lines())
    }

    /// The source text that a line came from, and the calls that it was inlined at.
    pub fn spans(&self, line: usize) -> impl Iterator<Item = Span> {
        let (part, lines) = self.part_at(line);
        part.listing.spans(line - lines.start)
    }

    /// What a line stands for, to be followed in any text of the same program.
    pub fn select(&self, line: usize) -> Selection {
        let (part, lines) = self.part_at(line);
        part.listing.select(line - lines.start)
    }

    /// The lines that came from the selection or became it, in order.
    pub fn follow(&self, selection: &Selection) -> Vec<usize> {
        let mut zones: Vec<_> = selection.trails().iter().flatten().flat_map(zones_of).collect();
        zones.dedup();
        let is_near = |part: &Part| zones.iter().any(|it| part.zones.binary_search(it).is_ok());
        let near = self.parts().filter(|(part, _)| is_near(part));
        near.flat_map(|(part, lines)| {
            part.listing.follow(selection).into_iter().map(move |line| lines.start + line)
        })
        .collect()
    }
}

impl Part {
    fn line_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn line(&self, line: usize) -> &str {
        &self.listing.text()[self.bounds[line] as usize..self.bounds[line + 1] as usize - 1]
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (0..self.line_count()).map(|line| self.line(line))
    }

    /// What it is known by while its text changes: a function's name, or how anything else starts.
    pub fn name(&self) -> &str {
        let opening = || self.line(0).split(['{', '(', '=']).next().unwrap_or_default();
        self.function.as_ref().map_or_else(opening, |function| &function.name)
    }
}
