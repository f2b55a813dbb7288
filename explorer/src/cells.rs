//! Text as a terminal shows it.

use unicode_width::UnicodeWidthStr;

/// How many cells of the screen `text` takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// One line, with tabs expanded and with a picture for each character that a terminal would obey.
pub fn printable(line: &str) -> String {
    with_tab_stops(line, 4)
}

pub fn with_tab_stops(line: &str, tab_width: usize) -> String {
    let (mut out, mut column) = (String::with_capacity(line.len()), 0);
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
    out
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
