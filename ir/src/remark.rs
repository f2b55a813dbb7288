//! What a pass says about its own decisions. `--remarks` and the explorer read the same records.

use crate::Span;
use crate::cfg::BlockId;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Remark {
    pub span: Span,
    /// Many statements can have one span. This says which is meant, in the Cfg that the pass leaves:
    /// its block, and its index there. The index past the last is the terminator's.
    pub statement: Option<(BlockId, usize)>,
    pub verdict: Verdict,
    /// One line that stands alone.
    pub message: String,
    /// Further lines, such as costs.
    pub notes: Vec<String>,
    /// For a rewrite: the expression at first, and then after each rule.
    pub chain: Vec<Link>,
    /// For a rewrite: the e-graph. The class of the whole expression is first.
    pub classes: Vec<Class>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The pass changed the code.
    Done,
    /// It left alone something that one might expect it to change.
    Missed,
    /// It only found something out.
    Found,
}

/// One form of an expression, on its way from before to after.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Link {
    /// The rule that led here. The first link has none.
    pub rule: Option<String>,
    pub expression: String,
}

/// Terms that are known to be equal.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Class {
    /// The cheapest is first.
    pub terms: Vec<Term>,
    /// What the analysis knows of the value, or nothing.
    pub known: String,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Term {
    /// An operator, a constant or a variable.
    pub label: String,
    /// Positions in [`Remark::classes`].
    pub operands: Vec<usize>,
}

impl Remark {
    pub fn new(span: Span, verdict: Verdict, message: impl Into<String>) -> Remark {
        let (notes, chain, classes) = Default::default();
        Remark { span, statement: None, verdict, message: message.into(), notes, chain, classes }
    }

    pub fn note(mut self, note: impl Into<String>) -> Remark {
        self.notes.push(note.into());
        self
    }
}
