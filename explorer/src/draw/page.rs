//! Draws the rows of a page that are in view.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Scrollbar, ScrollbarOrientation, ScrollbarState, StatefulWidget, Widget};

use super::{highlight, theme};
use crate::App;
use crate::diff::Side;
use crate::page::{Accents, Kind, Row};
use crate::search::Search;

/// What the gutter says of a row, apart from its number.
#[derive(Clone, Copy, Default)]
pub struct Signs {
    /// The style of the cursor, if it is here.
    pub cursor: Option<Style>,
    pub is_followed: bool,
    pub change: Option<Side>,
    pub has_remark: bool,
}

pub fn rows(buffer: &mut Buffer, area: Rect, app: &App) {
    let (viewport, page) = (app.viewport(), &app.viewport().page);
    let texts = page.text().into_iter().chain(page.diff().map(|it| &it.before));
    let followed: Vec<_> = texts.map(|text| (text.identity, app.followed_lines(text))).collect();
    let is_followed = |row: &Row| {
        row.line.is_some_and(|(text, line)| {
            followed.iter().any(|it| it.0 == text.identity && it.1.binary_search(&line).is_ok())
        })
    };
    let cursor = if app.list_has_focus() { theme::STRONG } else { theme::FOCUSED };
    let (column_width, gutter_width) = (viewport.column_width() as u16, page.gutter_width() as u16);

    let rows = viewport.top..page.row_count();
    let lines = rows.flat_map(|index| viewport.folds(index).map(move |left| (index, left)));
    for ((index, left), area) in lines.zip(area.rows()) {
        for (column, row) in (0..).zip(page.columns(index)) {
            let x = area.x + column * (column_width + 1);
            if column > 0 {
                Span::styled("│", theme::QUIET)
                    .render(Rect { x: x - 1, ..area }.intersection(area), buffer);
            }
            let area = Rect { x, width: column_width, ..area }.intersection(area);
            let is_last = usize::from(column) + 1 == page.sides().len();
            let signs = Signs {
                cursor: (index == viewport.cursor).then_some(cursor),
                is_followed: is_followed(&row),
                change: row.sign,
                has_remark: is_last && app.overlay.is_none() && !app.remarks_at(index).is_empty(),
            };
            if left == viewport.left && gutter_width > 0 {
                gutter(row.line.map(|it| it.1 + 1), page.digits(), signs).render(area, buffer);
            }
            let area = Rect { x: x + gutter_width, ..area }.intersection(area);
            let scroll = Scroll { left, is_fold: left != viewport.left };
            text(
                buffer,
                area,
                (row.kind, row.text),
                &page.accents(index, &row),
                scroll,
                &app.search,
            );
        }
    }
}

/// With no `digits`, it has just the cursor and one more sign.
pub fn gutter(number: Option<usize>, digits: usize, signs: Signs) -> Line<'static> {
    let bar = signs.is_followed.then(|| Span::styled("▌", theme::FOLLOW_BAR));
    let remark = signs.has_remark.then(|| Span::styled("◆", theme::REMARK));
    let first = signs.cursor.map(|style| Span::styled(">", style)).or(bar.clone());
    if digits == 0 {
        let second = remark.or(bar.filter(|_| signs.cursor.is_some()));
        return Line::from_iter([first, second].map(|it| it.unwrap_or(" ".into())));
    }
    let style =
        if signs.is_followed { theme::FOLLOWED } else { signs.cursor.unwrap_or(theme::QUIET) };
    let number = format!("{:>digits$}", number.map_or(String::new(), |it| it.to_string()));
    let sign = signs
        .change
        .map(|side| Span::styled(["-", "+"][side as usize], theme::of(Kind::Changed(side)).bold()));
    Line::from_iter(
        [first, Some(Span::styled(number, style)), sign, remark].map(|it| it.unwrap_or(" ".into())),
    )
}

#[derive(Clone, Copy, Default)]
pub struct Scroll {
    /// How many columns of the row are out to the left.
    left: usize,
    /// Whether the line above has them.
    is_fold: bool,
}

/// Draws what lies `left` columns or more into the row, and stops reading it at the pane's edge.
pub fn text(
    buffer: &mut Buffer,
    area: Rect,
    (kind, text): (Kind, &str),
    accents: &Accents,
    Scroll { left, is_fold }: Scroll,
    search: &Search,
) {
    // Side by side, the other column may be all that needs this fold.
    if area.is_empty() || is_fold && crate::cells::width(text) <= left + 2 {
        return;
    }
    let mut matches = search.matches(text).into_iter().peekable();
    let (mut column, mut offset) = (0, 0);
    'line: for (piece, style) in pieces(kind, text) {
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
            let accent = accents.iter().rfind(|it| it.0.contains(&offset));
            let style = accent.map_or(style, |it| theme::of(it.1));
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

fn pieces(kind: Kind, text: &str) -> Box<dyn Iterator<Item = (&str, Style)> + '_> {
    match kind {
        Kind::Code(stage) => Box::new(highlight::pieces(text, stage)),
        _ => Box::new(std::iter::once((text, theme::of(kind)))),
    }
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
