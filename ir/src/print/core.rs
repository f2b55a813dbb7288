//! Prints Core, as Vx with every type, borrow and type argument written out.
//!
//! | Text | Meaning |
//! |---|---|
//! | `fn f<T>`, `const N` | a function as a value, and a const |
//! | `f.call(x)` | a call of the value `f`, where `f(x)` calls the function of that name |
//! | `e.Some.0`, `tag!(e)` | a field of a variant, and the variant's number |
//! | `erase!(&f)` | a callable as a `\|A\| -> R` |
//! | `closure#0 Fn[&a, b] \|x: T\| -> R { .. }` | a closure, with its captures once they are listed |
//! | `env with lambda(..) -> R { .. }` | a converted closure |
//! | `join { .. jump 'a(x) .. } at 'a(y: T) { .. }` | join points |
//! | `(e: T)` | an expression whose type its parts do not imply |
//!
//! A branch or a body always has braces. So `e` and `{ e }` look alike there, and both are read back
//! as `e`: no pass may tell them apart.

use std::fmt::Display;

use super::Filter;
use super::implied::{Implied, loops_left};
use super::needed::Needed;
use super::outline::{self, Printable};
use super::printer::{Page, Printer, is_negative, put};
use crate::core::{Arm, Body, Closure, Expr, ExprId, ExprKind, LabelId, Lambda, Pat, Program};
use crate::decls::{AdtKind, FnId};
use crate::prim::{BinaryOp, Constant, LogicOp};
use crate::ty::{Ty, TyKind};
use crate::{EntityRef, Sources, Stage};

pub fn core(program: &Program, filter: &Filter, sources: &Sources) -> String {
    outline::program(program, filter, sources)
}

impl Printable for Body {
    const STAGE: Stage = Stage::Core;

    fn mention(&self, needed: &mut Needed) {
        needed
            .types(self.closures.values().flat_map(|it| it.params.into_iter().chain([it.result])));
        for (_, expr) in self.exprs.iter() {
            expr.for_each_type(&mut |ty| needed.types([ty]));
            expr.callee().into_iter().for_each(|callee| needed.callee(callee));
            for pat in expr.patterns() {
                pat.walk(&mut |pat| {
                    if let crate::core::PatKind::Const(callee) = pat.kind {
                        needed.callee(callee);
                    }
                });
            }
        }
    }

    fn print(&self, id: FnId, page: &Page) -> String {
        let types = Implied { exprs: &self.exprs, left: &loops_left(&self.exprs) };
        let (function, generics) =
            (Function { body: self, types }, &page.decls.functions[id].generics);
        let mut printer = Printer::new(page, generics, &function, &self.locals);
        printer.header(id, self.params.iter().copied());
        printer.block(self.root);
        printer.finish()
    }
}

pub struct Function<'a> {
    body: &'a Body,
    types: Implied<'a>,
}

/// How tightly an expression holds together, as in Rust. An operand that is looser than its place
/// allows gets parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    /// Statements, jumps, closures and all that ends in a block.
    Any,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Postfix,
}

/// The precedence of an operator, and the least that its right operand may have.
fn infix(op: BinaryOp) -> (Precedence, Precedence) {
    use BinaryOp::*;
    match op {
        Eq | Ne | Lt | Le | Gt | Ge => (Precedence::Comparison, Precedence::BitOr),
        BitOr => (Precedence::BitOr, Precedence::BitXor),
        BitXor => (Precedence::BitXor, Precedence::BitAnd),
        BitAnd => (Precedence::BitAnd, Precedence::Shift),
        Shl | Shr => (Precedence::Shift, Precedence::Sum),
        Add | Sub => (Precedence::Sum, Precedence::Product),
        Mul | Div | Rem => (Precedence::Product, Precedence::Cast),
    }
}

