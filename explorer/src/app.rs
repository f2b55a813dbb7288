//! The state of the explorer, and how each message changes it.

use ratatui::layout::{Position, Size};

use crate::keys::key_for;
use crate::layout::{self, Areas, ListRow};
use crate::page::Page;
use crate::search::Search;
use crate::viewport::Viewport;
use crate::{News, Trace, prose};

const WHEEL_ROWS: isize = 3;
const PAN_COLUMNS: isize = 8;

/// Something that the user asks for. A negative number goes up or left.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Message {
    /// By passes or by lines, whichever have the focus.
    Move(isize),
    /// By passes.
    Step(isize),
    /// To the nearest pass that changed something.
    SkipOn,
    SkipBack,
    PageUp,
    PageDown,
    Pan(isize),
    SwitchFocus,
    ToggleList,
    ToggleDiff,
    NextChange,
    PreviousChange,
    Toggle(Topic),
    Close,
    StartSearch,
    Type(char),
    Erase,
    AcceptSearch,
    NextMatch,
    PreviousMatch,
    Click(Position),
    Wheel(Position, isize),
    Resize(Size),
    // These are for the terminal to carry out.
    Repaint,
    Suspend,
    Quit,
}

/// A page of prose that covers the code until it is closed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Topic {
    Explanation,
    Diagnostics,
    Help,
}

/// Which of a step's pages belongs in the main pane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Code,
    Diff,
    /// The step gave no program, only diagnostics.
    Refusal,
}

pub struct App {
    pub(crate) trace: Trace,
    pub(crate) selected: usize,
    pub(crate) wants_diff: bool,
    pub(crate) overlay: Option<(Topic, Viewport)>,
    pub(crate) search: Search,
    /// Why the last key did nothing. It lasts until the next.
    pub(crate) notice: Option<String>,
    pub(crate) list_top: usize,
    main: Viewport,
    /// What `main` holds. It lags behind while the worker prepares what is wanted.
    shown: Option<(usize, View)>,
    size: Size,
    text_has_focus: bool,
    list_is_hidden: bool,
}

