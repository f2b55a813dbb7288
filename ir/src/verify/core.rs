//! The type checker of Core.
//!
//! Along with types it works out which expressions can finish, since one that cannot may call
//! itself `!`, and a branch that cannot has no say in the type of its `if` or `match`.

use super::declarations::lambda_signature;
use super::rules::{self, Rules};
use super::{Check, Locate, Located, require, scopes, tree};
use crate::core::{Body, Expr, ExprId, ExprKind, LabelId, LocalId, Program};
use crate::decls::{AdtDecl, AdtKind, Callee, FnId};
use crate::prim::{BinaryOp, Constant};
use crate::traits::TraitRef;
use crate::tree::Node;
use crate::ty::{Signature, Ty, TyKind};
use crate::{EntitySet, Lang, SecondaryMap, Span};

pub fn check(program: &Program, function: FnId, body: &Body) -> Located {
    let decl = &program.decls.functions[function];
    let is_void = |expr: &Expr| matches!(expr.kind, ExprKind::Constant(Constant::Void));
    tree::check(&body.exprs, Some(body.root), decl.span, is_void)?;
    scopes::check(body, decl.span)?;

    let mut checker = Checker {
        rules: Rules::of_core(program, function, body.closures.as_values_slice()),
        body,
        result: Ty::NEVER,
        carried: SecondaryMap::new(),
        left: EntitySet::new(),
        finishing: EntitySet::new(),
    };
    for &signature in body.closures.values() {
        checker.rules.binder.signature(signature).at(decl.span)?;
    }
    checker.function(&body.params, body.root, program.decls.inner_signature(function), decl.span)
}

pub struct Checker<'a> {
    pub rules: Rules<'a, Body>,
    pub body: &'a Body,
    /// What the innermost closure, lambda or function returns.
    result: Ty,
    /// The types of the values that a `break` or `jump` to each label takes along.
    carried: SecondaryMap<LabelId, Vec<Ty>>,
    /// The loops that some `break` leaves.
    left: EntitySet<LabelId>,
    finishing: EntitySet<ExprId>,
}

