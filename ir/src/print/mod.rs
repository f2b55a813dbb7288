//! The printers: one for each IR.

mod cfg;
mod control;
mod core;
pub(crate) mod implied;
mod items;
mod names;
mod needed;
pub mod origins;
mod outline;
mod pattern;
mod precedence;
mod printer;
mod surface;

pub use self::cfg::cfg;
pub use self::core::core;
pub use self::surface::surface;
use crate::decls::{Decls, FnId, Owner};

/// Which part of a program to print.
#[derive(Clone, Default, Debug)]
pub struct Filter {
    /// The standard library too.
    pub library: bool,
    /// Only the functions of this name, with their lambdas and instances, wherever they are.
    pub function: Option<String>,
}

impl Filter {
    /// Whether the dump is the self-contained one, from which a compilation can go on.
    pub fn is_resumable(&self) -> bool {
        self.library && self.function.is_none()
    }

    pub fn shows(&self, decls: &Decls, function: FnId) -> bool {
        let decl = &decls.functions[function];
        let Some(wanted) = &self.function else {
            return self.library || !decls.is_library(decl.module);
        };
        let named = decl.name == *wanted || decls.show(function).to_string() == *wanted;
        match decl.owner {
            Owner::Function(parent) => named || self.shows(decls, parent),
            Owner::Instance(of) => named || self.shows(decls, of.function),
            _ => named,
        }
    }
}
