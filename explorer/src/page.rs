//! What the main pane can hold. Everything is rows, so it all scrolls and is searched alike.

use std::ops::Range;
use std::sync::Arc;

use vx_ir::{Span, Stage};

use crate::diff::{DiffLine, Side};
use crate::{Diff, Text};

pub enum Page {
    /// With the diff that says which of its lines are new, once there is one.
    Code(Arc<Text>, Option<Arc<Diff>>),
    Unified(Arc<Diff>),
    SideBySide(Arc<Diff>),
    Sheet(Sheet),
}

/// Rows that were written out for the width of the pane.
#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<SheetRow>,
    /// The rows at which its entries start.
    pub stops: Vec<usize>,
    /// The text that its [`Link::Line`]s are into.
    pub text: Option<Arc<Text>>,
    /// Whether the reader picks rows, or only scrolls.
    pub has_cursor: bool,
}

pub struct SheetRow {
    pub kind: Kind,
    pub text: String,
    pub accents: Accents,
    pub link: Option<Link>,
}

/// Bytes of a row that are drawn otherwise than the rest.
pub type Accents = Vec<(Range<usize>, Kind)>;

/// What a row of a sheet leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Line(usize),
    /// A step, and a line of its text.
    Step(usize, Option<usize>),
    Source(Span),
    Remark(usize),
    Row(usize),
}

pub struct Row<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The line that it shows.
    pub line: Option<(&'a Arc<Text>, usize)>,
    pub sign: Option<Side>,
}

/// How some text is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code(Stage),
    /// A line that only this side has.
    Changed(Side),
    /// The part of such a line that differs.
    Marked(Side),
    Plain,
    Strong,
    Quiet,
    Heading,
    Quoted,
    Error,
    Warning,
    Success,
    /// What the selected line came from.
    Origin,
    /// An edge that closes a loop.
    Loop,
}

impl Page {
    pub fn row_count(&self) -> usize {
        match self {
            Page::Code(text, _) => text.line_count(),
            Page::Unified(diff) => diff.lines.len(),
            Page::SideBySide(diff) => diff.pairs.len(),
            Page::Sheet(sheet) => sheet.rows.len(),
        }
    }