impl Checker<'_> {
    fn ty(&self, id: ExprId) -> Ty {
        self.rules.solver.normalize(self.body.exprs[id].ty)
    }

    fn types(&self, ids: impl IntoIterator<Item = ExprId>) -> Vec<Ty> {
        ids.into_iter().map(|id| self.ty(id)).collect()
    }

    fn binders(&mut self, locals: &[LocalId]) -> Check<Vec<Ty>> {
        let types: Vec<_> = locals.iter().map(|&local| self.body.locals[local].ty).collect();
        self.rules.binder.all(types.iter().copied()).map(|()| types)
    }

    fn function(&mut self, params: &[LocalId], body: ExprId, of: Signature, at: Span) -> Located {
        let params = self.binders(params).at(at)?;
        self.rules.parameters(&params, &of.params).at(at)?;
        let outer = std::mem::replace(&mut self.result, of.result);
        self.expr(body)?;
        self.result = outer;
        self.branch("the body", body, of.result).at(self.body.exprs.span(body))
    }

    fn branch(&self, what: &str, id: ExprId, wanted: Ty) -> Check {
        if self.finishing.contains(id) {
            self.rules.same(what, self.ty(id), wanted)
        } else {
            Ok(())
        }
    }

    fn expr(&mut self, id: ExprId) -> Located {
        let (expr, span) = (&self.body.exprs[id], self.body.exprs.span(id));
        self.rules.binder.ty(expr.ty).at(span)?;
        self.parts(expr, span)?;

        let finishes = self.finishes(expr);
        let found = self.rule(expr, self.ty(id), finishes).at(span)?;
        if finishes || expr.ty != Ty::NEVER {
            let what = format_args!("a `{:?}` expression", expr.form());
            self.rules.same(what, expr.ty, found).at(span)?;
        }
        if finishes && expr.ty != Ty::NEVER {
            self.finishing.insert(id);
        }
        Ok(())
    }

    /// Checks all that is inside an expression, each part in the setting that it needs.
    fn parts(&mut self, expr: &Expr, span: Span) -> Located {
        match &expr.kind {
            ExprKind::Closure(closure) => {
                let signature = self.body.closures.get(closure.id);
                let signature = signature.ok_or("a closure has no signature".into()).at(span)?;
                return self.function(&closure.params, closure.body, *signature, span);
            }
            ExprKind::Lambda(lambda) => {
                self.expr(lambda.environment)?;
                let signature = self.lambda_signature(expr.ty).at(span)?;
                return self.function(&lambda.params, lambda.body, signature, span);
            }
            ExprKind::Loop(label, _) => {
                self.carried[*label] = vec![expr.ty];
                self.left.remove(*label);
            }
            ExprKind::Joins(_, joins) => {
                for join in joins {
                    self.carried[join.label] = self.binders(&join.params).at(span)?;
                }
            }
            _ => {}
        }
        tree::each_child(expr, |child| self.expr(child))?;
        match expr.kind {
            ExprKind::Let(_, value) | ExprKind::Match(value, _) => {
                expr.patterns().try_for_each(|pat| self.pattern(pat, self.ty(value)))
            }
            _ => Ok(()),
        }
    }

    fn lambda_signature(&self, ty: Ty) -> Check<Signature> {
        let Some(AdtKind::Closure(closure)) = self.rules.decls.adt_of(ty).map(|adt| adt.kind)
        else {
            return Err(format!(
                "a lambda has type `{}`, which is no closure",
                self.rules.show(ty)
            ));
        };
        Ok(lambda_signature(ty, closure, self.rules.callable(ty)?))
    }

    /// Whether control can get past an expression whose parts have been checked.
    fn finishes(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        let finishes = |id: ExprId| self.finishing.contains(id);
        match &expr.kind {
            Jump(..) | Break(..) | Continue(_) | Return(_) => false,
            Closure(_) | Lambda(_) => true,
            Loop(label, _) => self.left.contains(*label),
            Logic(_, first, _) | If(first, _, None) => finishes(*first),
            Match(first, _) if expr.ty == Ty::VOID && self.ty(*first).as_prim().is_some() => {
                finishes(*first)
            }
            If(first, ..) | Match(first, _) | Switch(first, ..) => {
                finishes(*first) && branches(expr).into_iter().any(finishes)
            }
            Joins(..) => branches(expr).into_iter().any(finishes),
            _ => tree::each_child(expr, |child| if finishes(child) { Ok(()) } else { Err(()) })
                .is_ok(),
        }
    }

    /// The type that an expression should have. Some forms only check the one `claimed` for them.
    fn rule(&mut self, expr: &Expr, claimed: Ty, finishes: bool) -> Check<Ty> {
        use ExprKind::*;
        let rules = &self.rules;
        let is_never = |id: &ExprId| self.ty(*id) == Ty::NEVER;
        let only = |checked: Check, ty: Ty| checked.map(|()| ty);
        match &expr.kind {
            // The operand stands for a value of whatever type would make this right.
            Deref(a)
            | Field(a, ..)
            | Index(a, _)
            | Borrow(_, a)
            | Unary(_, a)
            | Cast(a)
            | Tag(a)
            | Erase(a)
            | Invoke(a, _)
            | Assign(a, _)
            | CompoundAssign(_, a, _)
                if is_never(a) =>
            {
                Ok(claimed)
            }
            Binary(_, a, b) | CompoundAssign(_, a, b) if is_never(a) || is_never(b) => Ok(claimed),

            Constant(constant) => only(rules.constant(constant, claimed), claimed),
            NamedConst(callee) => self.named_const(*callee),
            Function(callee) => Ok(Ty::new(TyKind::FnPtr(self.rules.callee(*callee)?))),
            Local(local) => Ok(self.body.locals[*local].ty),
            Deref(pointer) => rules.deref(self.ty(*pointer)),
            Field(base, variant, index) => rules.field(self.ty(*base), *variant, *index),
            Index(base, index) => rules.index(self.ty(*base), self.ty(*index)),
            Construct(variant, fields) => {
                let mut fields = fields.clone();
                fields.sort_unstable();
                let are_distinct = fields.iter().map(|it| it.0).eq(0..fields.len() as u32);
                require!(are_distinct, "a field is given twice, or not at all")?;
                let types = self.types(fields.iter().map(|it| it.1));
                only(rules.construct(claimed, *variant, &types), claimed)
            }
            Repeat(element) => only(rules.repeat(claimed, self.ty(*element)), claimed),
            Borrow(mutability, operand) => Ok(self.ty(*operand).reference(*mutability)),
            Unary(op, operand) => match self.ty(*operand) {
                ty if ty.as_prim().is_some_and(|prim| op.accepts(prim)) => Ok(ty),
                ty => {
                    self.overloaded(op.method(), &[ty]).ok_or_else(|| rules.no_operator(op, &[ty]))
                }
            },
            Binary(op, left, right) => self.binary(*op, self.ty(*left), self.ty(*right)),
            Logic(_, left, right) => only(
                rules.all_fit("an operand", &self.types([*left, *right]), &[Ty::BOOL; 2]),
                Ty::BOOL,
            ),
            Cast(operand) => {
                let from = self.ty(*operand);
                let numbers_variant = self.is_plain_enum(from) && rules::is_integer(claimed);
                only(rules.cast(from, claimed, numbers_variant), claimed)
            }
            Tag(operand) => rules.tag(self.ty(*operand)),
            Erase(operand) => rules.erase(self.ty(*operand)),
            Call(callee, args) => {
                let signature = self.rules.callee(*callee)?;
                self.rules.call(signature, &self.types(args.iter().copied()))
            }
            Invoke(callable, args) => {
                rules.call(rules.callable(self.ty(*callable))?, &self.types(args.iter().copied()))
            }
            Mlir(block, inputs) => only(rules::mlir(block, inputs.len()), claimed),
            Closure(closure) => Ok(Ty::new(TyKind::Closure(closure.id))),
            Lambda(lambda) => Ok(self.ty(lambda.environment)),

            Let(..) => Ok(Ty::VOID),
            Assign(place, value) => self.assignment(*place, self.ty(*value)),
            CompoundAssign(op, place, value) => {
                self.assignment(*place, self.binary(*op, self.ty(*place), self.ty(*value))?)
            }
            Block(..) | Unsafe(_) if !finishes => Ok(claimed),
            Block(_, Some(last)) | Unsafe(last) => Ok(self.ty(*last)),
            Block(_, None) => Ok(Ty::VOID),
            If(..) | Match(..) | Switch(..) | Joins(..) => {
                self.selector(expr, claimed)?;
                let mut branches = branches(expr).into_iter();
                only(branches.try_for_each(|it| self.branch("a branch", it, claimed)), claimed)
            }
            Loop(..) => Ok(claimed),
            Jump(label, args) => {
                let args = self.types(args.iter().copied());
                only(rules.all_fit("an argument", &args, &self.carried[*label]), Ty::NEVER)
            }
            Break(label, value) => {
                let found = value.map_or(Ty::VOID, |value| self.ty(value));
                rules.all_fit("the value of a `break`", &[found], &self.carried[*label])?;
                if found != Ty::NEVER {
                    self.left.insert(*label);
                }
                Ok(Ty::NEVER)
            }
            Continue(_) => Ok(Ty::NEVER),
            Return(value) => {
                let found = value.map_or(Ty::VOID, |value| self.ty(value));
                only(rules.fits("the result", found, self.result), Ty::NEVER)
            }
        }
    }

    /// Checks what picks among the branches of an expression.
    fn selector(&self, expr: &Expr, claimed: Ty) -> Check {
        let condition = |id| self.rules.fits("a condition", self.ty(id), Ty::BOOL);
        match &expr.kind {
            ExprKind::If(test, _, None) if self.finishing.contains(*test) => {
                condition(*test).and(self.rules.same("an `if` with no `else`", claimed, Ty::VOID))
            }
            ExprKind::If(test, ..) => condition(*test),
            ExprKind::Match(_, arms) => {
                arms.iter().filter_map(|it| it.guard).try_for_each(condition)
            }
            ExprKind::Switch(value, cases, _) => {
                self.rules.cases(self.ty(*value), cases.iter().map(|&(case, _)| case))
            }
            _ => Ok(()),
        }
    }

    pub fn named_const(&mut self, callee: Callee) -> Check<Ty> {
        let signature = self.rules.callee(callee)?;
        let decl = &self.rules.decls.functions[callee.function];
        require!(decl.is_const(), "`{}` is not a const", decl.name).map(|()| signature.result)
    }

    fn assignment(&self, place: ExprId, value: Ty) -> Check<Ty> {
        require!(self.body.exprs.is_place(place), "the target of an assignment is not a place")?;
        self.rules.fits("the assigned value", value, self.ty(place)).map(|()| Ty::VOID)
    }

    fn is_plain_enum(&self, ty: Ty) -> bool {
        self.rules.decls.adt_of(ty).is_some_and(AdtDecl::is_plain_enum)
    }

    fn binary(&self, op: BinaryOp, left: Ty, right: Ty) -> Check<Ty> {
        let compares_tags = rules::is_equality(op) && left == right && self.is_plain_enum(left);
        let is_ordering = op.is_comparison() && !rules::is_equality(op);
        let partially = || self.implemented(Lang::PartialOrd, &[left, right]).map(|_| Ty::BOOL);
        rules::primitive_binary(op, left, right)
            .or(compares_tags.then_some(Ty::BOOL))
            .or_else(|| self.overloaded(op.method(), &[left, right]))
            .or_else(|| is_ordering.then(partially)?)
            .ok_or_else(|| self.rules.no_operator(op, &[left, right]))
    }

    /// An operator's trait for these operands, if they have it. One that takes no right-hand type
    /// wants both alike.
    fn implemented(&self, lang: Lang, operands: &[Ty]) -> Option<TraitRef> {
        let decls = self.rules.decls;
        let id = decls.lang.contains_key(&lang).then(|| decls.lang_trait(lang))?;
        let (args, rest) = operands.split_at_checked(decls.traits[id].generics.len())?;
        let goal = TraitRef { id, args: args.into() };
        (rest.iter().all(|&ty| ty == args[0]) && self.rules.solver.may_hold(goal)).then_some(goal)
    }

    /// The result of the method that stands for an operator.
    fn overloaded(&self, (lang, method): (Lang, &str), operands: &[Ty]) -> Option<Ty> {
        let (decls, goal) = (self.rules.decls, self.implemented(lang, operands)?);
        let function = decls.member(&decls.traits[goal.id].functions, method.into())?;
        Some(self.rules.solver.signature(Callee { function, args: goal.args }).result)
    }
}

/// The parts of a choice, of which one gives its value.
fn branches(expr: &Expr) -> Vec<ExprId> {
    match &expr.kind {
        ExprKind::If(_, yes, no) => [*yes].into_iter().chain(*no).collect(),
        ExprKind::Match(_, arms) => arms.iter().map(|arm| arm.body).collect(),
        ExprKind::Switch(_, cases, last) => cases.iter().map(|it| it.1).chain(*last).collect(),
        ExprKind::Joins(first, joins) => joins.iter().map(|it| it.body).chain([*first]).collect(),
        _ => Vec::new(),
    }
}
