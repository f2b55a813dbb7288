//! The colours. They are mid-tones on the terminal's own background, so that they read on light and
//! dark alike, and none of them is the only sign of anything.

use ratatui::style::{Color, Style};

const fn colour(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dim();
pub const FOCUSED: Style = Style::new().bold().reversed();
pub const MATCH: Style = Style::new().reversed();
pub const ACCENT: Style = colour(32).bold();

pub const ADDED: Style = colour(28).bold();
pub const REMOVED: Style = colour(167);
pub const ERROR: Style = colour(167).bold();
pub const WARNING: Style = colour(166).bold();

pub const KEYWORD: Style = colour(133);
pub const TYPE: Style = colour(31);
pub const LITERAL: Style = colour(130);
pub const COMMENT: Style = colour(244);
