//! A printed program that knows where each of its lines came from, and the query that follows a
//! line from one such text to another.
//!
//! Lines of a listing count from 0. Two lines are related if they stand for the same source text,
//! so following needs no record of what the passes in between did, and goes both ways.

use std::ops::Range;

use smallvec::SmallVec;

use crate::decls::{Decls, FnId, Owner};
use crate::source::FileId;
use crate::{Origin, Sources, Span};

/// Some source text that a line stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Spot {
    pub span: Span,
    /// Whether `span` is that of one node. If not, this is whatever starts inside it: a whole line
    /// of source, say, or two instructions that LLVM has merged.
    pub is_node: bool,
}

impl Spot {
    pub fn node(span: Span) -> Spot {
        Spot { span, is_node: true }
    }

    /// All that starts in a line of source, which counts from 1.
    pub fn line(sources: &Sources, file: FileId, line: u32) -> Spot {
        let Range { start, end } = sources[file].line_range(line);
        Spot { span: Span { file, start: start as u32, end: end as u32 }, is_node: false }
    }

    fn meets(self, other: Spot) -> bool {
        let holds = |wide: Spot, it: Spot| {
            !wide.is_node && (wide.span.start..wide.span.end).contains(&it.span.start)
        };
        self == other
            || self.span.file == other.span.file && (holds(self, other) || holds(other, self))
    }
}

/// Where a node was written, and then each call that LLVM inlined it at, from the innermost out.
pub type Trail = SmallVec<[Spot; 1]>;

/// Inlining only adds to the end of a trail, and the call that it replaces is the part that it
/// adds. So two trails are of the same code if one is a part of the other.
fn are_related(one: &[Spot], other: &[Spot]) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    long.windows(short.len()).any(|part| part.iter().zip(short).all(|(a, b)| a.meets(*b)))
}

/// A function in a listing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Function {
    /// As `--dump-fn` takes it: `area`, `Pair<u8>::flip`, `main::lambda#0`.
    pub name: String,
    /// The name of the function in the source that this is, or is a lambda or an instance of. It is
    /// the same at every stage. `None` in a dump of MLIR or LLVM that was resumed.
    pub written_at: Option<Span>,
    pub is_library: bool,
    /// In the back end, these include the data and `mlir!` blocks that are printed after it.
    pub lines: Range<usize>,
}

impl Function {
    /// It has no lines yet.
    pub fn of(decls: &Decls, id: FnId) -> Function {
        let parent = |&id: &FnId| match decls.functions[id].owner {
            Owner::Function(parent) => Some(parent),
            Owner::Instance(of) => Some(of.function),
            _ => None,
        };
        let written = std::iter::successors(Some(id), parent).last().unwrap_or(id);
        Function {
            name: decls.show(id).to_string(),
            written_at: Some(decls.functions[written].span),
            is_library: decls.is_library(decls.functions[id].module),
            lines: 0..0,
        }
    }
}

/// The text of a dump, and where its lines came from.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Listing {
    text: String,
    /// How many line breaks the text has.
    breaks: usize,
    /// Each with its line, in the order of those. No trail is empty.
    trails: Vec<(u32, Trail)>,
    /// In the order of their lines.
    functions: Vec<Function>,
}

impl From<String> for Listing {
    /// A text that came from nowhere.
    fn from(text: String) -> Listing {
        Listing { breaks: count_breaks(&text), text, ..Listing::default() }
    }
}

