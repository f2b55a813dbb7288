//! Turns `?` into a `match` that returns on failure.
//!
//! ```vx-before
//! let n = parse(text)?;
//! ```
//! ```vx-after
//! let n = match $Fallible::branch(parse(text)) {
//!   $Result::Ok(value#1) => value#1,
//!   $Result::Err(failure#1) => return $FromFailure::from_failure(failure#1),
//! };
//! ```
//!
//! Types are not known yet, so two traits of `core::fallible` decide what success and failure mean
//! for an `Option` and for a `Result`, and how an error is converted on its way out.

use vx_ir::surface::{Expr, Form, Function, Pat};

use crate::pass::prelude::*;
use crate::surface::build::{Shorthand, arm};

pub const PASS: Pass = Pass {
    name: "question-mark",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoTry],
    source: include_str!("question_mark.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, _: &mut FnCx) {
    function.exprs.rewrite(Form::Try, |ir, expr| {
        let Expr::Try(operand) = expr else { return expr };
        ir.desugaring(Sugar::Try);

        let (value, failure) = (ir.hidden("value"), ir.hidden("failure"));
        let ok = ir.variant_pattern(Lang::Result, "Ok", Some(Pat::binding(value, false)));
        let err = ir.variant_pattern(Lang::Result, "Err", Some(Pat::binding(failure, false)));

        let outcome = ir.call_member(Lang::Fallible, "branch", vec![operand]);
        let (value, failure) = (ir.name(value), ir.name(failure));
        let result = ir.call_member(Lang::FromFailure, "from_failure", vec![failure]);
        let leave = ir.build(Expr::Return(Some(result)));
        Expr::Match(outcome, vec![arm(ok, value), arm(err, leave)])
    });
}
