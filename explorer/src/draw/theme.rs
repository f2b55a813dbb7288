//! The colours. Text is in mid-tones on the terminal's own background, so that it reads on light and
//! dark alike. What has a background sets both colours. No colour is the only sign of anything.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::diff::Side;
use crate::page::Kind;

const fn colour(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

const fn colour_on(index: u8, background: u8) -> Style {
    colour(index).bg(Color::Indexed(background))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dim();
pub const FOCUSED: Style = colour_on(231, 25).bold();
pub const MATCH: Style = Style::new().reversed();
pub const ACCENT: Style = colour(32).bold();

pub const ADDED: Style = colour(35);
pub const REMOVED: Style = colour(167);
pub const ERROR: Style = colour(167).bold();
pub const WARNING: Style = colour(166).bold();
pub const REMARK: Style = colour(133).bold();
pub const FOLLOWED: Style = colour_on(16, 220);
pub const FOLLOW_BAR: Style = colour(172).bold();

pub const KEYWORD: Style = colour(133);
pub const TYPE: Style = colour(31);
pub const LITERAL: Style = colour(130);
pub const COMMENT: Style = colour(244);

pub fn of(kind: Kind) -> Style {
    match kind {
        Kind::Code(_) | Kind::Plain => PLAIN,
        Kind::Changed(Side::Before) => REMOVED,
        Kind::Changed(Side::After) => ADDED,
        Kind::Marked(Side::Before) => colour_on(231, 124),
        Kind::Marked(Side::After) => colour_on(231, 28),
        Kind::Strong => STRONG,
        Kind::Quiet => QUIET,
        Kind::Heading => ACCENT,
        Kind::Quoted => TYPE,
        Kind::Error => ERROR,
        Kind::Warning | Kind::Loop => WARNING,
        Kind::Success => ADDED.bold(),
        Kind::Origin => ACCENT.underlined(),
    }
}

/// For `NO_COLOR`. Left to itself, crossterm would reset bold and reverse wherever it drops a colour.
pub fn remove_colours(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.modifier |=
            if cell.bg == Color::Reset { Modifier::empty() } else { Modifier::REVERSED };
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}
