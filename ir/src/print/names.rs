//! What the variables and labels of one function are called in a dump.
//!
//! Names are handed out in order of first appearance, and not by id, so a pass that adds a
//! temporary or drops a variable leaves the text before it alone.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::{EntityRef, SecondaryMap, Symbol};

#[derive(Clone, Copy)]
pub enum Name {
    /// `_0`, `_1` and so on.
    Temporary(u32),
    /// The only variable of its name, or the first.
    Plain(Symbol),
    /// `x#2` is the second `x`.
    Numbered(Symbol, u32),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Temporary(number) => write!(f, "_{number}"),
            Name::Plain(name) => f.write_str(name),
            Name::Numbered(name, number) => write!(f, "{name}#{number}"),
        }
    }
}

pub struct Names<Id: EntityRef> {
    given: SecondaryMap<Id, Option<Name>>,
    namesakes: FxHashMap<Option<Symbol>, u32>,
}

impl<Id: EntityRef> Names<Id> {
    pub fn new() -> Names<Id> {
        Names { given: SecondaryMap::new(), namesakes: FxHashMap::default() }
    }

    /// The name of `id`, which the source called `written`. A name that `is_taken` by something
    /// else is numbered even if it is the only one.
    pub fn of(
        &mut self,
        id: Id,
        written: Option<Symbol>,
        is_taken: impl Fn(Symbol) -> bool,
    ) -> Name {
        *self.given[id].get_or_insert_with(|| {
            let count = self.namesakes.entry(written).or_default();
            *count += 1;
            match written {
                None => Name::Temporary(*count - 1),
                Some(name) if *count == 1 && !is_taken(name) => Name::Plain(name),
                Some(name) => Name::Numbered(name, *count),
            }
        })
    }
}

/// Whether Vx allows this as a variable's name, but a dump gives it another meaning.
pub fn is_reserved(name: &str) -> bool {
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    matches!(name, "at" | "const" | "goto" | "join" | "jump" | "move" | "ref" | "switch")
        || matches!(name, "unreachable" | "with")
        || name.strip_prefix('_').is_some_and(is_number)
}
