//! The pages that cover the code: opening them, keeping them up to date, and their links.

use super::{App, Order, Topic};
use crate::page::{Link, Page};
use crate::prose;
use crate::running::{Job, Output};
use crate::viewport::Viewport;

impl App {
    pub(super) fn open(&mut self, topic: Topic) {
        self.close_topic();
        if topic == Topic::History && self.follow.is_none() {
            self.toggle_follow();
            match &mut self.follow {
                Some(follow) => follow.catch_up(&self.trace),
                None => return,
            }
        }
        let wanted = match topic {
            Topic::Remarks => self.remarks_at(self.main.cursor).first().copied().map(Link::Remark),
            Topic::History => {
                let mut steps = (0..=self.selected()).rev();
                steps.find(|&it| self.matters(it) == Some(true)).map(|step| Link::Step(step, None))
            }
            _ => None,
        };
        self.open_at(topic, wanted);
    }

    /// Opens a page at the first row that has this link, or else at its first entry.
    fn open_at(&mut self, topic: Topic, link: Option<Link>) {
        self.overlay = Some((topic, Viewport::empty(self.size)));
        self.viewport_mut().size = self.areas(self.size).page.as_size();
        self.rewrite_topic();
        let viewport = self.viewport_mut();
        let mut rows = (0..viewport.page.row_count()).filter(|_| link.is_some());
        let row = rows.find(|&row| viewport.page.link_at(row) == link);
        if let Some(row) = row.or(viewport.page.stops().first().copied()) {
            viewport.place(row, usize::from(viewport.size.height) / 2);
        }
    }

    pub(super) fn close_topic(&mut self) {
        self.overlay = None;
        if self.run.take().is_some() {
            self.orders.push(Order::Stop);
        }
    }

    /// What the page's entries are called.
    pub(crate) fn stop_noun(&self) -> &'static str {
        match (self.topic(), &self.viewport().page) {
            (Some(Topic::History), _) => "pass",
            (Some(Topic::Remarks), _) => "remark",
            (Some(Topic::Rewrite(_)), _) => "step",
            (None, Page::Sheet(_)) if !self.is_refused() => "block",
            (_, Page::Sheet(_)) => "message",
            _ => "change",
        }
    }

    pub(super) fn back(&mut self) {
        match self.topic() {
            Some(Topic::Rewrite(index)) => self.open_at(Topic::Remarks, Some(Link::Remark(index))),
            _ => self.close_topic(),
        }
    }

    /// After a move to another step, a page about the step is about that one.
    pub(super) fn keep_topic_of_step(&mut self) {
        match self.topic() {
            Some(topic @ (Topic::Explanation | Topic::History)) => self.open(topic),
            Some(Topic::Remarks | Topic::Rewrite(_)) => self.open_at(Topic::Remarks, None),
            _ => self.close_topic(),
        }
    }

    /// Prose depends on the width of its pane, and on what is known so far.
    pub(super) fn rewrite_topic(&mut self) {
        let Some(topic) = self.topic() else { return };
        let (trace, step, width) = (&self.trace, self.selected(), self.viewport().size.width);
        let sheet = match topic {
            Topic::Explanation => prose::explanation(trace, step, width),
            Topic::Diagnostics => prose::diagnostics(trace, width),
            Topic::Help => prose::help(width),
            Topic::History if let Some(follow) = &self.follow => {
                prose::history(trace, follow, width)
            }
            Topic::Remarks => {
                prose::remarks(trace, step, self.remarks_at(self.main.cursor).first(), width)
            }
            Topic::Rewrite(index)
                if let Some(it) = trace.remarks(step).and_then(|it| it.all.get(index)) =>
            {
                prose::rewrite(trace, it, width)
            }
            Topic::Output if let Some((job, output)) = &self.run => {
                prose::output(job, output, width)
            }
            _ => return self.close_topic(),
        };
        self.viewport_mut().turn_to(Page::Sheet(sheet));
    }

    /// Goes where the selected row leads, and says whether it leads anywhere.
    pub(super) fn follow_link(&mut self) -> bool {
        let viewport = self.viewport();
        match viewport.page.link_at(viewport.cursor) {
            None | Some(Link::Line(_)) => return false,
            Some(Link::Row(row)) => self.viewport_mut().jump_to(row, 0..0),
            Some(Link::Source(span)) => {
                self.close_topic();
                self.go_to(0);
                self.go_to_source(span);
            }
            Some(Link::Step(step, line)) => {
                self.close_topic();
                self.go_to(step);
                if let Some((text, line)) = self.trace.steps[step].text.clone().zip(line) {
                    self.go_to_line(&text, line);
                }
            }
            Some(Link::Remark(index)) => self.open_remark(index),
        }
        true
    }

    fn open_remark(&mut self, index: usize) {
        let step = &self.trace.steps[self.selected()];
        let Some((remarks, text)) =
            self.trace.remarks(self.selected()).cloned().zip(step.text.clone())
        else {
            return;
        };
        let remark = &remarks.all[index].remark;
        match (0..text.line_count()).find(|&line| {
            text.spans(line).any(|it| it == remark.span) && remarks.at(&text, line).contains(&index)
        }) {
            Some(line) => self.go_to_line(&text, line),
            None => self.go_to_source(remark.span),
        }
        match remark.chain.is_empty() && remark.classes.is_empty() {
            true => self.close_topic(),
            false => self.open_at(Topic::Rewrite(index), None),
        }
    }

    pub(super) fn start(&mut self, job: Job) {
        if self.trace.stopped_at().is_some() {
            return self.notice = Some("A program with errors cannot run.".into());
        }
        self.orders.push(Order::Run(job.clone()));
        self.run = Some((job, Output::default()));
        self.open_at(Topic::Output, None);
    }

    pub(crate) fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(|(_, output)| output.end.is_none())
    }

    pub(crate) fn ran(&mut self, output: Output) {
        let Some((_, known)) = &mut self.run else { return };
        *known = output;
        let was_at_end = self.viewport().visible_rows().end >= self.viewport().page.row_count();
        self.rewrite_topic();
        self.viewport_mut().scroll(if was_at_end { isize::MAX } else { 0 });
    }
}
