//! Everything slow: one thread compiles, and another prints and compares what it makes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use vx_ir::print::Filter;
use vxc::{Failure, Outcome, Request, Snapshot};

use crate::{Diff, News, Report, Text};

/// Printers recurse over expressions, and the parser allows very deep ones.
const PRINTER_STACK_BYTES: usize = 1 << 30;

pub struct Worker {
    orders: Sender<Order>,
}

enum Order {
    /// The program after the next step.
    Keep(Snapshot),
    LookAt(usize),
}

impl Worker {
    /// Starts to compile, and returns once the file has been read, or says why it cannot be.
    pub fn start(
        path: &Path,
        mut request: Request,
        tell: impl Fn(News) + Clone + Send + 'static,
    ) -> Result<Worker, String> {
        request.watched = (0..=request.steps).collect();
        let (orders, inbox) = mpsc::channel();
        let printer = Printer { filter: request.filter.clone(), states: Vec::new(), selected: 0 };
        let tell_too = tell.clone();
        let deep = thread::Builder::new().stack_size(PRINTER_STACK_BYTES);
        deep.spawn(move || printer.serve(&inbox, tell_too))
            .map_err(|why| format!("cannot start a thread: {why}"))?;

        let (started, has_started) = mpsc::channel();
        let (path, to_printer) = (path.to_owned(), orders.clone());
        // Here and below, sending fails only when nobody is left to care.
        thread::spawn(move || {
            let mut reached = 0;
            let mut watcher = |_, snapshot| {
                reached += 1;
                _ = started.send(Ok(()));
                _ = to_printer.send(Order::Keep(snapshot));
            };
            let compiled = guarded(|| report(vxc::compile(&path, &request, &mut watcher)));
            let mut report =
                compiled.unwrap_or_else(|bug| Report { errors: vec![bug], ..Report::default() });
            if reached == 0 {
                let why = report.errors.concat();
                _ = started.send(Err(why.trim_start_matches("error: ").to_owned()));
            }
            report.stopped_at = (!report.errors.is_empty()).then_some(reached.min(request.steps));
            tell(News::Finished(report));
        });
        has_started.recv().expect("the thread answers either way").map(|()| Worker { orders })
    }

    /// Puts this step's text and diff before all other work.
    pub fn look_at(&self, step: usize) {
        _ = self.orders.send(Order::LookAt(step));
    }
}

fn report(outcome: Outcome) -> Report {
    let mut report = Report::default();
    for diagnostic in &outcome.diagnostics {
        let list = if diagnostic.is_error() { &mut report.errors } else { &mut report.warnings };
        list.push(diagnostic.render(&outcome.sources, false));
    }
    match outcome.result {
        Ok(_) | Err(Failure::Refused { .. }) => {}
        Err(Failure::Setup(reason)) => report.errors.push(format!("error: {reason}")),
        Err(Failure::Bug { pass, message, .. }) => {
            report.errors.push(bug(&format!("`{pass}`: {message}")))
        }
    }
    report
}

fn bug(message: &str) -> String {
    format!("error: this is a bug in vxc: {message}")
}

/// Turns a panic into a message: a compiler that is being worked on is the one most worth exploring.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => bug(&message),
        Err(panic) => bug(panic.downcast_ref::<&str>().unwrap_or(&"a panic")),
    })
}

struct Printer {
    filter: Filter,
    /// One for each step that has run.
    states: Vec<State>,
    selected: usize,
}

enum State {
    Kept(Snapshot),
    Printed { text: Arc<Text>, is_compared: bool },
}

impl Printer {
    fn serve(mut self, inbox: &Receiver<Order>, tell: impl Fn(News)) {
        while let Ok(order) = inbox.recv() {
            self.take(order);
            loop {
                inbox.try_iter().for_each(|order| self.take(order));
                let Some(news) = self.most_urgent_job() else { break };
                tell(news);
            }
        }
    }

    fn take(&mut self, order: Order) {
        match order {
            Order::Keep(snapshot) => self.states.push(State::Kept(snapshot)),
            Order::LookAt(step) => self.selected = step,
        }
    }

    /// The selected step comes first. The others are printed when there is time, nearest first,
    /// since only their texts tell which passes to dim.
    fn most_urgent_job(&mut self) -> Option<News> {
        self.compare(self.selected).or_else(|| {
            let unprinted = (0..self.states.len()).filter(|&step| self.text(step).is_none());
            self.print(unprinted.min_by_key(|step| step.abs_diff(self.selected))?)
        })
    }

    fn text(&self, step: usize) -> Option<&Arc<Text>> {
        let State::Printed { text, .. } = self.states.get(step)? else { return None };
        Some(text)
    }

    fn print(&mut self, step: usize) -> Option<News> {
        let State::Kept(snapshot) = &self.states[step] else { return None };
        let dump = guarded(|| snapshot.print(&self.filter)).unwrap_or_else(|bug| bug);
        let text = Arc::new(Text::new(snapshot.stage(), &dump));
        // Most passes change nothing in a given program, and those share one text.
        let mut printed = (0..self.states.len()).filter_map(|other| self.text(other));
        let text = printed.find(|other| **other == text).cloned().unwrap_or(text);
        self.states[step] = State::Printed { text: text.clone(), is_compared: false };
        Some(News::Printed(step, text))
    }

    fn compare(&mut self, step: usize) -> Option<News> {
        let before = self.text(step.checked_sub(1)?)?.clone();
        let State::Printed { text, is_compared } = self.states.get_mut(step)? else { return None };
        let is_needed = !std::mem::replace(is_compared, true) && before != *text;
        is_needed.then(|| News::Compared(step, Diff::new(before, text.clone())))
    }
}
