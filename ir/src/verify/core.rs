//! The type checker of Core.
//!
//! Along with types it works out which expressions can finish, since one that cannot may call
//! itself `!`, and a branch that cannot has no say in the type of its `if` or `match`.

use super::closures::lambda_signature;
use super::rules::{ARGUMENT, CONDITION, RESULT, Rules, Site};
use super::{Check, Locate, Located, Rule, exists, require, scopes, tree};
use crate::core::{Body, Expr, ExprId, ExprKind, LabelId, Lambda, LocalId};
use crate::decls::{AdtDecl, AdtKind, FnId};
use crate::prim::Constant;
use crate::traits::{Bound, Solver};
use crate::ty::{Signature, Ty, TyKind};
use crate::{EntitySet, SecondaryMap, Span};

pub fn check(rules: Rules, function: FnId, body: &Body) -> Located {
    let decl = &rules.decls.functions[function];
    let is_void = |expr: &Expr| matches!(expr.kind, ExprKind::Constant(Constant::Void));
    tree::check(&body.exprs, Some(body.root), decl.span, is_void)?;
    scopes::check(body, decl.span)?;

    let mut checker = Checker {
        rules: rules.for_core(function, body.closures.as_values_slice()),
        body,
        result: Ty::NEVER,
        carried: SecondaryMap::new(),
        left: EntitySet::new(),
        finishing: EntitySet::new(),
    };
    for &signature in body.closures.values() {
        checker.rules.binder.signature(signature).at(decl.span)?;
    }
    checker.function(
        &body.params,
        body.root,
        checker.rules.decls.inner_signature(function),
        decl.span,
    )
}

pub struct Checker<'a> {
    pub rules: Rules<'a>,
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

    fn binders(&self, locals: &[LocalId]) -> Check<Vec<Ty>> {
        let types: Vec<_> = locals.iter().map(|&local| self.body.locals[local].ty).collect();
        types.iter().try_for_each(|&ty| self.rules.ty(ty)).map(|()| types)
    }

    fn function(&mut self, params: &[LocalId], body: ExprId, of: Signature, at: Span) -> Located {
        let params = self.binders(params).at(at)?;
        self.rules.parameters(&params, &of.params).at(at)?;
        let outer = std::mem::replace(&mut self.result, of.result);
        self.expr(body)?;
        self.result = outer;
        self.branch((Rule::Result, "the body"), body, of.result).at(self.body.exprs.span(body))
    }

    fn branch(&self, site: Site, id: ExprId, wanted: Ty) -> Check {
        if self.finishing.contains(id) {
            self.rules.same(site, self.ty(id), wanted)
        } else {
            Ok(())
        }
    }

    fn expr(&mut self, id: ExprId) -> Located {
        let (expr, span) = (&self.body.exprs[id], self.body.exprs.span(id));
        self.rules.ty(expr.ty).at(span)?;
        self.parts(expr, span)?;

        let finishes = self.finishes(expr);
        let found = self.rule(expr, self.ty(id), finishes).at(span)?;
        if finishes || expr.ty != Ty::NEVER {
            self.rules.same((Rule::Claimed, "this expression"), expr.ty, found).at(span)?;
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
                let signature =
                    exists(self.body.closures.get(closure.id), "a closure's type").at(span)?;
                return self.function(&closure.params, closure.body, *signature, span);
            }
            ExprKind::Lambda(lambda) => return self.lambda(lambda, expr.ty, span),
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

    /// A lambda is checked with no more than it will have once it is lifted.
    fn lambda(&mut self, lambda: &Lambda, ty: Ty, span: Span) -> Located {
        self.expr(lambda.environment)?;
        let decls = self.rules.decls;
        let (
            TyKind::Adt(_, args),
            Some(AdtDecl { kind: AdtKind::Closure(closure), generics, bounds, .. }),
        ) = (ty.kind(), decls.adt_of(ty))
        else {
            let message = format!("a lambda has type `{}`, which is no closure", decls.show(ty));
            return Err(Rule::ClosureCode.broken(message)).at(span);
        };
        let is_named =
            |(arg, name): (Ty, _)| matches!(arg.kind(), TyKind::Param(it) if it.name == name);
        let are_own = args.into_iter().zip(generics.iter().copied()).all(is_named);
        require!(ClosureCode, are_own, "`{}` is not at its own type parameters", decls.show(ty))
            .at(span)?;
        let signature = lambda_signature(ty, *closure, self.rules.callable(ty).at(span)?);

        let bounds: Vec<Bound> =
            bounds.iter().map(|it| it.predicate.substitute(&args).into()).collect();
        let outer = self.rules.clone();
        self.rules.solver = Solver::new(decls, &bounds);
        self.rules.binder = outer.binder.narrowed(args);
        self.function(&lambda.params, lambda.body, signature, span)?;
        self.rules = outer;
        Ok(())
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
        let only = |checked: Check, ty: Ty| checked.map(|()| ty);
        match &expr.kind {
            Local(local) => Ok(self.body.locals[*local].ty),
            Closure(closure) => Ok(Ty::new(TyKind::Closure(closure.id))),
            Lambda(lambda) => Ok(self.ty(lambda.environment)),
            Let(..) => Ok(Ty::VOID),
            Block(..) | Unsafe(_) if !finishes => Ok(claimed),
            Block(_, Some(last)) | Unsafe(last) => Ok(self.ty(*last)),
            Block(_, None) => Ok(Ty::VOID),
            If(..) | Match(..) | Switch(..) | Joins(..) => {
                self.selector(expr, claimed)?;
                let mut branches = branches(expr).into_iter();
                only(
                    branches
                        .try_for_each(|it| self.branch((Rule::Branch, "a branch"), it, claimed)),
                    claimed,
                )
            }
            Loop(..) => Ok(claimed),
            Jump(label, args) => {
                let args = self.types(args.iter().copied());
                only(rules.all_fit(ARGUMENT, &args, &self.carried[*label]), Ty::NEVER)
            }
            Break(label, value) => {
                let found = value.map_or(Ty::VOID, |value| self.ty(value));
                let site = (Rule::Branch, "the value of a `break`");
                rules.all_fit(site, &[found], &self.carried[*label])?;
                if found != Ty::NEVER {
                    self.left.insert(*label);
                }
                Ok(Ty::NEVER)
            }
            Continue(_) => Ok(Ty::NEVER),
            Return(value) => {
                let found = value.map_or(Ty::VOID, |value| self.ty(value));
                only(rules.fits(RESULT, found, self.result), Ty::NEVER)
            }
            operation => rules.operation(&self.body.exprs, operation, claimed),
        }
    }

    /// Checks what picks among the branches of an expression.
    fn selector(&self, expr: &Expr, claimed: Ty) -> Check {
        let condition = |id| self.rules.fits(CONDITION, self.ty(id), Ty::BOOL);
        match &expr.kind {
            ExprKind::If(test, _, None) if self.finishing.contains(*test) => {
                let site = (Rule::Branch, "an `if` with no `else`");
                condition(*test).and(self.rules.same(site, claimed, Ty::VOID))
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
