//! Where things go on the screen. Drawing, scrolling and the mouse all have to agree on that.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect, Size};
use vx_ir::Stage;

/// A terminal this wide fits any pass's purpose on one line, and prose beside the pass list.
pub const WIDE: u16 = 120;

/// One this wide fits the source too.
const WIDER: u16 = 160;

/// Which panes are wanted. Some are left out if there is no room.
#[derive(Clone, Copy)]
pub struct Panes {
    pub list: bool,
    pub purpose: bool,
    pub source: bool,
    /// The line that says where the selected one came from, if there is no pane of source.
    pub origin: bool,
    pub remarks: bool,
}

/// An area that is not shown is empty.
pub struct Areas {
    pub header: Rect,
    pub purpose: Rect,
    /// The rule above the panes, which holds their titles.
    pub titles: Rect,
    pub list: Rect,
    pub list_divider: Rect,
    pub source: Rect,
    pub source_divider: Rect,
    pub page: Rect,
    pub scrollbar: Rect,
    /// Under the page, with a rule of its own at the top.
    pub remarks: Rect,
    pub origin: Rect,
    pub footer: Rect,
    /// A picker, with its frame, and the rows in it that hold choices.
    pub picker: Rect,
    pub choices: Rect,
}

impl Areas {
    pub fn new(size: Size, panes: Panes) -> Areas {
        let (is_wide, is_tall) = (size.width >= WIDE, size.height >= 12);
        let has_source = panes.source && size.width >= WIDER;
        let length = |is_shown: bool, length: u16| Length(if is_shown { length } else { 0 });
        let rows = [
            Length(1),
            length(panes.purpose && is_tall, if is_wide { 1 } else { 2 }),
            Length(1),
            Fill(1),
            length(panes.origin && is_tall, 1),
            Length(1),
        ];
        let [header, purpose, titles, body, origin, footer] =
            Layout::vertical(rows).areas(size.into());

        let list_width = if is_wide { 36 } else { 26 }.min(size.width / 3);
        let columns = [
            length(panes.list, list_width),
            length(panes.list, 1),
            length(has_source, (size.width / 10 * 3).min(90)),
            length(has_source, 1),
            Fill(1),
        ];
        let [list, list_divider, source, source_divider, main] =
            Layout::horizontal(columns).areas(body);
        let remarks = length(panes.remarks && is_tall, (body.height / 4).min(8));
        let [page, remarks] = Layout::vertical([Fill(1), remarks]).areas(main);
        let [page, scrollbar] = Layout::horizontal([Fill(1), Length(1)]).areas(page);
        let indent = page.width.min(u16::from(!panes.origin));
        let page = Rect { x: page.x + indent, width: page.width - indent, ..page };

        let picker = body.centered(Length(size.width.saturating_sub(4).min(110)), Length(24));
        let [_, choices] =
            Layout::vertical([Length(1), Fill(1)]).areas(picker.inner(Margin::new(1, 1)));
        Areas {
            header,
            purpose,
            titles,
            list,
            list_divider,
            source,
            source_divider,
            page,
            scrollbar,
            remarks,
            origin,
            footer,
            picker,
            choices,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListRow {
    Heading(Stage),
    Step(usize),
}

impl ListRow {
    pub fn step(self) -> Option<usize> {
        if let ListRow::Step(step) = self { Some(step) } else { None }
    }
}

/// The first of `count` rows to show, moved from `top` no more than it takes to show `row` and a
/// little of what is around it.
pub fn top(top: usize, row: usize, count: usize, height: u16) -> usize {
    let height = usize::from(height);
    let margin = height / 4;
    let top = top.max((row + margin + 1).saturating_sub(height)).min(row.saturating_sub(margin));
    top.min(count.saturating_sub(height))
}
