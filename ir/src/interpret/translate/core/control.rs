//! Blocks, branches and jumps.

use super::Translator;
use super::scopes::Scope;
use crate::core::{ExprId, ExprKind, Join, LocalId};
use crate::interpret::code::{Label, Op, Slot};
use crate::prim::LogicOp;

/// What a label stands for. `owned` is how many things are, where it is bound.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Loop { top: Label, exit: Label, result: Slot, owned: usize },
    Join { start: Label, params: &'a [LocalId], owned: usize },
}

impl<'a> Translator<'_, 'a> {
    pub(super) fn control(&mut self, to: Slot, id: ExprId) -> Option<()> {
        use ExprKind::*;
        let end = self.asm.label();
        match self.body.exprs[id].kind {
            Block(ref statements, last) => self.scoped(self.block_scope(to), |this| {
                this.statements(statements)?;
                last.map_or(Some(()), |last| this.evaluate(to, last))
            })?,
            Unsafe(block) => self.evaluate(to, block)?,
            Logic(op, left, right) => {
                let (left, unsettled) = (self.condition(left)?, self.asm.label());
                self.asm.copy(to, left);
                self.asm.jump_unless(left, op == LogicOp::And, end);
                self.branch(unsettled, to, right, end);
            }
            If(condition, then, otherwise) => {
                let (condition, [yes, no]) =
                    (self.condition(condition)?, [(); 2].map(|()| self.asm.label()));
                self.asm.emit(Op::Branch { condition, yes, no: otherwise.map_or(end, |_| no) });
                self.branch(yes, to, then, end);
                otherwise.into_iter().for_each(|otherwise| self.branch(no, to, otherwise, end));
            }
            Switch(tested, ref cases, last) => {
                let (value, ty) = (self.condition(tested)?, self.asm.held_as(self.ty(tested)));
                let labels: Box<[_]> =
                    cases.iter().map(|case| (case.0, self.asm.label())).collect();
                let otherwise = self.asm.label();
                self.asm.emit(Op::Switch { value, ty, cases: labels.clone(), otherwise });
                for (&(_, label), &(_, body)) in labels.iter().zip(cases) {
                    self.branch(label, to, body, end);
                }
                match last {
                    Some(last) => self.branch(otherwise, to, last, end),
                    None => {
                        self.asm.bind(otherwise);
                        self.asm.unreachable();
                    }
                }
            }
            Joins(first, ref joins) => self.joins(to, first, joins, end),
            Jump(label, ref args) => {
                let Target::Join { start, params, owned } = self.targets[&label] else {
                    wrong_label()
                };
                for (&param, value) in params.iter().zip(self.values(args)?) {
                    let param = self.local(param);
                    self.asm.write(param, value);
                }
                self.unwind_to(owned);
                self.asm.emit(Op::Jump(start));
            }
            Loop(label, body) => {
                let (top, discarded) = (self.asm.label(), self.asm.slot(self.ty(body)));
                self.targets.insert(
                    label,
                    Target::Loop { top, exit: end, result: to, owned: self.owned.len() },
                );
                self.branch(top, discarded, body, top);
            }
            Break(label, value) => {
                let Target::Loop { exit, result, owned, .. } = self.targets[&label] else {
                    wrong_label()
                };
                value.map_or(Some(()), |value| self.evaluate(result, value))?;
                self.unwind_to(owned);
                self.asm.emit(Op::Jump(exit));
            }
            Continue(label) => {
                let Target::Loop { top, owned, .. } = self.targets[&label] else { wrong_label() };
                self.unwind_to(owned);
                self.asm.emit(Op::Jump(top));
            }
            Return(value) => self.leave_with(value)?,
            _ => unreachable!("only control flow is sent here"),
        }
        self.asm.bind(end);
        Some(())
    }

    /// Returns from the function.
    pub(super) fn leave_with(&mut self, value: Option<ExprId>) -> Option<()> {
        value.map_or(Some(()), |value| self.evaluate(self.result, value))?;
        let lent = value.and_then(|it| self.body.exprs[it].ty.pointee());
        if lent.is_some_and(|it| self.generic.solver.decls.dense(it).is_some()) {
            self.asm.emit(Op::Outlast(self.result));
        }
        self.unwind_to(0);
        self.asm.return_value(self.result);
        Some(())
    }

    /// From `start`, evaluates `body` and goes on at `end`.
    pub(super) fn branch(&mut self, start: Label, to: Slot, body: ExprId, end: Label) {
        self.asm.bind(start);
        if self.scoped(Scope::Branch, |this| this.evaluate(to, body)).is_some() {
            self.asm.emit(Op::Jump(end));
        }
    }

    fn joins(&mut self, to: Slot, first: ExprId, joins: &'a [Join], end: Label) {
        let starts: Vec<Label> = joins.iter().map(|_| self.asm.label()).collect();
        for (join, &start) in joins.iter().zip(&starts) {
            self.targets.insert(
                join.label,
                Target::Join { start, params: &join.params, owned: self.owned.len() },
            );
        }
        let here = self.asm.label();
        self.branch(here, to, first, end);
        for (join, start) in joins.iter().zip(starts) {
            self.asm.bind(start);
            let finished = self.scoped(Scope::Branch, |this| {
                for &param in &join.params {
                    let param = this.local(param);
                    this.own(param, Scope::Block);
                }
                this.evaluate(to, join.body)
            });
            finished.inspect(|()| self.asm.emit(Op::Jump(end)));
        }
    }
}

fn wrong_label() -> ! {
    unreachable!("the verifier keeps loops and join points apart")
}
