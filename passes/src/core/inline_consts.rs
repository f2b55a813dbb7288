//! Evaluates each const, and puts its value wherever it is named.
//!
//! ```vx-before
//! const AREA : i32 = SIDE * SIDE;
//! const SIDE : i32 = 1 << 3;
//! fn is_full(n : i32) -> bool { n == AREA }
//! ```
//! ```vx-after
//! fn is_full(n : i32) -> bool { n == 64 }
//! ```
//!
//! A const is a function with no parameters. They are evaluated once each, those that others name
//! first, with the same definitions of the operators that everything else uses.
//!
//! A table of numbers becomes a pointer to read-only memory, so that indexing it copies nothing.
//! A const that no literal can hold, such as a struct or a `T::SIDES`, becomes a call.

use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use vx_ir::core::{Body, ExprKind, Form, Pat, PatKind, Program};
use vx_ir::decls::{Callee, Decls, FnId, Owner, TraitId};
use vx_ir::prim::Constant;
use vx_ir::ty::Mutability;

use super::const_values::{Consts, Value};
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "inline-consts",
    role: Role::Required,
    requires: &[],
    ensures: &[Fact::NoNamedConsts],
    source: include_str!("inline_consts.rs"),
    run: Run::CoreProgram(run),
};

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = Arc::clone(&program.decls);
    let consts = evaluate_all(program, &decls, cx);

    let mut called = FxHashSet::default();
    for body in program.bodies.values_mut().flatten().filter(|body| names_a_const(body)) {
        inline(Arc::make_mut(body), &consts, &mut called, cx);
    }

    // A call of `T::SIDES` may end up in any impl's `SIDES`, or in the trait's default.
    let members: FxHashSet<_> = called.iter().filter_map(|&id| trait_member(&decls, id)).collect();
    for (id, body) in program.bodies.iter_mut() {
        let is_called = || {
            called.contains(&id) || trait_member(&decls, id).is_some_and(|it| members.contains(&it))
        };
        if body.is_some() && decls.functions[id].is_const() && !is_called() {
            *body = None;
        }
    }
}

fn evaluate_all<'a>(program: &Program, decls: &'a Decls, cx: &mut Cx) -> Consts<'a> {
    let mut consts = Consts::new(decls);
    let mut uses = DiGraphMap::<FnId, Span, FxBuildHasher>::default();
    for (id, body) in program.functions().filter(|&(id, _)| decls.functions[id].is_const()) {
        uses.add_node(id);
        for (at, expr) in body.exprs.iter() {
            if let ExprKind::NamedConst(callee) = expr.kind
                && let Some(used) = consts.definition(callee)
            {
                uses.add_edge(id, used, body.exprs.span(at));
            }
        }
    }

    // A group comes after all that it uses. Unlike Tarjan's, this algorithm does not recurse, so a
    // long chain of consts needs no deep stack.
    for group in kosaraju_scc(&uses) {
        let id = *group.iter().min().expect("no group is empty");
        if let Some(&span) = group.iter().find_map(|&next| uses.edge_weight(id, next)) {
            let headline = format!("the value of `{}` depends on itself", decls.functions[id].name);
            cx.report(Diagnostic::new(Code::BadConst, span, headline).label("through this use"));
        } else if let Some(body) = program.body(id)
            && let Err(error) = consts.evaluate(id, body)
        {
            cx.report(error);
        } else {
            continue;
        }
        group.into_iter().for_each(|id| consts.give_up(id));
    }
    consts
}

fn names_a_const(body: &Body) -> bool {
    let mut found = body.exprs.may_contain(Form::NamedConst);
    if !found {
        for pat in body.exprs.iter().flat_map(|(_, expr)| expr.patterns()) {
            pat.walk(&mut |pat| found |= matches!(pat.kind, PatKind::Const(_)));
        }
    }
    found
}

/// Adds to `called` the consts whose names become calls.
fn inline(body: &mut Body, consts: &Consts, called: &mut FxHashSet<FnId>, cx: &mut Cx) {
    body.exprs.rewrite(Form::NamedConst, |ir, expr| {
        let ExprKind::NamedConst(callee) = expr.kind else { return expr };
        let kind = match consts.value(callee) {
            Value::Known(table @ Constant::Table(_)) => {
                let address = ExprKind::Constant(table).of(expr.ty.reference(Mutability::Shared));
                ExprKind::Deref(ir.build(address))
            }
            Value::Known(constant) => ExprKind::Constant(constant),
            Value::Deferred | Value::Failed => {
                called.insert(callee.function);
                ExprKind::Call(callee, Vec::new())
            }
        };
        kind.of(expr.ty)
    });
    for pat in body.exprs.iter_mut().flat_map(|(_, expr)| expr.patterns_mut()) {
        pat.walk_mut(&mut |pat| {
            if let PatKind::Const(callee) = pat.kind {
                inline_in_pattern(pat, callee, consts, cx);
            }
        });
    }
}

fn inline_in_pattern(pat: &mut Pat, callee: Callee, consts: &Consts, cx: &mut Cx) {
    let float = pat.ty.as_prim().filter(|prim| prim.is_float());
    let error = match consts.value(callee) {
        Value::Known(Constant::Scalar(value))
            if float.is_some_and(|ty| value.float(ty).is_nan()) =>
        {
            Diagnostic::new(Code::BadConst, pat.span, "this const is NaN, which matches nothing")
                .help("use a guard: `x if x.is_nan()`")
        }
        Value::Known(Constant::Scalar(value)) => return pat.kind = PatKind::Scalar(value),
        Value::Known(Constant::Text(text)) => return pat.kind = PatKind::Text(text),
        Value::Known(_) | Value::Deferred => {
            Diagnostic::unsupported(pat.span, "generic or compound consts in patterns")
                .help(format!("use a guard: `x if x == {}`", cx.sources.text(pat.span)))
        }
        Value::Failed => return,
    };
    cx.report(error);
}

/// The trait and name of the const that this one declares or implements.
fn trait_member(decls: &Decls, id: FnId) -> Option<(TraitId, Symbol)> {
    let owner = match decls.functions[id].owner {
        Owner::Trait(owner) => owner,
        Owner::Impl(owner) => decls.impls[owner].of_trait?.id,
        _ => return None,
    };
    Some((owner, decls.functions[id].name))
}
