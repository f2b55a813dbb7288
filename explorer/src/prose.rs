//! The pages that are for reading: explanations, diagnostics and help, wrapped to the pane.

use vx_ir::Stage;

use crate::page::{Kind, Page};
use crate::text::{self, printable};
use crate::{Report, Step, keys};

/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 100;

/// More would bury the first, which is usually the cause.
const MAX_DIAGNOSTICS: usize = 200;

struct Writer {
    width: usize,
    rows: Vec<(Kind, String)>,
}

impl Writer {
    fn new(width: u16) -> Writer {
        Writer { width: MAX_WIDTH.min(width.into()), rows: Vec::new() }
    }

    fn verbatim(&mut self, kind: Kind, line: &str) {
        self.rows.push((kind, printable(line)));
    }

    /// Wraps `text`, with `first` before its first row and `rest` before the others.
    fn hanging(&mut self, kind: Kind, first: &str, rest: &str, text: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        textwrap::wrap(text, options).iter().for_each(|line| self.verbatim(kind, line));
    }

    fn paragraph(&mut self, kind: Kind, text: &str) {
        self.hanging(kind, "", "", text);
    }

    fn heading(&mut self, text: &str) {
        if self.rows.last().is_some_and(|(_, line)| !line.is_empty()) {
            self.verbatim(Kind::Plain, "");
        }
        self.paragraph(Kind::Heading, text);
    }

    /// Shows as much Markdown as passes use: paragraphs, headings, lists, tables and code.
    fn markdown(&mut self, lines: &[&str], stage: Stage) {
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
    fn diagnostic(&mut self, kind: Kind, rendered: &str) {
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

pub fn explanation(step: &Step, width: u16) -> Page {
    let mut writer = Writer::new(width);
    writer.markdown(&step.explanation, step.stage);
    for (title, facts) in [("Needs", step.requires), ("Ensures", step.ensures)] {
        if !facts.is_empty() {
            writer.heading(title);
        }
        facts.iter().for_each(|fact| writer.hanging(Kind::Plain, "- ", "  ", &fact.to_string()));
    }
    Page::Prose(writer.rows)
}

pub fn diagnostics(report: Option<&Report>, width: u16) -> Page {
    let mut writer = Writer::new(width);
    let Some(Report { errors, warnings, .. }) = report else {
        writer.paragraph(Kind::Plain, "The compiler is still running.");
        return Page::Prose(writer.rows);
    };
    for (kind, all) in [(Kind::Error, errors), (Kind::Warning, warnings)] {
        all.iter().take(MAX_DIAGNOSTICS).for_each(|rendered| writer.diagnostic(kind, rendered));
        if all.len() > MAX_DIAGNOSTICS {
            writer
                .paragraph(kind, &format!("{} more are not shown.\n", all.len() - MAX_DIAGNOSTICS));
        }
    }
    if writer.rows.is_empty() {
        writer.paragraph(Kind::Plain, "There are no errors or warnings.");
    }
    Page::Prose(writer.rows)
}

pub fn help(width: u16) -> Page {
    let keys = keys::BINDINGS.iter().map(|binding| (binding.all_keys(), binding.help));
    let rows: Vec<_> = keys.chain([("mouse".into(), "click to choose, wheel to scroll")]).collect();
    let column = rows.iter().map(|(keys, _)| text::width(keys) + 2).max().unwrap_or(0);
    let mut writer = Writer::new(width);
    for (keys, help) in rows {
        writer.hanging(Kind::Plain, &format!("{keys:<column$}"), &" ".repeat(column), help);
    }
    Page::Prose(writer.rows)
}
