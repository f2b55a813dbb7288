//! Draws a picker over the panes.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear};

use super::theme;
use crate::cells::{printable, width};
use crate::layout::Areas;
use crate::picker::Picker;

pub fn picker(frame: &mut Frame, picker: &Picker, areas: &Areas) {
    let count = format!(" {}/{} ", picker.matches().len(), picker.choice_count());
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme::ACCENT.not_bold())
        .title(Span::styled(format!(" {} ", picker.title), theme::ACCENT))
        .title(Line::raw(count).right_aligned());
    let prompt_area = Rect { height: 1, ..block.inner(areas.picker) }.intersection(areas.picker);
    frame.render_widget(Clear, areas.picker);
    frame.render_widget(block, areas.picker);

    let mut prompt =
        Line::from_iter([Span::styled(" / ", theme::ACCENT), printable(&picker.query).into()]);
    let column = prompt.width().min(prompt_area.width.into()) as u16;
    frame.set_cursor_position((prompt_area.x + column, prompt_area.y));
    if picker.query.is_empty() {
        prompt += Span::styled("type to narrow", theme::QUIET);
    }
    frame.render_widget(prompt, prompt_area);

    let (top, room) = (picker.top(areas.choices.height.into()), usize::from(areas.choices.width));
    let shown = || picker.matches().enumerate().skip(top).zip(areas.choices.rows());
    let column =
        shown().map(|((_, it), _)| width(&it.label)).max().unwrap_or(0).max(22).min(room * 2 / 3);
    for ((index, choice), area) in shown() {
        let pointer = if index == picker.selected { '>' } else { ' ' };
        let sign = if choice.is_current { '•' } else { ' ' };
        let padding = " ".repeat(column.saturating_sub(width(&choice.label)));
        let label = format!("{pointer}{sign} {}{padding}  ", choice.label);
        let line = match index == picker.selected {
            true => Line::styled(label + &choice.note, theme::FOCUSED),
            false => Line::from_iter([Span::raw(label), Span::styled(&choice.note, theme::QUIET)]),
        };
        frame.render_widget(line, area);
    }
}
