//! The verifiers: one for each IR. They find the compiler's mistakes, never the user's.
//!
//! Those of Core and Cfg are type checkers. They also check that every variable, label and type
//! parameter is used only where it is bound, and that each [`Fact`] they are given holds.
//!
//! They leave out what later passes report to the user: mutability, moves, borrows, `unsafe` and
//! the exhaustiveness of a `match`. Nor can they see whether the value of a `Switch` is among its
//! cases, or whether an enum holds the variant whose field is read.

mod cfg;
mod core;
mod declarations;
mod facts;
mod initialised;
mod patterns;
mod rules;
mod scopes;
mod surface;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod untrusted;

pub use self::surface::mentions_impl_trait;
use std::fmt;

use crate::decls::FnId;
use crate::program::Program;
use crate::{Fact, Span};

/// A rule of an IR that a program breaks.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Violation {
    /// `None` if the fault is outside every function.
    pub function: Option<String>,
    pub span: Span,
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.function {
            Some(function) => write!(f, "in `{function}`: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Violation {}

pub fn surface(program: &crate::surface::Program, facts: &[Fact]) -> Result<(), Violation> {
    surface::check(program, facts)
}

pub fn core(program: &crate::core::Program, facts: &[Fact]) -> Result<(), Violation> {
    each_function(program, |function, body| {
        core::check(program, function, body)?;
        // The type behind an `impl Trait` may use fewer of its parameters than it was given.
        if !facts.contains(&Fact::NoOpaques) {
            declarations::lambda_uses_its_generics(&program.decls, function, body)?;
        }
        facts::in_core(&program.decls, body, facts)
    })
}

pub fn cfg(program: &crate::cfg::Program, facts: &[Fact]) -> Result<(), Violation> {
    each_function(program, |function, body| {
        cfg::check(program, function, body)?;
        initialised::check(body)?;
        facts::in_cfg(&program.decls, function, body, facts)
    })
}

fn each_function<B>(program: &Program<B>, check: impl Fn(FnId, &B) -> Located) -> Located {
    declarations::check(&program.decls)?;
    program.functions().try_for_each(|(function, body)| {
        check(function, body).map_err(|violation| violation.inside(program.decls.show(function)))
    })
}

/// The outcome of a check that does not know where it is. The error is the message.
type Check<T = ()> = Result<T, String>;

type Located<T = ()> = Result<T, Violation>;

trait Locate<T> {
    fn at(self, span: Span) -> Located<T>;
}

impl<T> Locate<T> for Check<T> {
    fn at(self, span: Span) -> Located<T> {
        self.map_err(|message| Violation { function: None, span, message })
    }
}

impl Violation {
    fn inside(self, function: impl fmt::Display) -> Violation {
        Violation { function: Some(function.to_string()), ..self }
    }
}

/// A [`Check`] that fails with the message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if $condition { Ok(()) } else { Err::<(), String>(format!($($message)*)) }
    };
}
use require;
