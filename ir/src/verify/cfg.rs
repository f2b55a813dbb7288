//! The type checker of Cfg.

use super::rules::{self, Rules};
use super::{Check, Locate, Located, require};
use crate::cfg::{
    BlockId, Body, LocalId, Operand, Place, Program, Rvalue, Statement, Step, Terminator,
};
use crate::decls::FnId;
use crate::ty::{Ty, TyKind};

pub fn check(program: &Program, function: FnId, body: &Body) -> Located {
    let decl = &program.decls.functions[function];
    let mut checker = Checker { rules: Rules::new(program, function, &[]), body };
    for local in body.locals.values() {
        checker.rules.binder.ty(local.ty).at(local.origin.span)?;
    }
    let params: Check<Vec<_>> = body.params().map(|param| checker.local(param)).collect();
    checker.rules.parameters(&params.at(decl.span)?, &decl.signature.params).at(decl.span)?;

    require!(!body.blocks.is_empty(), "there is no entry block").at(decl.span)?;
    for block in body.blocks.values() {
        for statement in &block.statements {
            checker.statement(statement).at(statement.origin.span)?;
        }
        checker.terminator(&block.terminator, decl.signature.result).at(block.origin.span)?;
    }
    Ok(())
}

struct Checker<'a> {
    rules: Rules<'a, Body>,
    body: &'a Body,
}

impl Checker<'_> {
    fn local(&self, local: LocalId) -> Check<Ty> {
        let local = self.body.locals.get(local).ok_or("a local does not exist")?;
        Ok(self.rules.solver.normalize(local.ty))
    }

    fn place(&self, place: &Place) -> Check<Ty> {
        place.path.iter().try_fold(self.local(place.local)?, |base, &step| match step {
            Step::Deref => self.rules.deref(base),
            Step::Field(variant, index) => self.rules.field(base, variant, index),
            Step::Index(index) => self.rules.index(base, self.local(index)?),
        })
    }

    fn operand(&self, operand: &Operand) -> Check<Ty> {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => self.place(place),
            Operand::Constant(constant, ty) => self.rules.constant(constant, *ty).map(|()| *ty),
        }
    }

    fn operands(&self, operands: &[Operand]) -> Check<Vec<Ty>> {
        operands.iter().map(|operand| self.operand(operand)).collect()
    }

    fn statement(&mut self, statement: &Statement) -> Check {
        self.rules.binder.ty(statement.ty)?;
        let value = self.rvalue(&statement.value, self.rules.solver.normalize(statement.ty))?;
        self.rules.same("the statement", statement.ty, value)?;
        let Some(target) = &statement.target else { return Ok(()) };
        self.rules.same("the assigned value", value, self.place(target)?)
    }

    /// The type of `value`. Some forms only check the type that is `claimed` for them.
    fn rvalue(&mut self, value: &Rvalue, claimed: Ty) -> Check<Ty> {
        let rules = &self.rules;
        match value {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Function(callee) => Ok(Ty::new(TyKind::FnPtr(self.rules.callee(*callee)?))),
            Rvalue::Borrow(mutability, place) => Ok(self.place(place)?.reference(*mutability)),
            Rvalue::Construct(variant, fields) => {
                rules.construct(claimed, *variant, &self.operands(fields)?).map(|()| claimed)
            }
            Rvalue::Repeat(operand) => {
                rules.repeat(claimed, self.operand(operand)?).map(|()| claimed)
            }
            Rvalue::Unary(op, operand) => match self.operand(operand)? {
                ty if ty.as_prim().is_some_and(|prim| op.accepts(prim)) => Ok(ty),
                ty => Err(rules.no_operator(op, &[ty])),
            },
            Rvalue::Binary(op, left, right) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                let result = rules::primitive_binary(*op, left, right);
                result.ok_or_else(|| rules.no_operator(op, &[left, right]))
            }
            Rvalue::Cast(operand) => {
                let from = self.operand(operand)?;
                let to_reference =
                    matches!((from.kind(), claimed.kind()), (TyKind::Ptr(..), TyKind::Ref(..)));
                rules.cast(from, claimed, to_reference).map(|()| claimed)
            }
            Rvalue::Drop(place) | Rvalue::End(place) => self.place(place).map(|_| Ty::VOID),
            Rvalue::Tag(place) => rules.tag(self.place(place)?),
            Rvalue::Erase(operand) => rules.erase(self.operand(operand)?),
            Rvalue::Call(callee, args) => {
                let signature = self.rules.callee(*callee)?;
                self.rules.call(signature, &self.operands(args)?)
            }
            Rvalue::Invoke(callable, args) => {
                rules.call(rules.callable(self.operand(callable)?)?, &self.operands(args)?)
            }
            Rvalue::Mlir(block, inputs) => {
                rules::mlir(block, self.operands(inputs)?.len()).map(|()| claimed)
            }
        }
    }

    fn terminator(&self, terminator: &Terminator, result: Ty) -> Check {
        for &successor in terminator.successors() {
            require!(self.body.blocks.is_valid(successor), "a jump goes to no block")?;
            require!(successor != BlockId::ENTRY, "a jump goes to the entry block")?;
        }
        match terminator {
            Terminator::Goto(_) | Terminator::Unreachable => Ok(()),
            Terminator::If(condition, ..) => {
                self.rules.same("a condition", self.operand(condition)?, Ty::BOOL)
            }
            Terminator::Switch(value, cases, _) => {
                self.rules.cases(self.operand(value)?, cases.iter().map(|&(case, _)| case))
            }
            Terminator::Return(value) => {
                self.rules.same("the result", self.operand(value)?, result)
            }
        }
    }
}
