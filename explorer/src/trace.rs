//! What is known so far of one compilation.

use std::sync::Arc;

use vx_ir::{Fact, Stage};
use vxc::Pipeline;

use crate::{Diff, Text};

pub struct Trace {
    /// The file, and the options that it is compiled with.
    pub title: String,
    /// The source, and then one for each pass.
    pub steps: Vec<Step>,
    /// `None` while the compiler runs.
    pub report: Option<Report>,
}

/// A pass, and the program after it.
pub struct Step {
    pub name: &'static str,
    /// What the program is after this step.
    pub stage: Stage,
    pub purpose: String,
    /// In Markdown.
    pub explanation: Vec<&'static str>,
    pub requires: &'static [Fact],
    pub ensures: &'static [Fact],
    pub text: Option<Arc<Text>>,
    pub diff: Option<Arc<Diff>>,
}

/// How a compilation ended.
#[derive(Default)]
pub struct Report {
    /// Each is rendered, on several lines.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The step that gave no program, if one did not.
    pub stopped_at: Option<usize>,
}

/// Something that the worker has found out. The numbers are steps.
pub enum News {
    Printed(usize, Arc<Text>),
    Compared(usize, Diff),
    Finished(Report),
}

const SOURCE: &[&str] = &[
    "The program as it was written. Each pass below it takes one small step towards assembly.",
    "",
    "A pass reads one language and writes another, which is usually the same but for one form \
     that it has removed. The first line of the screen says which.",
    "",
    "A dimmed pass changed nothing in this program: it only checks, or it had nothing to do. The \
     standard library goes through the same passes, but is not shown.",
];

impl Trace {
    /// A compilation that is about to start.
    pub fn new(title: String, pipeline: &Pipeline) -> Trace {
        let passes = pipeline.steps.iter().map(|step| Step {
            purpose: step.purpose(),
            requires: step.pass.requires,
            ensures: step.pass.ensures,
            ..Step::new(step.pass.name, step.stages().1, step.pass.explanation().collect())
        });
        let source = Step::new("source", Stage::Source, SOURCE.to_vec());
        Trace { title, steps: [source].into_iter().chain(passes).collect(), report: None }
    }

    pub fn learn(&mut self, news: News) {
        match news {
            News::Printed(step, text) => self.steps[step].text = Some(text),
            News::Compared(step, diff) => self.steps[step].diff = Some(Arc::new(diff)),
            News::Finished(report) => self.report = Some(report),
        }
    }

    /// Whether a step's dump differs from the one before it, once both have been printed.
    pub fn changed(&self, step: usize) -> Option<bool> {
        let before = self.steps[step.checked_sub(1)?].text.as_ref()?;
        // The worker shares equal texts, so this rarely has to read them.
        Some(self.steps[step].text.as_ref()? != before)
    }

    pub fn stopped_at(&self) -> Option<usize> {
        self.report.as_ref()?.stopped_at
    }

    /// The last step that has, or will have, something to show.
    pub fn last(&self) -> usize {
        self.stopped_at().unwrap_or(self.steps.len() - 1)
    }

    /// "Core", or "Core → Cfg".
    pub fn languages(&self, step: usize) -> String {
        match (self.steps[step.saturating_sub(1)].stage, self.steps[step].stage) {
            (from, to) if from == to => to.to_string(),
            (from, to) => format!("{from} → {to}"),
        }
    }
}

impl Step {
    /// A step that has not run, needs and ensures nothing, and whose first line is its purpose.
    pub fn new(name: &'static str, stage: Stage, explanation: Vec<&'static str>) -> Step {
        let purpose = explanation.first().copied().unwrap_or_default().into();
        let (requires, ensures) = (&[], &[]);
        Step { name, stage, purpose, explanation, requires, ensures, text: None, diff: None }
    }
}
