//! Draws the rows of a page that are in view.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Scrollbar, ScrollbarOrientation, ScrollbarState, StatefulWidget, Widget};

use super::{highlight, theme};
use crate::page::{Kind, Row};
use crate::search::Search;
use crate::viewport::Viewport;

pub fn rows(buffer: &mut Buffer, area: Rect, viewport: &Viewport, search: &Search) {
    let gutter_width = viewport.page.gutter_width() as u16;
    let rows = viewport.top..viewport.page.row_count();
    let lines = rows.flat_map(|index| viewport.folds(index).map(move |left| (index, left)));
    for ((index, left), area) in lines.zip(area.rows()) {
        let row = viewport.page.row(index);
        let [gutter_area, text_area] =
            Layout::horizontal([Length(gutter_width), Fill(1)]).areas(area);
        if left == viewport.left {
            gutter(&row, viewport.mark == Some(index)).render(gutter_area, buffer);
        }
        text(buffer, text_area, &row, left, search);
    }
}

fn gutter(row: &Row, is_marked: bool) -> Line<'static> {
    let number = row.number.map_or(" ".into(), |number| number.to_string());
    let number = Span::styled(number, if is_marked { theme::FOCUSED } else { theme::QUIET });
    let sign = match row.kind {
        Kind::Added | Kind::AllNew(_) => Span::styled("+ ", theme::ADDED),
        Kind::Removed => Span::styled("- ", theme::REMOVED),
        _ => Span::raw("  "),
    };
    Line::from_iter([number, sign]).right_aligned()
}

/// Draws what lies `left` columns or more into the row, and stops reading it at the pane's edge.
fn text(buffer: &mut Buffer, area: Rect, row: &Row, left: usize, search: &Search) {
    if area.is_empty() {
        return;
    }
    let mut matches = search.matches(row.text).into_iter().peekable();
    let (mut column, mut offset) = (0, 0);
    'line: for (piece, style) in pieces(row) {
        for grapheme in Span::raw(piece).styled_graphemes(style) {
            let width = usize::from(grapheme.symbol.cell_width());
            if column + width > left + usize::from(area.width) {
                let last = area.right() - 1;
                // A wide character there would cover the sign.
                if last > area.x && buffer[(last - 1, area.y)].symbol().cell_width() > 1 {
                    buffer[(last - 1, area.y)].reset();
                }
                buffer[(last, area.y)].reset();
                buffer[(last, area.y)].set_symbol("›").set_style(theme::ACCENT);
                break 'line;
            }
            while matches.next_if(|found| found.end <= offset).is_some() {}
            let is_match = matches.peek().is_some_and(|found| found.start <= offset);
            let style = if is_match { style.patch(theme::MATCH) } else { style };
            // The first column is for the sign that there is more to the left.
            if left == 0 || column > left {
                let x = area.x + (column - left) as u16;
                buffer.set_stringn(x, area.y, grapheme.symbol, width, style);
            }
            column += width;
            offset += grapheme.symbol.len();
        }
    }
    if left > 0 && column > 0 {
        buffer[(area.x, area.y)].set_symbol("‹").set_style(theme::ACCENT);
    }
}

fn pieces<'a>(row: &Row<'a>) -> Box<dyn Iterator<Item = (&'a str, Style)> + 'a> {
    let style = match row.kind {
        Kind::Code(stage) | Kind::AllNew(stage) => {
            return Box::new(highlight::pieces(row.text, stage));
        }
        Kind::Added => theme::ADDED,
        Kind::Removed => theme::REMOVED,
        Kind::Plain => theme::PLAIN,
        Kind::Heading => theme::ACCENT,
        Kind::Error => theme::ERROR,
        Kind::Warning => theme::WARNING,
    };
    Box::new(std::iter::once((row.text, style)))
}

/// Draws nothing if all `count` rows fit.
pub fn scrollbar(buffer: &mut Buffer, area: Rect, top: usize, count: usize) {
    let hidden = count.saturating_sub(area.height.into());
    if hidden > 0 && !area.is_empty() {
        let bar = Scrollbar::new(ScrollbarOrientation::VerticalLeft)
            .begin_symbol(None)
            .end_symbol(None)
            .track_symbol(None)
            .thumb_symbol("┃");
        bar.render(area, buffer, &mut ScrollbarState::new(hidden + 1).position(top));
    }
}
