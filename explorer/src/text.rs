//! A dump, as lines that are safe to put on a screen.

use ratatui::text::Span;
use vx_ir::Stage;

/// The program at one stage. It holds no tab or control character.
#[derive(PartialEq, Eq)]
pub struct Text {
    pub stage: Stage,
    /// All the lines, with nothing between them.
    joined: String,
    /// Where each line starts in `joined`, and then where the last one ends.
    bounds: Vec<usize>,
}

impl Text {
    pub fn new(stage: Stage, dump: &str) -> Text {
        // A mnemonic has to fit between two stops for the operands to line up.
        let tab_width = if stage == Stage::Assembly { 8 } else { 4 };
        let (mut joined, mut bounds) = (String::with_capacity(dump.len()), vec![0]);
        for line in dump.lines() {
            push_printable(&mut joined, line, tab_width);
            bounds.push(joined.len());
        }
        Text { stage, joined, bounds }
    }

    pub fn line_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn line(&self, index: usize) -> &str {
        &self.joined[self.bounds[index]..self.bounds[index + 1]]
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (0..self.line_count()).map(|index| self.line(index))
    }
}

/// How many cells of the screen `text` takes.
pub fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// One line, with tabs expanded and with a picture for each character that a terminal would obey.
pub fn printable(line: &str) -> String {
    let mut text = String::new();
    push_printable(&mut text, line, 4);
    text
}

fn push_printable(out: &mut String, line: &str, tab_width: usize) {
    let mut column = 0;
    for piece in line.split_inclusive('\t') {
        let (start, before_tab) = (out.len(), piece.strip_suffix('\t'));
        out.extend(before_tab.unwrap_or(piece).chars().map(picture));
        if before_tab.is_some() {
            column += width(&out[start..]);
            let spaces = tab_width - column % tab_width;
            out.extend(std::iter::repeat_n(' ', spaces));
            column += spaces;
        }
    }
}

fn picture(character: char) -> char {
    match character {
        '\0'..='\x1f' => char::from_u32('␀' as u32 + character as u32).expect("Unicode has all 32"),
        '\x7f' => '␡',
        // The C1 controls, and the characters that break a line or reverse its direction.
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => character,
    }
}