    /// Its columns.
    pub fn sides(&self) -> &'static [Side] {
        match self {
            Page::SideBySide(_) => &[Side::Before, Side::After],
            _ => &[Side::After],
        }
    }

    /// Past the end, which is where the cursor of an empty page is, it is blank.
    pub fn row(&self, index: usize, column: Side) -> Row<'_> {
        let (code, blank) =
            (Page::code, Row { kind: Kind::Plain, text: "", line: None, sign: None });
        match self {
            _ if index >= self.row_count() => blank,
            Page::Code(text, diff) => {
                let is_new = |diff: &Arc<Diff>| {
                    !diff.is_all_new() && diff.pairs[diff.pair_of(Side::After, index)].is_change
                };
                code(text, index, diff.as_ref().is_some_and(is_new).then_some(Side::After))
            }
            Page::Unified(diff) => match diff.lines[index] {
                DiffLine::Kept(line) => code(&diff.after, line, None),
                DiffLine::Added(line) => Page::change(diff, Side::After, line),
                DiffLine::Removed(line) => Page::change(diff, Side::Before, line),
            },
            Page::SideBySide(diff) => match diff.pairs[index].lines[column as usize] {
                None => blank,
                Some(line) if diff.pairs[index].is_change => {
                    Page::change(diff, column, line as usize)
                }
                Some(line) => code(diff.text(column), line as usize, None),
            },
            Page::Sheet(Sheet { rows, text: whole, .. }) => {
                let SheetRow { kind, text, link, .. } = &rows[index];
                let line = if let Some(Link::Line(line)) = *link { Some(line) } else { None };
                Row { kind: *kind, text, line: whole.as_ref().zip(line), sign: None }
            }
        }
    }

    fn code(text: &Arc<Text>, line: usize, sign: Option<Side>) -> Row<'_> {
        Row { kind: Kind::Code(text.stage), text: text.line(line), line: Some((text, line)), sign }
    }

    fn change(diff: &Diff, side: Side, line: usize) -> Row<'_> {
        let row = Page::code(diff.text(side), line, Some(side));
        if diff.is_all_new() { row } else { Row { kind: Kind::Changed(side), ..row } }
    }

    /// Each column's part of a row.
    pub fn columns(&self, index: usize) -> impl DoubleEndedIterator<Item = Row<'_>> {
        self.sides().iter().map(move |&side| self.row(index, side))
    }

    /// This is apart from the row, since for a diff it takes some work.
    pub fn accents(&self, index: usize, row: &Row) -> Accents {
        match (self, row.kind, row.line) {
            (Page::Sheet(sheet), ..) => sheet.rows[index].accents.clone(),
            (
                Page::Unified(diff) | Page::SideBySide(diff),
                Kind::Changed(side),
                Some((_, line)),
            ) => diff.marks(side, line).into_iter().map(|it| (it, Kind::Marked(side))).collect(),
            _ => Vec::new(),
        }
    }

    /// The line that a row shows: of two, the newer.
    pub fn line_at(&self, index: usize) -> Option<(&Arc<Text>, usize)> {
        self.columns(index).rev().find_map(|row| row.line)
    }

    pub fn link_at(&self, index: usize) -> Option<Link> {
        if let Page::Sheet(sheet) = self { sheet.rows.get(index)?.link } else { None }
    }

    /// The text that it shows: of two, the newer.
    pub fn text(&self) -> Option<&Arc<Text>> {
        match self {
            Page::Code(text, _) => Some(text),
            Page::Unified(diff) | Page::SideBySide(diff) => Some(&diff.after),
            Page::Sheet(sheet) => sheet.text.as_ref(),
        }
    }

    pub fn diff(&self) -> Option<&Diff> {
        match self {
            Page::Code(_, diff) => diff.as_deref(),
            Page::Unified(diff) | Page::SideBySide(diff) => Some(diff),
            Page::Sheet(_) => None,
        }
    }

    /// The row that shows a line of [`Page::text`].
    pub fn row_of(&self, line: usize) -> usize {
        let row = match self {
            Page::Code(..) => Some(line),
            Page::Unified(diff) => diff.lines.iter().position(
                |&it| matches!(it, DiffLine::Kept(at) | DiffLine::Added(at) if at == line),
            ),
            Page::SideBySide(diff) => {
                (line < diff.after.line_count()).then(|| diff.pair_of(Side::After, line))
            }
            Page::Sheet(sheet) => {
                sheet.rows.iter().position(|it| it.link == Some(Link::Line(line)))
            }
        };
        row.unwrap_or(0)
    }

    /// The rows at which changes or entries start.
    pub fn stops(&self) -> &[usize] {
        match self {
            Page::Code(..) => &[],
            Page::Unified(diff) => &diff.changes,
            Page::SideBySide(diff) => &diff.paired_changes,
            Page::Sheet(sheet) => &sheet.stops,
        }
    }

    pub fn has_cursor(&self) -> bool {
        !matches!(self, Page::Sheet(Sheet { has_cursor: false, .. }))
    }

    /// How many digits its line numbers have, or 0 if it shows none.
    pub fn digits(&self) -> usize {
        let digits = |text: &Text| text.line_count().max(10).ilog10() as usize + 1;
        match self {
            Page::Code(text, _) => digits(text),
            Page::Unified(diff) | Page::SideBySide(diff) => {
                digits(&diff.before).max(digits(&diff.after))
            }
            Page::Sheet(_) => 0,
        }
    }

    /// The columns to the left of the text: the cursor, a line number, a `+` or `-`, and a mark.
    pub fn gutter_width(&self) -> usize {
        match self.digits() {
            0 => 2 * usize::from(self.has_cursor()),
            digits => digits + 3,
        }
    }
}
