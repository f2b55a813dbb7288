//! Turns an assignment to a tuple into one assignment for each place.
//!
//! ```vx-before
//! (a, b) = (b, a + b);
//! ```
//! ```vx-after
//! {
//!   let (new0#1, new1#1) = (b, a + b);
//!   a = new0#1;
//!   b = new1#1;
//! }
//! ```
//!
//! The whole right side is evaluated before any place changes, which is what makes a swap work.

use vx_ir::surface::{Expr, ExprId, Form, Function, Ident, Pat, PatKind};

use crate::pass::prelude::*;
use crate::surface::build::Shorthand;

pub const PASS: Pass = Pass {
    name: "tuple-assignment",
    role: Role::Required,
    requires: &[Fact::NoMacros],
    ensures: &[Fact::NoTupleAssignment],
    source: include_str!("tuple_assignment.rs"),
    run: Run::SurfaceFunction(run),
};

fn run(function: &mut Function, cx: &mut FnCx) {
    function.exprs.rewrite(Form::Assign, |ir, expr| {
        let Expr::Assign(None, target, value) = expr else { return expr };
        if !matches!(ir[target], Expr::Tuple(_) | Expr::Discard) {
            return expr;
        }
        ir.desugaring(Sugar::TupleAssignment);

        let mut assignments = Vec::new();
        let pattern = pattern_for(ir, target, &mut assignments);
        assignments.insert(0, ir.bind(pattern, value));
        Expr::Block(assignments, None)
    });

    function.exprs.rewrite(Form::Discard, |ir, _| {
        let mistake =
            Diagnostic::new(Code::ExpectedExpression, ir.origin.span, "`_` is not a value");
        cx.report(mistake.note("`_` can stand in a pattern, or on the left of `=`"));
        Expr::Error
    });
}

/// A pattern of the shape of `target`, with a new variable for each place.
fn pattern_for(ir: &mut Builder<Expr>, target: ExprId, assignments: &mut Vec<ExprId>) -> Pat {
    let span = ir.span(target);
    let kind = match ir.take(target) {
        Expr::Discard => PatKind::Wildcard,
        Expr::Tuple(parts) => {
            PatKind::Tuple(parts.into_iter().map(|it| pattern_for(ir, it, assignments)).collect())
        }
        place => {
            ir.replace(target, place);
            let name = Ident::hidden(&format!("new{}", assignments.len()), span);
            assignments.push(ir.at(span, |ir| {
                let new = ir.name(name);
                ir.build(Expr::Assign(None, target, new))
            }));
            return Pat::binding(name, false);
        }
    };
    Pat { kind, span }
}
