//! What the resumable form adds to the reading form: origins, and the homes of names.
//!
//! The printer writes plain Vx, and notes where in it each node starts. The notes are then woven in.

use std::ops::Range;

use super::Writer;
use crate::listing::Listing;
use crate::print::Origins;
use crate::print::origins::Marks;
use crate::source::FileId;
use crate::surface::{Module, Program};
use crate::{Origin, Span};

#[derive(Clone, Copy)]
pub(super) enum Note {
    /// The header of the module ends here.
    Header,
    Node(Origin),
    /// A name, a type or a pattern starts here.
    Span(Span),
    /// The operator of a node, and the origin of its left operand.
    Operator(Origin, Origin),
    /// The name that ends here was written by a macro of this file.
    Home(FileId),
    /// A line ends here. The line breaks inside a token have no note.
    LineEnd,
}

impl Writer {
    pub(super) fn note(&mut self, note: Note) -> &mut Self {
        if let Some(notes) = &mut self.notes {
            // A token has one origin: that of the outermost thing which starts with it.
            let is_taken = matches!(notes.last(), Some(&(at, Note::Node(_) | Note::Span(_))) if at == self.text.len());
            if !(is_taken && self.is_resumable) {
                notes.push((self.text.len(), note));
            }
        }
        self
    }

    pub(super) fn at(&mut self, span: Span) -> &mut Self {
        self.note(Note::Span(span))
    }

    pub(super) fn is_resumable(&self) -> bool {
        self.is_resumable
    }

    pub(super) fn lines_of_functions(&self) -> Vec<Range<usize>> {
        let breaks: Vec<_> = self.text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |byte| breaks.partition_point(|&at| at < byte);
        self.functions.iter().map(|it| line_of(it.start)..line_of(it.end) + 1).collect()
    }

    /// The text of `module`, with its notes.
    pub(super) fn finish(
        mut self,
        module: &Module,
        program: &Program,
        origins: Origins,
    ) -> Listing {
        self.end_line();
        let Some(notes) = self.notes else { return self.text.into() };
        let (mut marks, mut woven, mut copied) = (Marks::new(origins), String::new(), 0);
        for (at, note) in notes {
            woven.push_str(&self.text[std::mem::replace(&mut copied, at)..at]);
            match note {
                Note::Header => marks.module(module.file),
                Note::Node(origin) => marks.node(&mut woven, origin),
                Note::Span(span) => marks.span(&mut woven, span),
                Note::Operator(origin, left) => marks.operator(&mut woven, origin, left),
                Note::Home(file) if file == module.file || !self.is_resumable => {}
                Note::Home(file) => {
                    let home = program.modules.iter().find(|it| it.file == file);
                    let home = home.expect("a macro is in a module");
                    woven.extend(["#(", super::path_of(home, program), ")"]);
                }
                Note::LineEnd => {
                    marks.end_line(&mut woven);
                    copied += 1;
                }
            }
        }
        marks.finish(woven)
    }
}
