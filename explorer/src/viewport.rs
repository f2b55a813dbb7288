//! A page, and the part of it that is on the screen.

use std::collections::HashMap;
use std::ops::Range;

use ratatui::layout::Size;

use crate::page::Page;
use crate::text::width;

/// How many rows stay in view above one that is jumped to.
const CONTEXT: usize = 3;

pub struct Viewport {
    pub page: Page,
    pub size: Size,
    pub top: usize,
    /// How many columns of text are scrolled out to the left.
    pub left: usize,
    /// The change or match that was last jumped to. Near the end of a page a jump does not scroll,
    /// so `top` cannot stand for it.
    pub mark: Option<usize>,
}

impl Viewport {
    pub fn new(page: Page, size: Size) -> Viewport {
        Viewport { page, size, top: 0, left: 0, mark: None }
    }

    pub fn visible_rows(&self) -> Range<usize> {
        self.top..(self.top + self.height()).min(self.page.row_count())
    }

    pub fn height(&self) -> usize {
        self.size.height.into()
    }

    fn text_width(&self) -> usize {
        usize::from(self.size.width).saturating_sub(self.page.gutter_width())
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size;
        self.scroll(0);
    }

    pub fn scroll(&mut self, rows: isize) {
        let last_top = self.page.row_count().saturating_sub(self.height());
        self.top = self.top.saturating_add_signed(rows).min(last_top);
        self.mark = self.mark.filter(|mark| self.visible_rows().contains(mark));
    }

    /// Scrolls sideways, no further than to the end of the longest line in view.
    pub fn pan(&mut self, columns: isize) {
        let longest = self.visible_rows().map(|row| width(self.page.row(row).text)).max();
        let last_left = longest.unwrap_or(0).saturating_sub(self.text_width());
        self.left = self.left.saturating_add_signed(columns).min(last_left);
    }

    /// Marks a row, and brings it and these columns of it into view.
    pub fn jump_to(&mut self, row: usize, columns: Range<usize>) {
        self.top = row.saturating_sub(CONTEXT.min(self.height() / 3));
        self.mark = Some(row);
        self.scroll(0);
        let fits = columns.end < self.text_width();
        self.left = if fits { 0 } else { columns.start.saturating_sub(self.text_width() / 3) };
    }

    /// Every row, in the order in which a jump tries them: from the mark or else the top of the
    /// screen, and round the end of the page.
    pub fn rows_from_here(&self, forwards: bool) -> impl Iterator<Item = usize> + use<> {
        let count = self.page.row_count();
        let start = self.mark.map_or(self.top, |mark| mark + usize::from(forwards));
        (0..count).map(move |n| (start + if forwards { n } else { count - 1 - n }) % count)
    }

    /// Shows another page, keeping the reader's place in the program.
    pub fn turn_to(&mut self, page: Page) {
        let in_proportion = self.top * page.row_count() / self.page.row_count().max(1);
        // A reader who has not scrolled wants to see what a pass puts above the first line.
        self.top = if self.top == 0 { 0 } else { self.same_place(&page).unwrap_or(in_proportion) };
        (self.page, self.mark) = (page, None);
        self.scroll(0);
        self.pan(0);
    }

    /// Where `page` must be scrolled to for some line on the screen to stay where it is. Only a
    /// line that `page` has exactly once can tell.
    fn same_place(&self, page: &Page) -> Option<usize> {
        let on_screen = || self.visible_rows().map(|row| self.page.row(row).text.trim_start());
        let mut rows_by_line: HashMap<_, _> = on_screen().map(|line| (line, Vec::new())).collect();
        for row in 0..page.row_count() {
            if let Some(rows) = rows_by_line.get_mut(page.row(row).text.trim_start()) {
                rows.push(row);
            }
        }
        on_screen().enumerate().find_map(|(offset, line)| match rows_by_line[line][..] {
            [row] => Some(row.saturating_sub(offset)),
            _ => None,
        })
    }
}
