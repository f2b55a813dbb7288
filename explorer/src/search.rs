//! Looks for text on a page.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::width;
use crate::viewport::Viewport;

#[derive(Default)]
pub struct Search {
    /// Its matches are highlighted on every page. Empty when there is no search.
    pub query: String,
    /// While the query is being typed: where the page was before, as `(top, left)`.
    pub typing_from: Option<(usize, usize)>,
}

impl Search {
    /// The bytes of `line` that match. Case matters only if the query has a capital.
    pub fn matches(&self, line: &str) -> Vec<Range<usize>> {
        if self.query.is_empty() {
            return Vec::new();
        }
        let has_capital = |text: &str| text.bytes().any(|byte| byte.is_ascii_uppercase());
        // Only ASCII is folded, which moves no byte.
        let line = match !has_capital(&self.query) && has_capital(line) {
            true => Cow::Owned(line.to_ascii_lowercase()),
            false => Cow::Borrowed(line),
        };
        line.match_indices(&self.query).map(|(at, found)| at..at + found.len()).collect()
    }

    /// Goes to the next row that matches, and says whether there was one.
    pub fn jump(&self, viewport: &mut Viewport, forwards: bool) -> bool {
        let found = viewport.rows_from_here(forwards).find_map(|row| {
            let line = viewport.page.row(row).text;
            let bytes = self.matches(line).into_iter().next()?;
            Some((row, width(&line[..bytes.start])..width(&line[..bytes.end])))
        });
        found.map(|(row, columns)| viewport.jump_to(row, columns)).is_some()
    }
}
