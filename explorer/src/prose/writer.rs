//! Writes rows of prose, wrapped to the pane.

use vx_ir::Stage;

use crate::cells::printable;
use crate::page::{Accents, Kind, Link, Sheet, SheetRow};

/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 100;

pub struct Writer {
    pub width: usize,
    pub sheet: Sheet,
    /// Where the rows that are written from now on lead.
    pub link: Option<Link>,
}

impl Writer {
    pub fn new(width: u16) -> Writer {
        Writer { width: MAX_WIDTH.min(width.into()), sheet: Sheet::default(), link: None }
    }

    /// For a page on which rows are picked. The cursor takes two columns.
    pub fn with_cursor(width: u16) -> Writer {
        let mut writer = Writer::new(width.saturating_sub(2));
        writer.sheet.has_cursor = true;
        writer
    }

    /// Says that the next row starts an entry.
    pub fn stop(&mut self) {
        self.sheet.stops.push(self.sheet.rows.len());
    }

    pub fn verbatim(&mut self, kind: Kind, line: &str) {
        self.accented(kind, printable(line), Vec::new());
    }

    /// One row of pieces, each drawn in its own way.
    pub fn pieces(&mut self, pieces: &[(Kind, &str)]) {
        let (mut text, mut accents) = (String::new(), Vec::new());
        for &(kind, piece) in pieces {
            let start = text.len();
            text += &printable(piece);
            accents.push((start..text.len(), kind));
        }
        self.accented(Kind::Plain, text, accents);
    }

    pub fn accented(&mut self, kind: Kind, text: String, accents: Accents) {
        self.sheet.rows.push(SheetRow { kind, text, accents, link: self.link });
    }

    /// Wraps `text`, with `first` before its first row and `rest` before the others. What stands
    /// between backquotes is picked out.
    pub fn hanging(&mut self, kind: Kind, first: &str, rest: &str, text: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        let mut is_quoted = false;
        for line in textwrap::wrap(text, options) {
            let (line, mut accents) = (printable(&line), Vec::new());
            let mut start = 0;
            for (at, _) in line.match_indices('`') {
                accents.extend(is_quoted.then_some((start..at + 1, Kind::Quoted)));
                (start, is_quoted) = (at, !is_quoted);
            }
            accents.extend(is_quoted.then_some((start..line.len(), Kind::Quoted)));
            accents.retain(|_| kind == Kind::Plain);
            self.accented(kind, line, accents);
        }
    }

    /// The same, with `first` drawn in its own way and the other rows indented to match.
    pub fn item(&mut self, first: (Kind, &str), text: &str) {
        let row = self.sheet.rows.len();
        self.hanging(Kind::Plain, first.1, &" ".repeat(crate::cells::width(first.1)), text);
        self.sheet.rows[row].accents.push((0..first.1.len(), first.0));
    }

    pub fn paragraph(&mut self, kind: Kind, text: &str) {
        self.hanging(kind, "", "", text);
    }

    /// An empty row, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if self.sheet.rows.last().is_some_and(|row| !row.text.is_empty()) {
            self.verbatim(Kind::Plain, "");
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.paragraph(Kind::Heading, text);
    }

    /// Shows as much Markdown as passes use: paragraphs, headings, lists, tables and code.
    pub fn markdown(&mut self, lines: &[&str], stage: Stage) {
        let mut lines = lines.iter().copied().peekable();
        while let Some(line) = lines.next() {
            if let Some(language) = line.strip_prefix("```") {
                match language.rsplit('-').next() {
                    Some("before") => self.heading("Before"),
                    Some("after") => self.heading("After"),
                    _ => {}
                }
                for code in lines.by_ref().take_while(|line| !line.starts_with("```")) {
                    self.verbatim(Kind::Code(stage), &format!("    {code}"));
                }
            } else if line.starts_with('#') {
                self.heading(line.trim_start_matches(['#', ' ']));
            } else if line.is_empty() || line.starts_with('|') {
                self.verbatim(Kind::Plain, line);
            } else {
                let (marker, start) = line.split_at(list_marker_length(line));
                let more = std::iter::from_fn(|| lines.next_if(|next| continues_paragraph(next)));
                let text: Vec<_> = [start].into_iter().chain(more).map(str::trim).collect();
                self.hanging(Kind::Plain, marker, &" ".repeat(marker.len()), &text.join(" "));
            }
        }
    }

    /// Wraps the words of a diagnostic, but leaves its source lines and underlines as they are.
    pub fn diagnostic(&mut self, kind: Kind, rendered: &str) {
        let mut lines = rendered.lines();
        self.hanging(kind, "", "  ", lines.next().unwrap_or_default());
        for line in lines {
            if line.trim_start().starts_with(|first: char| first.is_ascii_digit()) {
                self.verbatim(Kind::Code(Stage::Source), line);
                continue;
            }
            let words = line.trim_start_matches([' ', '|', '^', '-', '_', '=', '>', ':']);
            let marks = &line[..line.len() - words.len()];
            let margin = marks.find('|').map_or("     ", |bar| &marks[..=bar]);
            let kind = if marks.contains('^') { kind } else { Kind::Plain };
            match words {
                "" => self.verbatim(kind, marks),
                _ => self.hanging(kind, marks, &format!("{margin} "), words),
            }
        }
        self.verbatim(Kind::Plain, "");
    }
}

/// The length of the `- ` or `1. ` that starts an item of a list, or 0.
fn list_marker_length(line: &str) -> usize {
    let rest = line.trim_start();
    let numbered = rest.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix(". ");
    rest.strip_prefix("- ").or(numbered).map_or(0, |item| line.len() - item.len())
}

fn continues_paragraph(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("```") && list_marker_length(line) == 0
}
