//! Gives `self` and `&self` their types, like any other parameter.
//!
//! ```vx-before
//! impl Counter {
//!   fn get(&self) -> i32 {
//!     self.n
//!   }
//! }
//! ```
//! ```vx-after
//! impl Counter {
//!   fn get(self : &Self) -> i32 {
//!     self.n
//!   }
//! }
//! ```
//!
//! From here on, a method is just a function whose first parameter is named `self`.

use vx_ir::surface::{Function, Param, Pat, Receiver};

use crate::pass::prelude::*;
use crate::surface::build::{named_type, reference_type};

pub const PASS: Pass = Pass {
    name: "receivers",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoReceiverShorthand],
    source: include_str!("receivers.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    let Some(Receiver { name, borrow, mutable }) = function.receiver.take() else { return };
    let ty = match borrow {
        Some(mutability) => reference_type(mutability, named_type("Self", name.span)),
        None => named_type("Self", name.span),
    };
    function.params.insert(0, Param { pat: Pat::binding(name, mutable), ty });
}
