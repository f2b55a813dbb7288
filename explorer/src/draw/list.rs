//! Draws the list of passes.

use std::time::Duration;

use ratatui::Frame;
use ratatui::text::{Line, Span};

use super::{divider, page, theme, title};
use crate::App;
use crate::layout::{Areas, ListRow};

/// The columns for a pass's time, with the space before it.
const TIME_WIDTH: usize = 5;

pub fn list(frame: &mut Frame, app: &App, areas: &Areas) {
    let count = format!(" Pass {}/{} ", app.selected(), app.trace.steps.len() - 1);
    let columns = vec![Span::styled(" lines  ms", theme::QUIET)];
    title(frame, areas, areas.list, Line::styled(count, theme::STRONG), columns);
    divider(frame, areas, areas.list_divider);

    let (rows, width) = (app.list_rows(), usize::from(areas.list.width));
    page::scrollbar(frame.buffer_mut(), areas.list_divider, app.list_top, rows.len());
    for (&row, area) in rows.iter().skip(app.list_top).zip(areas.list.rows()) {
        let line = match row {
            ListRow::Heading(stage) => Line::styled(stage.to_string(), theme::ACCENT),
            ListRow::Step(step) => step_line(app, step, width),
        };
        frame.render_widget(line, area);
    }
}

fn step_line(app: &App, index: usize, width: usize) -> Line<'static> {
    let (trace, step) = (&app.trace, &app.trace.steps[index]);
    let dot = if app.follow.is_some() { theme::FOLLOW_BAR } else { theme::PLAIN };
    let (sign, style) = match app.matters(index) {
        _ if trace.stopped_at() == Some(index) => (Span::styled("✗", theme::ERROR), theme::ERROR),
        _ if index > trace.last() => (Span::raw(" "), theme::QUIET),
        Some(true) => (Span::styled("•", dot), theme::PLAIN),
        Some(false) => (Span::raw(" "), theme::QUIET),
        None => (Span::raw(" "), theme::PLAIN),
    };
    let growth = match trace.growth(index).filter(|_| trace.changed(index) == Some(true)) {
        _ if step.is_off => Span::styled(" off", theme::WARNING),
        None => Span::raw(""),
        Some(0) => Span::styled(" ±0", theme::QUIET),
        Some(lines) => {
            let size = if lines.abs() < 1000 {
                format!(" {lines:+}")
            } else {
                format!(" {:+}k", lines / 1000)
            };
            Span::styled(size, if lines > 0 { theme::ADDED } else { theme::REMOVED })
        }
    };
    let remark = Span::styled(if app.has_remarks(index) { " ◆" } else { "" }, theme::REMARK);
    let time = Span::styled(
        format!("{:>TIME_WIDTH$}", step.time.map_or(String::new(), milliseconds)),
        theme::QUIET,
    );

    let room = width.saturating_sub(2 + remark.width() + growth.width() + TIME_WIDTH);
    let name = match step.name.len() > room {
        true => format!("{}…", &step.name[..room.saturating_sub(1)]),
        false => step.name.into(),
    };
    let padding = Span::raw(" ".repeat(room.saturating_sub(step.name.len())));
    let is_selected = index == app.selected();
    let pointer = Span::styled(if is_selected { ">" } else { " " }, theme::STRONG);
    let name = Span::styled(name, if is_selected { style.not_dim().bold() } else { style });
    let mut line = Line::from_iter([pointer, sign, name, remark, padding, growth, time]);
    if is_selected && app.list_has_focus() {
        line.spans.iter_mut().for_each(|span| span.style = theme::FOCUSED);
    }
    line
}

fn milliseconds(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        it @ ..9.95 => format!("{it:.1}"),
        it @ ..9999.5 => format!("{it:.0}"),
        it => format!("{:.0}s", it / 1e3),
    }
}
