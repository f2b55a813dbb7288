//! Warns about a `mut` on a variable that nothing changes.
//!
//! A variable is changed by an assignment, a `&mut` borrow or a `ref mut` pattern, of itself or of
//! a part. Writing through a reference that it holds does not change it.
//!
//! Calling a closure that changes its captures needs no `mut` in Vx. It does in Rust, so it counts
//! here, and code written with that habit is left in peace.

use vx_ir::EntitySet;
use vx_ir::core::{Body, ExprKind, find_captures};
use vx_ir::decls::CallKind;
use vx_ir::ty::TyKind;

use super::{changed_variable, is_users_function, owner_of, users_variable};
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "needless-mut",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("needless_mut.rs"),
    run: Run::CoreCheck(run),
};

fn run(body: &Body, cx: &mut FnCx) {
    if !body.locals.values().any(|local| local.mutable) || !is_users_function(body, cx) {
        return;
    }
    let mut changed = EntitySet::with_capacity(body.locals.len());
    let mut captures = None;
    for (_, expr) in body.exprs.iter() {
        changed.extend(changed_variable(body, expr, cx.decls));
        if let ExprKind::Invoke(callee, _) = expr.kind
            && let Some(local) =
                owner_of(body, callee, cx.decls).filter(|&it| body.locals[it].mutable)
        {
            let ty = body.exprs[callee].ty;
            let kind = match ty.kind() {
                TyKind::Closure(id) => {
                    let all = captures.get_or_insert_with(|| find_captures(body, cx.solver()));
                    all.get(&id).map(|it| it.kind)
                }
                TyKind::DynFn(_) => None,
                _ => cx.solver().callable(ty).map(|(kind, _)| kind),
            };
            changed.extend(kind.is_none_or(|kind| kind == CallKind::FnMut).then_some(local));
        }
    }

    for (local, _) in body.locals.iter().filter(|(id, it)| it.mutable && !changed.contains(*id)) {
        // If no `mut` stands before the name, then a macro supplied it.
        if let Some((name, span)) = users_variable(body, local, cx)
            && let before = cx.sources[span.file].text[..span.start as usize].trim_end()
            && let Some(rest) = before.strip_suffix("mut")
        {
            let span = Span { start: rest.len() as u32, ..span };
            let headline = format!("`{name}` is declared `mut`, but never changed");
            cx.report(Diagnostic::new(Code::NeedlessMut, span, headline).help("remove the `mut`"));
        }
    }
}
