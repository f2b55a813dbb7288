//! Where a node came from.

use crate::Span;

/// The source text that a node stands for. Every expression, statement and terminator has one,
/// and a node that a pass builds inherits it from the node it replaces.
///
/// There is no chain of inlined calls. Library code that is inlined into the program's own takes the
/// origin of the call, and any other inlined code keeps its own, which may be in another file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Origin {
    pub span: Span,
    /// Set on the nodes that a desugaring made up.
    pub sugar: Option<Sugar>,
}

impl From<Span> for Origin {
    fn from(span: Span) -> Origin {
        Origin { span, sugar: None }
    }
}

/// The form that the user typed. With it, a mistake in a `for` loop is never reported as one in
/// the `match` that the loop became.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Sugar {
    Assert,
    Derive,
    /// A `for` over an iterator.
    For,
    /// A `for` over `a..b`, or `a..b` as a value.
    Range,
    /// `print!` and its kin.
    Format,
    IfLet,
    LetElse,
    ParameterPattern,
    /// The `?` operator.
    Try,
    TupleAssignment,
    /// The use of a variable that is a view of a tensor.
    View,
    While,
}
