//! One piece of the program, in every pass.

use std::sync::Arc;

use vx_ir::Span;
use vx_ir::listing::Selection;

use crate::Trace;
use crate::text::hash_of;
use crate::tokens::shape;

pub struct Follow {
    pub selection: Selection,
    /// Where it is in the source.
    pub span: Span,
    /// One for each step that has a text.
    sightings: Vec<Option<Sighting>>,
}

#[derive(Clone)]
struct Sighting {
    /// The identity of the text that it was looked for in.
    text: u64,
    lines: Arc<[usize]>,
    /// Equal for the same lines in another order, or with other numbers.
    shape: u64,
}

impl Follow {
    pub fn new(selection: Selection, span: Span) -> Follow {
        Follow { selection, span, sightings: Vec::new() }
    }

    /// Looks into the texts that it has not seen yet.
    pub fn catch_up(&mut self, trace: &Trace) {
        self.sightings.resize(trace.steps.len(), None);
        for (index, step) in trace.steps.iter().enumerate() {
            let Some(text) = &step.text else { continue };
            let mut near = self.sightings[index.saturating_sub(1)..=index].iter().flatten();
            let known = near.find(|it| it.text == text.identity).cloned();
            self.sightings[index] = Some(known.unwrap_or_else(|| {
                let lines = text.follow(&self.selection);
                let shapes = lines.iter().map(|&line| hash_of(shape(text.line(line), text.stage)));
                Sighting {
                    text: text.identity,
                    shape: shapes.fold(0, u64::wrapping_add),
                    lines: lines.into(),
                }
            }));
        }
    }

    fn sighting(&self, step: usize) -> Option<&Sighting> {
        self.sightings.get(step)?.as_ref()
    }

    /// Its lines in a step's text.
    pub fn lines(&self, step: usize) -> &[usize] {
        self.sighting(step).map_or(&[], |it| &it.lines)
    }

    /// Whether a step changed it, once that is known.
    pub fn was_touched(&self, step: usize) -> Option<bool> {
        Some(self.sighting(step.checked_sub(1)?)?.shape != self.sighting(step)?.shape)
    }
}
