//! Turns each `comptime` block into a closure, and a call that is marked to run while compiling.
//!
//! ```vx-before
//! comptime {
//!   gcd(84, 36)
//! }
//! ```
//! ```vx-after
//! $at_compile_time(|| {
//!   gcd(84, 36)
//! })
//! ```
//!
//! From here to Cfg, nothing needs to know of `comptime`. The block is checked like any closure, its
//! captures are the outside data that it needs, and `lift` makes it a function that can be run on
//! its own. The condition of an `if comptime` is such a block.
//!
//! A closure whose body is a `comptime` block becomes a plain one, and each call of it is marked.

use vx_ir::EntitySet;
use vx_ir::decls::FnId;
use vx_ir::surface::{Closure, Expr, ExprId, Form, Function, LocalId, Path, Res};
use vx_ir::tree::Tree;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "comptime-blocks",
    role: Role::Required,
    requires: &[Fact::Resolved, Fact::NoTry],
    ensures: &[Fact::NoComptimeBlocks],
    source: include_str!("comptime_blocks.rs"),
    run: Run::SurfaceFunction(run),
};

struct Marker<'a> {
    exprs: &'a mut Tree<Expr>,
    at_compile_time: FnId,
    /// The variables that hold a closure whose body was a `comptime` block.
    closures: EntitySet<LocalId>,
    errors: &'a mut Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    RunTime,
    Block,
    /// A closure in a block, which `return` may leave.
    Closure,
}

fn run(function: &mut Function, cx: &mut FnCx) {
    let Function { exprs, body: Some(body), .. } = function else { return };
    if exprs.may_contain(Form::Comptime) {
        let at_compile_time = cx.decls.lang_fn(Lang::at_compile_time);
        let (closures, errors) = (EntitySet::new(), &mut cx.diagnostics);
        Marker { exprs, at_compile_time, closures, errors }.visit(*body, Within::RunTime);
    }
}

impl Marker<'_> {
    fn visit(&mut self, id: ExprId, mut within: Within) {
        let (expr, span) = (self.exprs[id].clone(), self.exprs.span(id));
        let is_running = within == Within::RunTime;
        match expr {
            Expr::Comptime(inner) if is_running => {
                self.visit(inner, Within::Block);
                return self.mark(id, inner);
            }
            Expr::Comptime(_) => {
                let headline = "this `comptime` block is inside another";
                let error = Diagnostic::new(Code::NestedComptime, span, headline);
                return self.refuse(id, error.help("leave out this `comptime`"));
            }
            Expr::If(condition, ..) if !is_running => self.unwrap(condition),
            Expr::Let(ref it)
                if let (Some(local), Some(block)) = (
                    it.pat.as_plain_binding().and_then(|it| it.local),
                    self.comptime_body(it.value),
                ) =>
            {
                self.closures.insert(local);
                self.unwrap(block);
                return self.visit(it.value, Within::Closure);
            }
            Expr::Call(callee, _) if is_running && self.is_comptime_closure(callee) => {
                self.visit(id, Within::Block);
                let call = self.exprs.take(id);
                let call = self.exprs.add(self.exprs.origin(id), call);
                return self.mark(id, call);
            }
            Expr::Local(_) if is_running && self.is_comptime_closure(id) => {
                let headline =
                    "a `comptime` closure can only be called, since it does not exist at run time";
                return self.refuse(id, Diagnostic::new(Code::NotComptime, span, headline));
            }
            Expr::Return(_) if within == Within::Block => {
                let headline = "a `comptime` block cannot leave the function around it";
                return self.refuse(id, Diagnostic::new(Code::NotComptime, span, headline));
            }
            Expr::Closure(_) if !is_running => within = Within::Closure,
            _ => {}
        }
        expr.for_each_child(|child| self.visit(child, within));
    }

    fn is_comptime_closure(&self, id: ExprId) -> bool {
        matches!(self.exprs[id], Expr::Local(local) if self.closures.contains(local))
    }

    /// The `comptime` block that is the whole body of a closure.
    fn comptime_body(&self, id: ExprId) -> Option<ExprId> {
        let Expr::Closure(closure) = &self.exprs[id] else { return None };
        let body = match &self.exprs[closure.body] {
            Expr::Block(statements, Some(last)) if statements.is_empty() => *last,
            _ => closure.body,
        };
        (self.exprs[body].form() == Form::Comptime).then_some(body)
    }

    /// Removes a `comptime`, if this is one, from code that runs while compiling anyway.
    fn unwrap(&mut self, id: ExprId) {
        if let Expr::Comptime(inner) = self.exprs[id] {
            let inner = self.exprs.take(inner);
            self.exprs.replace(id, inner);
        }
    }

    fn mark(&mut self, id: ExprId, body: ExprId) {
        let mut ir = self.exprs.derive_from(id);
        let res = Some(Res::Function(self.at_compile_time));
        let path = Path { res, ..Path::lang(Lang::at_compile_time, ir.origin.span) };
        let callee = ir.build(Expr::Path(Box::new(path)));
        let closure = Closure { is_move: false, params: Vec::new(), result: None, body };
        let closure = ir.build(Expr::Closure(Box::new(closure)));
        ir.replace(id, Expr::Call(callee, vec![closure]));
    }

    fn refuse(&mut self, id: ExprId, error: Diagnostic) {
        self.errors.push(error);
        self.exprs.discard(id);
        self.exprs.replace(id, Expr::Error);
    }
}
