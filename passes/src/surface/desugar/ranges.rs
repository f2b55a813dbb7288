//! Turns a range that is used as a value into a library call.
//!
//! ```vx-before
//! let digits = 0..=9;
//! ```
//! ```vx-after
//! let digits = $range_inclusive(0, 9);
//! ```
//!
//! The result is an ordinary iterator. A range at the head of a `for` never gets this far.

use vx_ir::surface::{Expr, Form, Function};

use crate::pass::prelude::*;
use crate::surface::build::Shorthand;

pub const PASS: Pass = Pass {
    name: "ranges",
    role: Role::Required,
    requires: &[Fact::NoMacros, Fact::NoForOverRange],
    ensures: &[Fact::NoRanges],
    source: include_str!("ranges.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    function.exprs.rewrite(Form::Range, |ir, expr| {
        let Expr::Range { start, end, inclusive } = expr else { return expr };
        ir.desugaring(Sugar::Range);

        let constructor = if inclusive { Lang::range_inclusive } else { Lang::range_exclusive };
        Expr::Call(ir.lang(constructor), vec![start, end])
    });
}
