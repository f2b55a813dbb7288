//! Draws the state. Nothing here changes it.

mod highlight;
mod page;
mod theme;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};
use vx_ir::diagnostic::counted;

use crate::app::{App, Message, Topic, View};
use crate::keys::{self, key_for};
use crate::layout::{self, Areas, ListRow};

pub fn draw(frame: &mut Frame, app: &App, has_colour: bool) {
    let areas = app.areas(frame.area().as_size());
    left_and_right(frame, areas.header, pass_and_language(app), status(app));
    let purpose = Paragraph::new(&*app.trace.steps[app.selected].purpose);
    frame.render_widget(purpose.wrap(Wrap { trim: true }), areas.purpose);
    frame
        .render_widget(Block::new().borders(Borders::TOP).border_style(theme::QUIET), areas.titles);
    if !areas.list.is_empty() {
        list(frame, app, &areas);
    }
    main_pane(frame, app, &areas);
    footer(frame, app, areas.footer);
    if !has_colour {
        // Left to itself, crossterm would reset bold and reverse wherever it drops a colour.
        let whole = frame.area();
        frame.buffer_mut().set_style(whole, Style::new().fg(Color::Reset));
    }
}

/// The right gives way, a span at a time from its start, when there is not room for both.
fn left_and_right(frame: &mut Frame, area: Rect, left: Line, mut right: Vec<Span>) {
    let width = |spans: &[Span]| spans.iter().map(Span::width).sum::<usize>();
    while right.len() > 1 && left.width() + width(&right) > area.width.into() {
        right.remove(0);
    }
    frame.render_widget(left, area);
    frame.render_widget(Line::from(right).right_aligned(), area);
}

fn pass_and_language(app: &App) -> Line<'static> {
    let step = &app.trace.steps[app.selected];
    let mut line = Line::from(Span::styled(step.name, theme::ACCENT));
    if app.selected > 0 {
        line += Span::styled(format!("  {}", app.trace.languages(app.selected)), theme::STRONG);
    }
    line.extend(step.ensures.iter().map(|fact| Span::raw(format!(" + {fact}"))));
    line
}

fn status(app: &App) -> Vec<Span<'static>> {
    let mut spans = vec![Span::styled(format!("  {}", app.trace.title), theme::QUIET)];
    let key = key_for(Message::Toggle(Topic::Diagnostics));
    let count = |all: &[String], noun| format!("  {} ({key})", counted(all.len(), noun));
    spans.push(match &app.trace.report {
        None => Span::raw("  compiling…"),
        Some(it) if !it.errors.is_empty() => Span::styled(count(&it.errors, "error"), theme::ERROR),
        Some(it) if it.warnings.is_empty() => Span::raw(""),
        Some(it) => Span::styled(count(&it.warnings, "warning"), theme::WARNING),
    });
    spans
}

fn list(frame: &mut Frame, app: &App, areas: &Areas) {
    let title = format!(" Pass {}/{} ", app.selected, app.trace.steps.len() - 1);
    frame
        .render_widget(Span::styled(title, theme::STRONG.not_dim()), Rect { x: 1, ..areas.titles });
    frame
        .render_widget("┬", Rect { x: areas.divider.x, ..areas.titles }.intersection(areas.titles));
    frame.render_widget(
        Block::new().borders(Borders::LEFT).border_style(theme::QUIET),
        areas.divider,
    );

    let rows = layout::list_rows(&app.trace);
    page::scrollbar(frame.buffer_mut(), areas.divider, app.list_top, rows.len());
    for (&row, area) in rows.iter().skip(app.list_top).zip(areas.list.rows()) {
        let line = match row {
            ListRow::Heading(stage) => Line::styled(stage.to_string(), theme::ACCENT),
            ListRow::Step(step) => step_line(app, step),
        };
        frame.render_widget(line, area);
    }
}

fn step_line(app: &App, step: usize) -> Line<'static> {
    let (sign, style) = match app.trace.changed(step) {
        _ if app.trace.stopped_at() == Some(step) => ('✗', theme::ERROR),
        _ if step > app.trace.last() => (' ', theme::QUIET),
        Some(true) => ('•', theme::PLAIN),
        Some(false) => (' ', theme::QUIET),
        None => (' ', theme::PLAIN),
    };
    let (pointer, style) = match step == app.selected {
        true if app.list_has_focus() => ('>', theme::FOCUSED),
        true => ('>', theme::STRONG),
        false => (' ', style),
    };
    Line::styled(format!("{pointer}{sign} {}", app.trace.steps[step].name), style)
}

