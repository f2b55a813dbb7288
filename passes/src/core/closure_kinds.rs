//! Checks that each closure goes only where it will be called in a way that it allows.
//!
//! `infer` lets a closure meet any `Fn` or `Copy` bound, because what a closure does with its
//! captures depends on the types in its body. Now that `captures` has found that out: one that
//! changes a capture cannot be called through a `&`, and one that gives a capture away cannot go
//! where it could be called twice.

use rustc_hash::FxHashMap;
use vx_ir::core::{Body, Captures, ExprId, ExprKind, Form, is_copy_with};
use vx_ir::decls::{CallKind, Callee, Def};
use vx_ir::traits::{Predicate, Solver};
use vx_ir::ty::{ClosureId, Mutability, Ty, TyKind};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "closure-kinds",
    role: Role::Required,
    requires: &[Fact::CapturesListed],
    ensures: &[],
    source: include_str!("closure_kinds.rs"),
    run: Run::CoreCheck(run),
};

struct Checker<'a> {
    body: &'a Body,
    solver: Solver<'a>,
    closures: FxHashMap<ClosureId, (&'a Captures, Span)>,
}

fn run(body: &Body, cx: &mut FnCx) {
    if !body.exprs.may_contain(Form::Closure) && !body.exprs.may_contain(Form::Invoke) {
        return;
    }
    let closures = body.exprs.iter().filter_map(|(id, expr)| match &expr.kind {
        ExprKind::Closure(it) => Some((it.id, (it.captures.as_ref()?, body.exprs.span(id)))),
        _ => None,
    });
    let checker = Checker { body, solver: cx.solver(), closures: closures.collect() };
    for (id, expr) in body.exprs.iter() {
        let span = body.exprs.span(id);
        cx.diagnostics.extend(match expr.kind {
            ExprKind::Invoke(callable, _) => {
                checker.call(body.exprs[callable].ty, checker.access_to(callable), span)
            }
            ExprKind::Erase(it) => {
                body.exprs[it].ty.pointee().and_then(|ty| checker.call(ty, CallKind::FnMut, span))
            }
            _ => expr.callee().and_then(|callee| checker.bounds(callee, span)),
        });
    }
}

impl Checker<'_> {
    /// The most that a call can do with the callable in this place.
    fn access_to(&self, place: ExprId) -> CallKind {
        match self.body.exprs[place].kind {
            ExprKind::Field(base, ..) => self.access_to(base),
            ExprKind::Deref(base) => match self.body.exprs[base].ty.kind() {
                TyKind::Ref(Mutability::Shared, _) => CallKind::Fn,
                _ => self.access_to(base),
            },
            _ => CallKind::FnOnce,
        }
    }

    fn bounds(&self, callee: Callee, span: Span) -> Option<Diagnostic> {
        let decls = self.solver.decls;
        decls.functions[callee.function].bounds.iter().find_map(|bound| {
            let Predicate::Holds(goal) = bound.predicate else { return None };
            let subject = self.solver.normalize(goal.self_ty().substitute(&callee.args));
            match decls.call_kind_of(goal.id) {
                Some(allowed) => self.call(subject, allowed, span),
                None if decls.is_lang(Def::Trait(goal.id), Lang::Copy)
                    && !self.is_copy(subject) =>
                {
                    let headline =
                        "this needs a closure that is `Copy`, and what this one holds is not";
                    Some(Diagnostic::new(Code::UnmetBound, span, headline))
                }
                None => None,
            }
        })
    }

    fn is_copy(&self, ty: Ty) -> bool {
        is_copy_with(ty, self.body, &self.solver, &|id| Some(self.closures[&id].0))
    }

    /// The error if calling a `ty` takes more than `allowed`.
    fn call(&self, ty: Ty, allowed: CallKind, span: Span) -> Option<Diagnostic> {
        let (needed, written) = match ty.kind() {
            TyKind::Ref(Mutability::Shared, target) => {
                return self.call(target, CallKind::Fn, span);
            }
            TyKind::Ref(Mutability::Mut, target) => {
                return self.call(target, allowed.min(CallKind::FnMut), span);
            }
            TyKind::Closure(id) => (self.closures[&id].0.kind, Some(self.closures[&id].1)),
            _ => (self.solver.callable(ty)?.0, None),
        };
        let (code, headline, why) = match needed {
            _ if needed <= allowed => return None,
            CallKind::FnOnce => (
                Code::CalledTwice,
                "this could call more than once a closure that can run only once",
                "it gives away what it captured",
            ),
            _ => (
                Code::WriteThroughShared,
                "this calls through a `&` a closure that changes what it captured",
                "it needs `FnMut`, and a `&mut` to call it through",
            ),
        };
        let error = Diagnostic::new(code, span, headline);
        Some(match written {
            Some(closure) => error.secondary(closure, why),
            None => error
                .note(format!("`{}` is only known to be `{needed}`", self.solver.decls.show(ty))),
        })
    }
}