fn count_breaks(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

impl Listing {
    /// A text, and the byte at which each node in it starts, in order.
    pub fn new(text: String, nodes: impl IntoIterator<Item = (usize, Origin)>) -> Listing {
        let (mut listing, mut line, mut counted) = (Listing::from(text), 0, 0);
        for (at, origin) in nodes {
            line += count_breaks(&listing.text[std::mem::replace(&mut counted, at)..at]);
            listing.add_trail(line, [Spot::node(origin.span)].into());
        }
        listing
    }

    /// A file of source, in which each line stands for itself.
    pub fn of_source(sources: &Sources, file: FileId) -> Listing {
        let mut listing = Listing::from(sources[file].text.clone());
        for line in 0..listing.line_count() {
            listing.add_trail(line, [Spot::line(sources, file, line as u32 + 1)].into());
        }
        listing
    }

    /// Adds a line, which has no line break yet.
    pub fn push_line(&mut self, text: &str, trails: impl IntoIterator<Item = Trail>) {
        trails.into_iter().for_each(|trail| self.add_trail(self.breaks, trail));
        self.text.extend([text, "\n"]);
        self.breaks += 1;
    }

    fn add_trail(&mut self, line: usize, trail: Trail) {
        let entry = (line as u32, trail);
        if !entry.1.is_empty() && self.trails.last() != Some(&entry) {
            self.trails.push(entry);
        }
    }

    /// Adds the lines of `other`.
    pub fn append(&mut self, other: Listing) {
        let by = self.breaks;
        self.text.push_str(&other.text);
        self.breaks += other.breaks;
        self.trails.extend(other.trails.into_iter().map(|(line, it)| (line + by as u32, it)));
        let moved = |it: Function| Function { lines: it.lines.start + by..it.lines.end + by, ..it };
        self.functions.extend(other.functions.into_iter().map(moved));
    }

    /// Adds the lines of `other`, with an empty one between unless either text is empty.
    pub fn append_apart(&mut self, other: Listing) {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.push_line("", []);
        }
        self.append(other);
    }

    /// Says that these lines, which follow those of all earlier functions, are one.
    pub fn add_function(&mut self, function: Function, lines: Range<usize>) {
        self.functions.push(Function { lines, ..function });
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line_count(&self) -> usize {
        self.breaks + usize::from(!self.text.is_empty() && !self.text.ends_with('\n'))
    }

    /// The trail of each node that starts in a line. A label or a closing brace has none.
    pub fn trails(&self, line: usize) -> impl Iterator<Item = &Trail> {
        let first = self.trails.partition_point(|it| (it.0 as usize) < line);
        self.trails[first..].iter().take_while(move |it| it.0 as usize == line).map(|it| &it.1)
    }

    /// The source text that a line came from, and the calls that it was inlined at.
    pub fn spans(&self, line: usize) -> impl Iterator<Item = Span> {
        self.trails(line).flatten().map(|spot| spot.span)
    }

    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function that a line is in.
    pub fn function_at(&self, line: usize) -> Option<&Function> {
        let next = self.functions.partition_point(|it| it.lines.end <= line);
        self.functions.get(next).filter(|it| it.lines.contains(&line))
    }

    /// The same with only the functions that are `wanted`.
    pub fn only(&self, wanted: impl Fn(&Function) -> bool) -> Listing {
        let (lines, mut kept) = (self.text.lines().collect::<Vec<_>>(), Listing::default());
        for function in self.functions.iter().filter(|it| wanted(it)) {
            let mut part = Listing::default();
            for line in function.lines.clone() {
                part.push_line(lines[line], self.trails(line).cloned());
            }
            part.add_function(function.clone(), 0..function.lines.len());
            kept.append_apart(part);
        }
        kept
    }

    /// What a line stands for, to be followed in any listing of the same compilation.
    pub fn select(&self, line: usize) -> Selection {
        Selection(self.trails(line).cloned().collect())
    }

    /// The lines that came from the selection or became it, in order.
    pub fn follow(&self, selection: &Selection) -> Vec<usize> {
        let is_selected = |trail: &Trail| selection.0.iter().any(|it| are_related(it, trail));
        let found = self.trails.iter().filter(|it| is_selected(&it.1));
        let mut lines: Vec<_> = found.map(|it| it.0 as usize).collect();
        lines.dedup();
        lines
    }
}

/// What is being followed.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Selection(Vec<Trail>);

impl Selection {
    /// All that starts in a line of source, which counts from 1.
    pub fn source_line(sources: &Sources, file: FileId, line: u32) -> Selection {
        Selection(vec![[Spot::line(sources, file, line)].into()])
    }

    /// The whole lines of source that this is in. It finds a place in a listing in which nothing
    /// stands for just the selected nodes.
    pub fn widened(&self, sources: &Sources) -> Selection {
        let widen = |&Spot { span, .. }: &Spot| {
            Spot::line(sources, span.file, sources[span.file].line_of(span.start))
        };
        Selection(self.0.iter().map(|trail| trail.iter().map(widen).collect()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn trails(&self) -> &[Trail] {
        &self.0
    }
}