fn main_pane(frame: &mut Frame, app: &App, areas: &Areas) {
    let (viewport, count) = (app.viewport(), app.viewport().page.row_count());
    let mut place = Vec::new();
    if app.is_waiting() {
        frame.render_widget(Span::styled("Working…", theme::QUIET), areas.page);
    } else if count == 0 {
        let note = "There is no code here outside the library.";
        frame.render_widget(Span::styled(note, theme::QUIET), areas.page);
    } else {
        page::rows(frame.buffer_mut(), areas.page, viewport, &app.search);
        page::scrollbar(frame.buffer_mut(), areas.scrollbar, viewport.top, count);
        let changes = viewport.page.changes();
        if changes.len() > 1 {
            let here = viewport.mark.unwrap_or(viewport.top);
            let passed = changes.partition_point(|&row| row <= here).max(1);
            place.push(Span::styled(
                format!(" change {passed}/{} ", changes.len()),
                Style::new().not_dim(),
            ));
        }
    }
    let titles = Rect { x: areas.page.x, width: areas.page.width, ..areas.titles };
    left_and_right(frame, titles, page_title(app), place);
}

fn page_title(app: &App) -> Line<'static> {
    let step = &app.trace.steps[app.selected];
    let title = match (app.topic(), app.view()) {
        (Some(Topic::Explanation), _) => format!("About {}", step.name),
        (Some(Topic::Diagnostics), _) => "Errors and warnings".into(),
        (Some(Topic::Help), _) => "Keys".into(),
        (None, View::Refusal) => format!("Stopped at {}", step.name),
        (None, _) if app.selected == 0 => "Source".into(),
        (None, _) if app.wants_diff => "Diff".into(),
        (None, _) => format!("{} after {}", step.stage, step.name),
    };
    let style = if app.list_has_focus() { theme::STRONG } else { theme::FOCUSED };
    let mut line = Line::from(Span::styled(format!(" {title} "), style));
    match &step.diff {
        _ if app.overlay.is_some() => {}
        Some(diff) if diff.is_all_new() => line += Span::styled(" all new ", theme::ADDED),
        Some(diff) => {
            line += Span::styled(format!(" +{} ", diff.added), theme::ADDED);
            line += Span::styled(format!("-{} ", diff.removed), theme::REMOVED);
        }
        None if app.trace.changed(app.selected) == Some(false) => line += Span::raw(" no change "),
        None => {}
    }
    // The rule underneath is dim.
    line.spans.iter_mut().for_each(|span| span.style = span.style.not_dim());
    line
}

fn footer(frame: &mut Frame, app: &App, area: Rect) {
    let notice = app.notice.iter().map(|notice| Span::styled(notice, theme::WARNING));
    if app.search.typing_from.is_some() {
        let prompt = Line::raw(format!("/{}", app.search.query));
        let column = prompt.width().min(area.width.saturating_sub(1).into());
        frame.set_cursor_position((column as u16, area.y));
        let hint = if app.notice.is_some() { "no match" } else { "Enter keeps, Esc cancels" };
        left_and_right(frame, area, prompt, vec![Span::styled(hint, theme::QUIET), Span::raw("")]);
    } else if app.notice.is_some() {
        frame.render_widget(Line::from_iter(notice), area);
    } else {
        frame.render_widget(hints(app, area.width.into()), area);
    }
}

fn hints(app: &App, width: usize) -> Line<'static> {
    let hint = |binding: &keys::Binding| {
        let label = Span::raw(format!(" {}  ", (binding.hint)(app)?));
        Some([Span::styled(binding.main_keys(), theme::ACCENT), label])
    };
    let mut hints: Vec<_> = keys::BINDINGS.iter().filter_map(hint).collect();
    // The last label's spaces need no room, and help and quit always stay.
    while hints.len() > 2 && hints.iter().flatten().map(Span::width).sum::<usize>() > width + 2 {
        hints.remove(hints.len() - 3);
    }
    hints.into_iter().flatten().collect()
}