fn precedence(expr: &Expr) -> Precedence {
    use ExprKind::*;
    match &expr.kind {
        Constant(constant) if is_negative(constant, expr.ty) => Precedence::Prefix,
        Constant(_) | Local(_) | Field(..) | Index(..) | Construct(..) | Repeat(_) | Tag(_)
        | Erase(_) | Call(..) | Invoke(..) => Precedence::Postfix,
        NamedConst(_) | Function(_) | Deref(_) | Borrow(..) | Unary(..) => Precedence::Prefix,
        Cast(_) => Precedence::Cast,
        Binary(op, ..) => infix(*op).0,
        Logic(LogicOp::And, ..) => Precedence::And,
        Logic(LogicOp::Or, ..) => Precedence::Or,
        _ => Precedence::Any,
    }
}

fn starts_with_operand(kind: &ExprKind) -> bool {
    use ExprKind::*;
    matches!(kind, Field(..) | Index(..) | Binary(..) | Logic(..) | Cast(_) | Invoke(..))
        || matches!(kind, Lambda(_) | Assign(..) | CompoundAssign(..))
}

impl<'a> Printer<'a, Function<'a>> {
    /// The expression, unless it is missing, or is printed in the form `(e: T)`.
    fn bare(&self, id: ExprId) -> Option<&'a Expr> {
        let types = &self.body.types;
        types.get(id).filter(|expr| types.is_implied(expr))
    }

    fn ends_in_block(&self, id: ExprId) -> bool {
        use ExprKind::*;
        self.bare(id).is_some_and(|expr| {
            matches!(expr.kind, Block(..) | Unsafe(_) | If(..) | Match(..) | Switch(..))
                || matches!(expr.kind, Joins(..) | Loop(..))
        })
    }

    fn expr(&mut self, id: ExprId) {
        self.operand(id, Precedence::Any);
    }

    fn operand(&mut self, id: ExprId, least: Precedence) {
        let Some(expr) = self.body.types.get(id).filter(|_| self.open.insert(id)) else {
            return put!(self, "?expr{}", id.index());
        };
        let is_bare = self.bare(id).is_some();
        if is_bare && precedence(expr) >= least {
            self.node(id, expr);
        } else {
            self.text("(");
            self.node(id, expr);
            if !is_bare {
                put!(self, ": {}", self.speller.show(expr.ty));
            }
            self.text(")");
        }
        self.open.remove(id);
    }

    /// `before`, and then an operand.
    fn after(&mut self, before: &str, id: ExprId, least: Precedence) {
        self.text(before);
        self.operand(id, least);
    }

    fn arguments(&mut self, open: &str, args: &[ExprId]) {
        self.list((open, ")"), args.iter().copied(), Self::expr);
    }

    /// The left operand of `id`, and then its operator, which starts with a space if it wants one.
    fn left(&mut self, id: ExprId, (left, least): (ExprId, Precedence), operator: impl Display) {
        self.operand(left, least);
        let (exprs, operator) = (&self.body.body.exprs, operator.to_string());
        self.text(if operator.starts_with(' ') { " " } else { "" });
        if self.body.types.get(left).is_some() {
            self.marks.operator(&mut self.out, exprs.origin(id), exprs.origin(left));
        }
        self.text(operator.trim_start());
    }

    /// What is inside the blocks, if any, that hold nothing but one expression.
    fn inside_braces(&self, id: ExprId) -> ExprId {
        let inside = |&id: &ExprId| match &self.bare(id)?.kind {
            ExprKind::Block(statements, last) if statements.is_empty() => *last,
            _ => None,
        };
        // The bound stops at a block that contains itself.
        let chain = std::iter::successors(Some(id), inside);
        chain.take(self.body.body.exprs.capacity_used()).last().unwrap_or(id)
    }

    /// A branch or a body, in braces whether or not it is a block.
    fn block(&mut self, id: ExprId) {
        let id = self.inside_braces(id);
        match self.bare(id) {
            Some(Expr { kind: ExprKind::Block(..), .. }) => self.expr(id),
            _ => self.statements(&[], Some(id)),
        }
    }

    fn statements(&mut self, statements: &[ExprId], last: Option<ExprId>) {
        self.braces(|this| {
            for (index, &statement) in statements.iter().enumerate() {
                this.new_line();
                this.expr(statement);
                // At the end, only the `;` tells a statement from the block's value.
                let is_at_end = last.is_none() && index + 1 == statements.len();
                if is_at_end || !this.ends_in_block(statement) {
                    this.text(";");
                }
            }
            if let Some(last) = last {
                this.new_line();
                this.expr(last);
            }
        });
    }

    fn label(&mut self, before: &str, label: LabelId) {
        let written = self.body.body.labels.get(label).copied();
        let name = self.labels.of(label, Some(written.unwrap_or("?".into())), |_| false);
        put!(self, "{before}'{name}");
    }

    fn node(&mut self, id: ExprId, expr: &Expr) {
        use Precedence::{Any, Or, Postfix, Prefix};
        if !starts_with_operand(&expr.kind) {
            self.mark(self.body.body.exprs.origin(id));
        }
        match &expr.kind {
            ExprKind::Constant(constant) => self.constant(constant, expr.ty),
            ExprKind::NamedConst(callee) => self.list(("const ", ""), [*callee], Self::callee),
            ExprKind::Function(callee) => self.list(("fn ", ""), [*callee], Self::callee),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Deref(pointer) => self.after("*", *pointer, Prefix),
            ExprKind::Field(base, variant, index) => {
                self.left(id, (*base, Postfix), "");
                self.field(self.body.types.type_of(*base), *variant, *index);
            }
            ExprKind::Index(base, index) => {
                self.left(id, (*base, Postfix), "");
                self.list(("[", "]"), [*index], Self::expr);
            }
            ExprKind::Construct(variant, fields) => {
                self.construct(expr.ty, *variant, fields.iter().copied(), Self::expr);
            }
            ExprKind::Repeat(element) => self.repeat(expr.ty, |this| this.expr(*element)),
            ExprKind::Borrow(mutability, place) => {
                self.borrow(*mutability);
                self.operand(*place, Prefix);
            }
            ExprKind::Unary(op, operand) => {
                put!(self, "{op}");
                match self.bare(*operand) {
                    // Without them, `-(1i32)` would read as the literal `-1i32`.
                    Some(Expr { kind: ExprKind::Constant(_), .. }) => {
                        self.arguments("(", &[*operand])
                    }
                    _ => self.operand(*operand, Prefix),
                }
            }
            ExprKind::Binary(op, left, right) => {
                let (own, tighter) = infix(*op);
                let least = if op.is_comparison() { tighter } else { own };
                self.left(id, (*left, least), format_args!(" {op} "));
                self.operand(*right, tighter);
            }
            ExprKind::Logic(op, left, right) => {
                self.left(id, (*left, precedence(expr)), format_args!(" {op} "));
                let is_or = *op == LogicOp::Or;
                self.operand(*right, if is_or { Precedence::And } else { Precedence::Comparison });
            }
            ExprKind::Cast(operand) => {
                self.left(id, (*operand, Precedence::Cast), " as ");
                put!(self, "{}", self.speller.show(expr.ty));
            }
            ExprKind::Tag(operand) => self.arguments("tag!(", &[*operand]),
            ExprKind::Erase(operand) => self.arguments("erase!(", &[*operand]),
            ExprKind::Call(callee, args) => {
                self.callee(*callee);
                self.arguments("(", args);
            }
            ExprKind::Invoke(callable, args) => {
                self.left(id, (*callable, Postfix), ".call");
                self.arguments("(", args);
            }
            ExprKind::Mlir(block, inputs) => {
                self.mlir(block, expr.ty, inputs.iter().copied(), Self::expr);
            }
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::Lambda(lambda) => self.lambda(id, lambda, expr.ty),
            ExprKind::Let(pat, value) => self.let_(pat, *value),
            ExprKind::Assign(place, value) => {
                self.left(id, (*place, Or), " = ");
                self.expr(*value);
            }
            ExprKind::CompoundAssign(op, place, value) => {
                self.left(id, (*place, Or), format_args!(" {op}= "));
                self.expr(*value);
            }
            ExprKind::Block(statements, last) => self.statements(statements, *last),
            ExprKind::Unsafe(inside) => self.list(("unsafe ", ""), [*inside], Self::block),
            ExprKind::If(condition, yes, no) => self.if_(*condition, *yes, *no),
            ExprKind::Match(scrutinee, arms) => {
                self.after("match ", *scrutinee, Or);
                self.text(" ");
                let ty = self.body.types.type_of(*scrutinee);
                self.braces(|this| arms.iter().for_each(|arm| this.arm(arm, ty)));
            }
            ExprKind::Switch(value, cases, otherwise) => {
                self.after("switch ", *value, Or);
                self.text(" ");
                self.braces(|this| {
                    for &(case, body) in cases {
                        this.new_line();
                        this.constant(&Constant::Scalar(case), this.body.types.type_of(*value));
                        this.arm_body(body);
                    }
                    if let Some(body) = otherwise {
                        this.new_line();
                        this.text("_");
                        this.arm_body(*body);
                    }
                });
            }
            ExprKind::Joins(first, joins) => {
                self.text("join ");
                self.block(*first);
                for join in joins {
                    self.label(" at ", join.label);
                    self.binders(join.params.iter().copied());
                    self.text(" ");
                    self.block(join.body);
                }
            }
            ExprKind::Jump(label, args) => {
                self.label("jump ", *label);
                self.arguments("(", args);
            }
            ExprKind::Loop(label, body) => {
                self.label("", *label);
                self.text(": loop ");
                self.block(*body);
            }
            ExprKind::Break(label, value) => {
                self.label("break ", *label);
                value.iter().for_each(|&value| self.after(" ", value, Any));
            }
            ExprKind::Continue(label) => self.label("continue ", *label),
            ExprKind::Return(value) => {
                self.text("return");
                value.iter().for_each(|&value| self.after(" ", value, Any));
            }
        }
    }

    fn let_(&mut self, pat: &Pat, value: ExprId) {
        self.text("let ");
        self.pattern(pat);
        put!(self, ": {} = ", self.speller.show(pat.ty));
        self.expr(value);
    }

    fn if_(&mut self, condition: ExprId, yes: ExprId, no: Option<ExprId>) {
        self.after("if ", condition, Precedence::Or);
        self.text(" ");
        self.block(yes);
        if let Some(no) = no.map(|no| self.inside_braces(no)) {
            self.text(" else ");
            match self.bare(no) {
                Some(Expr { kind: ExprKind::If(..), .. }) => self.expr(no),
                _ => self.block(no),
            }
        }
    }

    fn arm(&mut self, arm: &Arm, scrutinee: Ty) {
        self.new_line();
        self.pattern(&arm.pat);
        if arm.pat.ty != scrutinee {
            put!(self, ": {}", self.speller.show(arm.pat.ty));
        }
        arm.guard.iter().for_each(|&guard| self.after(" if ", guard, Precedence::Or));
        self.arm_body(arm.body);
    }

    fn arm_body(&mut self, body: ExprId) {
        self.after(" => ", body, Precedence::Any);
        if !self.ends_in_block(body) {
            self.text(",");
        }
    }

    fn closure(&mut self, closure: &Closure) {
        put!(self, "closure#{} {}", closure.id.index(), if closure.is_move { "move " } else { "" });
        if let Some(captures) = &closure.captures {
            put!(self, "{}", captures.kind);
            self.list(("[", "] "), &captures.variables, |this, &(local, borrow)| {
                borrow.iter().for_each(|&mutability| this.borrow(mutability));
                this.local(local);
            });
        }
        self.list(("|", "|"), closure.params.iter().copied(), Self::binder);
        let signature = self.body.body.closures.get(closure.id);
        put!(self, " -> {} ", self.speller.show(signature.map_or(Ty::ERROR, |it| it.result)));
        self.block(closure.body);
    }

    fn lambda(&mut self, id: ExprId, lambda: &Lambda, ty: Ty) {
        self.left(id, (lambda.environment, Precedence::Or), " with lambda");
        self.binders(lambda.params.iter().copied());
        let result = match (ty.kind(), self.decls.adt_checked(ty).map(|adt| adt.kind)) {
            (TyKind::Adt(_, args), Some(AdtKind::Closure(closure))) => {
                closure.signature.result.substitute_checked(&args)
            }
            _ => None,
        };
        put!(self, " -> {} ", self.speller.show(result.unwrap_or(Ty::ERROR)));
        self.block(lambda.body);
    }
}
