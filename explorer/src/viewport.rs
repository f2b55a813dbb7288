//! A page, and the part of it that is on the screen.

use std::collections::HashMap;
use std::ops::Range;

use ratatui::layout::Size;

use crate::page::{Kind, Page};
use crate::text::width;

/// How many rows stay in view above one that is jumped to.
const CONTEXT: usize = 3;

/// How many lines of the screen one changed row may take.
const MAX_FOLDS: usize = 4;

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

    /// For each line of the screen that a row takes, the column at which it starts. Most rows are
    /// cut off at the edge, but that could hide the very thing that a pass changed, so a changed row
    /// is folded unless the reader scrolls sideways.
    pub fn folds(&self, row: usize) -> impl Iterator<Item = usize> + use<> {
        let row = self.page.row(row);
        let is_folded = self.left == 0 && matches!(row.kind, Kind::Added | Kind::Removed);
        let excess = if is_folded { width(row.text).saturating_sub(self.text_width()) } else { 0 };
        // Each fold loses two columns, to the signs that the line goes on.
        let stride = self.text_width().saturating_sub(2).max(1);
        (self.left..).step_by(stride).take(MAX_FOLDS.min(1 + excess.div_ceil(stride)))
    }

    /// How many of `rows` fit wholly into so many lines of the screen.
    fn fitting(&self, rows: impl Iterator<Item = usize>, lines: usize) -> usize {
        let mut used = 0;
        let fits = |&row: &usize| {
            used += self.folds(row).count();
            used <= lines
        };
        rows.take_while(fits).count()
    }

    pub fn visible_rows(&self) -> Range<usize> {
        self.top..self.top + self.fitting(self.top..self.page.row_count(), self.height())
    }

    fn height(&self) -> usize {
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
        let count = self.page.row_count();
        let last_top = count.saturating_sub(self.fitting((0..count).rev(), self.height()).max(1));
        self.top = self.top.saturating_add_signed(rows).min(last_top);
        self.mark = self.mark.filter(|mark| self.visible_rows().contains(mark));
    }

    /// Scrolls by a screen, less one line to read on from.
    pub fn scroll_screen(&mut self, forwards: bool) {
        let lines = self.height().saturating_sub(1);
        self.scroll(match forwards {
            true => self.fitting(self.visible_rows(), lines).max(1) as isize,
            false => -(self.fitting((0..self.top).rev(), lines).max(1) as isize),
        });
    }

    /// Scrolls sideways, no further than to the end of the longest line in view.
    pub fn pan(&mut self, columns: isize) {
        let longest = self.visible_rows().map(|row| width(self.page.row(row).text)).max();
        let last_left = longest.unwrap_or(0).saturating_sub(self.text_width());
        self.left = self.left.saturating_add_signed(columns).min(last_left);
        self.scroll(0);
    }

    /// Marks a row, and brings it and these columns of it into view.
    pub fn jump_to(&mut self, row: usize, columns: Range<usize>) {
        let fits = columns.end < self.text_width();
        self.left = if fits { 0 } else { columns.start.saturating_sub(self.text_width() / 3) };
        self.top = row - self.fitting((0..row).rev(), CONTEXT.min(self.height() / 3));
        self.mark = Some(row);
        self.scroll(0);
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