impl App {
    pub fn new(trace: Trace, size: Size) -> App {
        let mut app = App {
            trace,
            selected: 0,
            wants_diff: false,
            overlay: None,
            search: Search::default(),
            notice: None,
            list_top: 0,
            main: Viewport::new(Page::Prose(Vec::new()), size),
            shown: None,
            size,
            text_has_focus: false,
            list_is_hidden: false,
        };
        app.settle();
        app
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn selected(&self) -> usize {
        self.selected
    }

    /// Whether the main pane is empty until the worker has more news.
    pub fn is_waiting(&self) -> bool {
        self.overlay.is_none() && self.shown != Some((self.selected, self.view()))
    }

    pub(crate) fn view(&self) -> View {
        let has_diff = self.selected > 0 && self.trace.changed(self.selected) != Some(false);
        match self.trace.stopped_at() {
            Some(step) if step == self.selected => View::Refusal,
            _ if self.wants_diff && has_diff => View::Diff,
            _ => View::Code,
        }
    }

    pub(crate) fn topic(&self) -> Option<Topic> {
        self.overlay.as_ref().map(|&(topic, _)| topic)
    }

    pub(crate) fn viewport(&self) -> &Viewport {
        self.overlay.as_ref().map_or(&self.main, |(_, viewport)| viewport)
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        self.overlay.as_mut().map_or(&mut self.main, |(_, viewport)| viewport)
    }

    pub(crate) fn list_has_focus(&self) -> bool {
        !self.text_has_focus && !self.list_is_hidden && self.overlay.is_none()
    }

    pub(crate) fn areas(&self, size: Size) -> Areas {
        // On a small screen, prose gets all of it.
        let has_room = self.overlay.is_none() || size.width >= layout::WIDE;
        Areas::new(size, &self.trace, has_room && !self.list_is_hidden, has_room)
    }

    pub fn learn(&mut self, news: News) {
        let has_finished = matches!(news, News::Finished(_));
        self.trace.learn(news);
        if has_finished {
            // Someone who has already gone to an earlier pass is left there.
            let refusal = self.trace.stopped_at().filter(|_| self.selected == 0);
            self.select(refusal.unwrap_or(self.selected));
            self.rewrite_prose();
        }
        self.settle();
    }

    pub fn update(&mut self, message: Message) {
        self.notice = None;
        match message {
            Message::Move(by) if !self.list_has_focus() => self.viewport_mut().scroll(by),
            Message::Move(by) | Message::Step(by) => self.step(by),
            Message::SkipOn => self.skip(self.selected + 1..=self.trace.last()),
            Message::SkipBack => self.skip((0..self.selected).rev()),
            Message::PageUp => self.viewport_mut().scroll_screen(false),
            Message::PageDown => self.viewport_mut().scroll_screen(true),
            Message::Pan(by) => self.viewport_mut().pan(by * PAN_COLUMNS),
            Message::SwitchFocus => {
                self.text_has_focus = self.list_has_focus();
                (self.list_is_hidden, self.overlay) = (false, None);
            }
            Message::ToggleList => self.list_is_hidden ^= true,
            Message::ToggleDiff => {
                self.wants_diff = self.overlay.take().is_some() || !self.wants_diff
            }
            Message::NextChange => self.jump_to_change(true),
            Message::PreviousChange => self.jump_to_change(false),
            Message::Toggle(topic) if self.topic() == Some(topic) => self.overlay = None,
            Message::Toggle(topic) => self.open(topic),
            Message::Close => self.close(),
            Message::StartSearch => {
                let from = (self.viewport().top, self.viewport().left);
                self.search = Search { query: String::new(), typing_from: Some(from) };
            }
            Message::Type(character) => self.edit_query(|query| query.push(character)),
            Message::Erase if self.search.query.is_empty() => self.close(),
            Message::Erase => self.edit_query(|query| _ = query.pop()),
            Message::AcceptSearch => {
                self.edit_query(|_| {});
                self.search.typing_from = None;
            }
            Message::NextMatch => self.jump_to_match(true),
            Message::PreviousMatch => self.jump_to_match(false),
            Message::Click(at) => self.click(at),
            Message::Wheel(at, by) if self.areas(self.size).list.contains(at) => self.step(by),
            Message::Wheel(_, by) => self.viewport_mut().scroll(by * WHEEL_ROWS),
            Message::Resize(size) => self.size = size,
            Message::Repaint | Message::Suspend | Message::Quit => {}
        }
        self.settle();
    }

    fn select(&mut self, step: usize) {
        let step = step.min(self.trace.last());
        if std::mem::replace(&mut self.selected, step) != step {
            self.overlay.take_if(|(topic, _)| *topic != Topic::Explanation);
            self.topic().into_iter().for_each(|topic| self.open(topic));
        }
    }

    fn step(&mut self, by: isize) {
        if by > 0 && self.view() == View::Refusal {
            self.notice = Some("The later passes did not run.".into());
        }
        self.select(self.selected.saturating_add_signed(by));
    }

    fn skip(&mut self, mut steps: impl Iterator<Item = usize>) {
        match steps.find(|&step| self.trace.changed(step) != Some(false)) {
            Some(step) => self.select(step),
            None => self.notice = Some("There are no more passes that way.".into()),
        }
    }

    fn click(&mut self, at: Position) {
        let Areas { list, page, .. } = self.areas(self.size);
        if list.contains(at) {
            self.text_has_focus = false;
            let row = self.list_top + usize::from(at.y - list.y);
            let rows = layout::list_rows(&self.trace);
            // A heading stands for the first pass under it.
            if let Some(&ListRow::Step(step)) =
                rows.iter().skip(row).find(|it| matches!(it, ListRow::Step(_)))
            {
                self.select(step);
            }
        } else if page.contains(at) {
            self.text_has_focus = true;
        }
    }

    fn open(&mut self, topic: Topic) {
        self.overlay = Some((topic, Viewport::new(Page::Prose(Vec::new()), self.size)));
        self.fit();
        self.rewrite_prose();
    }

    /// Undoes one thing, the latest first.
    fn close(&mut self) {
        if self.search.typing_from.is_some() {
            self.edit_query(String::clear);
            self.search.typing_from = None;
        } else if self.overlay.take().is_none() && std::mem::take(&mut self.search.query).is_empty()
        {
            (self.text_has_focus, self.list_is_hidden) = (false, false);
        }
    }

    fn jump_to_change(&mut self, forwards: bool) {
        self.overlay = None;
        // A diff opens at its first change.
        if !std::mem::replace(&mut self.wants_diff, true) && self.view() == View::Diff {
            return;
        }
        let is_change = |row: &usize| self.main.page.changes().binary_search(row).is_ok();
        match self.main.rows_from_here(forwards).find(is_change) {
            Some(row) => self.main.jump_to(row, 0..0),
            None if self.is_waiting() => {}
            None => self.notice = Some("There are no changes here.".into()),
        }
    }

    /// Searches afresh, from where the page was when the search began.
    fn edit_query(&mut self, edit: impl FnOnce(&mut String)) {
        let Some((top, left)) = self.search.typing_from else { return };
        edit(&mut self.search.query);
        let viewport = self.viewport_mut();
        (viewport.top, viewport.left, viewport.mark) = (top, left, None);
        viewport.scroll(0);
        if !self.search.query.is_empty() {
            self.jump_to_match(true);
        }
    }

    fn jump_to_match(&mut self, forwards: bool) {
        let viewport = self.overlay.as_mut().map_or(&mut self.main, |(_, viewport)| viewport);
        if self.search.query.is_empty() {
            self.notice = Some(format!("Press {} to search.", key_for(Message::StartSearch)));
        } else if !self.search.jump(viewport, forwards) {
            self.notice = Some(format!("`{}` is not on this page.", self.search.query));
        }
    }

    /// Brings the panes into line with the rest of the state.
    fn settle(&mut self) {
        if self.fit() {
            self.rewrite_prose();
        }
        let (view, step) = (self.view(), &self.trace.steps[self.selected]);
        if self.shown == Some((self.selected, view)) {
            return;
        }
        match (view, &step.text, &step.diff) {
            (View::Code, Some(text), _) => self.main.turn_to(Page::Code(text.clone())),
            (View::Diff, _, Some(diff)) => {
                self.main = Viewport::new(Page::Diff(diff.clone()), self.main.size);
                diff.changes.iter().take(1).for_each(|&first| self.main.jump_to(first, 0..0));
            }
            (View::Refusal, ..) => {
                let page = prose::diagnostics(self.trace.report.as_ref(), self.main.size.width);
                self.main = Viewport::new(page, self.main.size);
            }
            _ => return,
        }
        self.shown = Some((self.selected, view));
    }

    /// Gives the list and the pages their sizes, and says whether a page's changed.
    fn fit(&mut self) -> bool {
        let Areas { list, page, .. } = self.areas(self.size);
        self.list_top =
            layout::list_top(&self.trace, self.selected, self.list_top, list.height.into());
        let has_changed = self.viewport().size != page.as_size();
        self.viewport_mut().resize(page.as_size());
        has_changed
    }

    /// Prose depends on the width of its pane, and on the report.
    fn rewrite_prose(&mut self) {
        let (report, width) = (self.trace.report.as_ref(), self.viewport().size.width);
        let page = match self.topic() {
            Some(Topic::Explanation) => prose::explanation(&self.trace.steps[self.selected], width),
            Some(Topic::Diagnostics) => prose::diagnostics(report, width),
            Some(Topic::Help) => prose::help(width),
            None if self.shown == Some((self.selected, View::Refusal)) => {
                prose::diagnostics(report, width)
            }
            None => return,
        };
        self.viewport_mut().turn_to(page);
    }
}
