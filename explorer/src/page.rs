//! What the main pane can hold. Everything is rows, so it all scrolls and is searched alike.

use std::sync::Arc;

use vx_ir::Stage;

use crate::diff::DiffLine;
use crate::{Diff, Text};

pub enum Page {
    Code(Arc<Text>),
    Diff(Arc<Diff>),
    /// Already wrapped to the width of the pane.
    Prose(Vec<(Kind, String)>),
}

pub struct Row<'a> {
    pub kind: Kind,
    /// The line's number in the dump after the selected pass, from 1.
    pub number: Option<usize>,
    pub text: &'a str,
}

/// How a row is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code(Stage),
    /// Code in a diff in which every line is added.
    AllNew(Stage),
    Added,
    Removed,
    Plain,
    Heading,
    Error,
    Warning,
}

impl Page {
    pub fn row_count(&self) -> usize {
        match self {
            Page::Code(text) => text.line_count(),
            Page::Diff(diff) => diff.lines.len(),
            Page::Prose(rows) => rows.len(),
        }
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let (kind, text, line) = match self {
            Page::Code(text) => (Kind::Code(text.stage), text, index),
            Page::Diff(diff) => match diff.lines[index] {
                DiffLine::Kept(line) => (Kind::Code(diff.after.stage), &diff.after, line),
                DiffLine::Added(line) if diff.is_all_new() => {
                    (Kind::AllNew(diff.after.stage), &diff.after, line)
                }
                DiffLine::Added(line) => (Kind::Added, &diff.after, line),
                DiffLine::Removed(line) => (Kind::Removed, &diff.before, line),
            },
            Page::Prose(rows) => {
                return Row { kind: rows[index].0, number: None, text: &rows[index].1 };
            }
        };
        Row { kind, number: (kind != Kind::Removed).then_some(line + 1), text: text.line(line) }
    }

    /// The rows at which changes start.
    pub fn changes(&self) -> &[usize] {
        if let Page::Diff(diff) = self { &diff.changes } else { &[] }
    }

    /// The columns to the left of the text: a line number, a `+` or `-`, and a space.
    pub fn gutter_width(&self) -> usize {
        let digits = |text: &Text| text.line_count().max(10).ilog10() as usize + 1;
        match self {
            Page::Code(text) => digits(text) + 2,
            Page::Diff(diff) => digits(&diff.after) + 2,
            Page::Prose(_) => 0,
        }
    }
}
