//! Where things go on the screen. Drawing, scrolling and the mouse all have to agree on that.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect, Size};
use vx_ir::Stage;

use crate::Trace;

/// A terminal this wide fits any pass's purpose on one line, and prose beside the pass list.
pub const WIDE: u16 = 120;

pub struct Areas {
    pub header: Rect,
    pub purpose: Rect,
    /// The rule above the list and the page, which holds their titles.
    pub titles: Rect,
    pub list: Rect,
    pub divider: Rect,
    pub page: Rect,
    pub scrollbar: Rect,
    pub footer: Rect,
}

impl Areas {
    pub fn new(size: Size, trace: &Trace, has_list: bool, has_purpose: bool) -> Areas {
        let purpose_height = match size {
            _ if !has_purpose => 0,
            Size { height: ..12, .. } => 0,
            Size { width: WIDE.., .. } => 1,
            _ => 2,
        };
        let rows = [Length(1), Length(purpose_height), Length(1), Fill(1), Length(1)];
        let [header, purpose, titles, body, footer] = Layout::vertical(rows).areas(size.into());

        let longest_name = trace.steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
        let list_width = (longest_name.max(12) as u16 + 3).min(size.width / 3);
        let (list_width, divider_width) = if has_list { (list_width, 2) } else { (0, 0) };
        let columns = [Length(list_width), Length(divider_width), Fill(1), Length(1)];
        let [list, divider, page, scrollbar] = Layout::horizontal(columns).areas(body);
        Areas { header, purpose, titles, list, divider, page, scrollbar, footer }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListRow {
    Heading(Stage),
    Step(usize),
}

/// The steps, each under the stage that it writes. The source needs no heading.
pub fn list_rows(trace: &Trace) -> Vec<ListRow> {
    let (mut rows, mut stage) = (Vec::new(), Stage::Source);
    for (index, step) in trace.steps.iter().enumerate() {
        if step.stage != stage {
            stage = step.stage;
            rows.push(ListRow::Heading(stage));
        }
        rows.push(ListRow::Step(index));
    }
    rows
}

/// The first row of the list to show, moved from `top` no more than it takes to show the selected
/// step and a little of what is around it.
pub fn list_top(trace: &Trace, selected: usize, top: usize, height: usize) -> usize {
    let rows = list_rows(trace);
    let row = rows.iter().position(|&row| row == ListRow::Step(selected));
    let row = row.expect("every step has a row");
    let margin = (height / 4).min(3);
    let top = top.max((row + margin + 1).saturating_sub(height)).min(row.saturating_sub(margin));
    top.min(rows.len().saturating_sub(height))
}
