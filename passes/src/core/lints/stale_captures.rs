//! Warns about a change to a variable that a closure has copied, and that it will therefore miss.
//!
//! ```vx
//! let mut offset = 1;
//! let shift = |x : i32| x + offset;
//! offset = 500;
//! shift(10) // 11
//! ```
//!
//! A closure that only reads a `Copy` value copies it when it is made. In Rust the assignment would
//! be refused, so a reader may well expect 510. A `move` closure says that it copies, and is left
//! alone.
//!
//! The pass walks the body in the order in which it runs, and carries the changes that each closure
//! has missed on some path so far. A use of the closure reports them.

use rustc_hash::FxHashMap;
use vx_ir::core::{Body, ExprId, ExprKind, Form, LocalId, find_captures};
use vx_ir::ty::Ty;

use super::{changed_variable, is_users_function, users_variable};
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "stale-captures",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("stale_captures.rs"),
    run: Run::CoreCheck(run),
};

/// A change to `variable` that the closure in the variable `closure` has not seen.
#[derive(Clone, Copy)]
struct Missed {
    closure: LocalId,
    variable: LocalId,
    change: Span,
}

struct Walker<'a, 'cx> {
    body: &'a Body,
    cx: &'a mut FnCx<'cx>,
    closures_by_copied_variable: FxHashMap<LocalId, Vec<LocalId>>,
    /// The first such change of each variable for each closure, on the paths to this point.
    missed: Vec<Missed>,
    is_second_round: bool,
}

fn run(body: &Body, cx: &mut FnCx) {
    if !body.exprs.may_contain(Form::Closure) || !is_users_function(body, cx) {
        return;
    }
    let closures_by_copied_variable = copies(body, cx);
    if !closures_by_copied_variable.is_empty() {
        Walker {
            body,
            cx,
            closures_by_copied_variable,
            missed: Vec::new(),
            is_second_round: false,
        }
        .visit(body.root);
    }
}

/// For each `mut` variable, the variables whose closures copy it.
fn copies(body: &Body, cx: &FnCx) -> FxHashMap<LocalId, Vec<LocalId>> {
    let (mut copies, mut captures) = (FxHashMap::<_, Vec<_>>::default(), None);
    for (_, expr) in body.exprs.iter() {
        let ExprKind::Let(pat, value) = &expr.kind else { continue };
        let ExprKind::Closure(closure) = &body.exprs[*value].kind else { continue };
        let Some(holder) = pat.as_plain_binding().filter(|_| !closure.is_move) else { continue };
        let all = captures.get_or_insert_with(|| find_captures(body, cx.solver()));
        for &(variable, borrow) in &all[&closure.id].variables {
            let local = body.locals[variable];
            if borrow.is_none() && local.mutable && cx.solver().is_copy(local.ty) {
                copies.entry(variable).or_default().push(holder);
            }
        }
    }
    copies
}

impl Walker<'_, '_> {
    fn visit(&mut self, id: ExprId) {
        let body = self.body;
        let expr = &body.exprs[id];
        match &expr.kind {
            &ExprKind::Local(local) => self.report_use(local, body.exprs.span(id)),
            &ExprKind::If(condition, then, otherwise) => {
                self.visit(condition);
                self.branches([Some(then), otherwise].into_iter());
            }
            ExprKind::Match(scrutinee, arms) => {
                self.visit(*scrutinee);
                self.branches(arms.iter().map(|arm| Some(arm.body)));
            }
            // The second round shows the start of the loop what its end has changed.
            &ExprKind::Loop(_, inside) if !self.is_second_round => {
                self.visit(inside);
                self.is_second_round = true;
                self.visit(inside);
                self.is_second_round = false;
            }
            // Its body runs at some other time.
            ExprKind::Closure(_) => return,
            _ => expr.for_each_child(|child| self.visit(child)),
        }

        if expr.ty == Ty::NEVER {
            self.missed.clear();
        } else if let Some(variable) = changed_variable(body, expr, self.cx.decls) {
            let closures = self.closures_by_copied_variable.get(&variable).into_iter().flatten();
            let change = body.exprs.span(id);
            merge(&mut self.missed, closures.map(|&closure| Missed { closure, variable, change }));
        } else if let ExprKind::Let(pat, _) = &expr.kind {
            self.missed.retain(|it| Some(it.closure) != pat.as_plain_binding());
        }
    }

    /// Visits alternatives, of which just one runs. `None` is one that does nothing.
    fn branches(&mut self, branches: impl Iterator<Item = Option<ExprId>>) {
        let (before, mut after) = (std::mem::take(&mut self.missed), Vec::new());
        for branch in branches {
            self.missed.clone_from(&before);
            branch.into_iter().for_each(|branch| self.visit(branch));
            merge(&mut after, self.missed.drain(..));
        }
        self.missed = after;
    }

    fn report_use(&mut self, closure: LocalId, used: Span) {
        for Missed { variable, change, .. } in
            self.missed.extract_if(.., |it| it.closure == closure)
        {
            if let Some((name, _)) = users_variable(self.body, variable, self.cx)
                && let Some((holder, made)) = users_variable(self.body, closure, self.cx)
                && !self.cx.sources.is_in_macro(change)
            {
                let headline = format!("`{holder}` will not see this change to `{name}`");
                self.cx.report(
                    Diagnostic::new(Code::StaleCapture, change, headline)
                        .secondary(made, format!("this closure took a copy of `{name}`"))
                        .secondary(used, "and is used here, with the old value")
                        .help(format!("pass `{name}` as an argument, or write `move` to show that the copy is meant")),
                );
            }
        }
    }
}

fn merge(all: &mut Vec<Missed>, more: impl Iterator<Item = Missed>) {
    for new in more {
        if !all.iter().any(|it| (it.closure, it.variable) == (new.closure, new.variable)) {
            all.push(new);
        }
    }
}
