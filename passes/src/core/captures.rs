//! Lists the outer variables that each closure uses, and how it holds them.
//!
//! ```vx-before
//! |amount: i32| -> void {
//! ```
//! ```vx-after
//! [&mut total, fee] |amount: i32| -> void {
//! ```
//!
//! | The body | The closure holds |
//! |---|---|
//! | changes the variable | `&mut` to it |
//! | moves it | the value, and can be called only once |
//! | only reads it, and it is `Copy` | a copy, made when the closure is |
//! | only reads it | `&` to it |
//!
//! A `move` closure holds every value itself. What a closure captures counts as a use by the closure
//! around it, so inner closures go first.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use vx_ir::core::{Body, Captures, Closure, Expr, ExprId, ExprKind, Form, LocalId, PatKind};
use vx_ir::decls::CallKind;
use vx_ir::traits::Solver;
use vx_ir::ty::{ClosureId, Mutability, Ty, TyKind};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "captures",
    role: Role::Required,
    // `a + b` moves a struct, and `a < b` does not. As calls, they show which.
    requires: &[Fact::PrimitiveOperators],
    ensures: &[Fact::CapturesListed],
    source: include_str!("captures.rs"),
    run: Run::CoreFunction(run),
};

/// The most that a body does to a variable. It is also what calling the closure does to the closure.
type Usage = CallKind;
const READ: Usage = CallKind::Fn;
const CHANGE: Usage = CallKind::FnMut;
const MOVE: Usage = CallKind::FnOnce;

fn run(body: &mut Body, cx: &mut FnCx) {
    if !body.exprs.may_contain(Form::Closure) {
        return;
    }
    let mut finder = Finder { body, solver: cx.solver(), found: FxHashMap::default() };
    finder.visit(body.root, MOVE, &mut Uses::default());
    let mut found = finder.found;
    for (_, expr) in body.exprs.iter_mut() {
        if let ExprKind::Closure(closure) = &mut expr.kind {
            closure.captures = found.remove(&closure.id);
        }
    }
}

struct Finder<'a> {
    body: &'a Body,
    solver: Solver<'a>,
    found: FxHashMap<ClosureId, Captures>,
}

/// What one closure's body does.
#[derive(Default)]
struct Uses {
    own: FxHashSet<LocalId>,
    /// In the order of first use, which becomes the order of the fields.
    outer: IndexMap<LocalId, Usage, FxBuildHasher>,
}

impl Finder<'_> {
    fn visit(&mut self, id: ExprId, usage: Usage, uses: &mut Uses) {
        let expr = &self.body.exprs[id];
        // Reading a part of a variable copies the part, and leaves the variable where it is.
        let of_a_part = if usage == CHANGE { CHANGE } else { READ };
        let first_operand = match expr.kind {
            ExprKind::Local(local) => return self.note(local, usage, uses),
            ExprKind::Closure(ref closure) => return self.closure(closure, uses),
            ExprKind::Assign(place, value) | ExprKind::CompoundAssign(_, place, value) => {
                self.visit(value, MOVE, uses);
                return self.visit(place, CHANGE, uses);
            }
            ExprKind::Field(base, ..) | ExprKind::Index(base, _) | ExprKind::Deref(base) => {
                let is_raw = matches!(self.body.exprs[base].ty.kind(), TyKind::Ptr(..));
                if is_raw { READ } else { of_a_part }
            }
            ExprKind::Borrow(Mutability::Mut, _) => CHANGE,
            ExprKind::Borrow(Mutability::Shared, _) | ExprKind::Tag(_) => READ,
            ExprKind::Invoke(callee, _) => self.call_kind(self.body.exprs[callee].ty),
            ExprKind::Let(..) | ExprKind::Match(..) => self.bind(expr, uses),
            _ => MOVE,
        };
        let mut usages = [first_operand].into_iter();
        expr.for_each_child(|child| self.visit(child, usages.next().unwrap_or(MOVE), uses));
    }

    /// Notes the variables of a node's patterns, and gives what they do to the matched value.
    fn bind(&self, expr: &Expr, uses: &mut Uses) -> Usage {
        let mut usage = READ;
        for pat in expr.patterns() {
            pat.walk(&mut |pat| {
                let PatKind::Bind { local, by_ref, .. } = pat.kind else { return };
                uses.own.insert(local);
                usage = usage.max(match by_ref {
                    Some(Mutability::Mut) => CHANGE,
                    None if !self.solver.is_copy(pat.ty) => MOVE,
                    _ => READ,
                });
            });
        }
        usage
    }

    fn note(&self, local: LocalId, usage: Usage, uses: &mut Uses) {
        if !uses.own.contains(&local) {
            let is_copied = usage == MOVE && self.solver.is_copy(self.body.locals[local].ty);
            let most = uses.outer.entry(local).or_insert(READ);
            *most = if is_copied { *most } else { usage.max(*most) };
        }
    }

    fn closure(&mut self, closure: &Closure, around: &mut Uses) {
        let mut uses = Uses { own: closure.params.iter().copied().collect(), ..Uses::default() };
        self.visit(closure.body, MOVE, &mut uses);
        let mut captures = Captures { kind: CallKind::Fn, variables: Vec::new() };
        for (local, usage) in uses.outer {
            let is_copied = usage == READ && self.solver.is_copy(self.body.locals[local].ty);
            let held = if closure.is_move || is_copied { MOVE } else { usage };
            captures.kind = captures.kind.max(usage);
            captures.variables.push((local, held.borrow()));
            self.note(local, held, around);
        }
        self.found.insert(closure.id, captures);
    }

    fn call_kind(&self, callee: Ty) -> Usage {
        match callee.kind() {
            TyKind::Closure(id) => self.found.get(&id).map_or(CHANGE, |captures| captures.kind),
            TyKind::Ref(Mutability::Mut, _) => CHANGE,
            _ => self.solver.callable(callee).map_or(READ, |(kind, _)| kind),
        }
    }
}
