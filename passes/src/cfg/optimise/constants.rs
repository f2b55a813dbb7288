//! Computes the values that are the same on every run, and the branches that they decide.
//!
//! ```vx-before
//! bb1(step: i32, sum: i32):
//!   let is_slow: bool = step != 1i32
//!   if is_slow goto bb2 else bb3
//! ```
//! ```vx-after
//! bb1(step: i32, sum: i32):
//!   let is_slow: bool = false
//!   goto bb2
//! ```
//!
//! It is an optimist. It starts by assuming that no block runs and no value varies, and gives that up only
//! where it must. So it finds a constant that goes round a loop and is changed only in a branch that the
//! constant itself rules out. Folding values and then removing branches would never get started.
//!
//! A value's state can only fall, from unseen to constant to varying, and only its users are then looked at
//! again. So the time is linear.
//!
//! Wegman and Zadeck, "Constant Propagation with Conditional Branches" (TOPLAS 1991).

use vx_ir::cfg::{
    BlockId, Body, Definition, LocalId, Operand, Rvalue, Statement, Terminator, Values,
};
use vx_ir::prim::{self, Scalar};
use vx_ir::{EntitySet, SecondaryMap};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "constants",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks, Fact::NoDrops],
    ensures: &[],
    source: include_str!("constants.rs"),
    run: Run::CfgFunction(run),
};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Nothing that runs has defined it yet.
    #[default]
    Unseen,
    /// It may as well be any constant that it meets.
    Undefined,
    Constant(Scalar),
    Varying,
}

/// A statement of a block, by its number. The terminator has the last.
type Point = (BlockId, u32);

struct Solver<'a> {
    body: &'a Body,
    values: Values,
    states: SecondaryMap<LocalId, State>,
    /// Each value with a point that reads it, sorted.
    users: Vec<(LocalId, Point)>,
    reached: EntitySet<BlockId>,
    pending: Vec<Point>,
}

fn run(body: &mut Body, cx: &mut FnCx) {
    let states = Solver::new(body, Values::of(body, cx.decls)).solve();
    let constant = |local| if let State::Constant(it) = states[local] { Some(it) } else { None };
    let Body { blocks, locals, .. } = body;
    let operand =
        |local: LocalId| Some(Operand::scalar(constant(local)?, locals[local].ty.as_prim()?));
    for block in blocks.values_mut() {
        for statement in &mut block.statements {
            if let Some(known) = statement.defines().and_then(operand) {
                statement.value = Rvalue::Use(known);
            }
        }
        block.for_each_operand_mut(|it| {
            if let Some(known) = it.as_local().and_then(operand) {
                *it = known;
            }
        });
        block.fold_branch();
    }
    body.keep_blocks(&body.reverse_postorder());
}

impl<'a> Solver<'a> {
    fn new(body: &'a Body, values: Values) -> Solver<'a> {
        let mut users = Vec::new();
        let mut states = SecondaryMap::with_capacity(body.locals.len());
        for (local, decl) in &body.locals {
            let is_defined_here =
                values.definition(local).is_some_and(|it| it != Definition::Param);
            if !is_defined_here || decl.ty.as_prim().is_none() {
                states[local] = State::Varying;
            }
        }
        for (id, block) in &body.blocks {
            let mut note = |operand: &Operand, number: usize| {
                let local = operand.as_local().filter(|&it| states[it] == State::Unseen);
                users.extend(local.map(|it| (it, (id, number as u32))));
            };
            for (number, statement) in block.statements.iter().enumerate() {
                statement.value.for_each_operand(|operand| note(operand, number));
            }
            block.terminator.for_each_operand(|operand| note(operand, block.statements.len()));
        }
        users.sort_unstable();
        Solver { body, values, states, users, reached: EntitySet::new(), pending: Vec::new() }
    }

    fn solve(mut self) -> SecondaryMap<LocalId, State> {
        self.reach(BlockId::ENTRY);
        while let Some((id, number)) = self.pending.pop() {
            let block = &self.body.blocks[id];
            match block.statements.get(number as usize) {
                Some(statement) => self.statement(statement),
                None => self.terminator(&block.terminator),
            }
        }
        self.states
    }

    fn reach(&mut self, block: BlockId) {
        if self.reached.insert(block) {
            let last = self.body.blocks[block].statements.len() as u32;
            self.pending.extend((0..=last).rev().map(|number| (block, number)));
        }
    }

    fn state(&self, operand: &Operand) -> State {
        match operand {
            Operand::Undefined(_) => State::Undefined,
            _ if let Some(value) = operand.as_scalar() => State::Constant(value),
            _ => operand.as_local().map_or(State::Varying, |local| self.states[local]),
        }
    }

    fn constant(&self, operand: &Operand) -> Option<Scalar> {
        if let State::Constant(value) = self.state(operand) { Some(value) } else { None }
    }

    fn statement(&mut self, statement: &Statement) {
        let Some(local) = statement.defines().filter(|&it| self.values.contains(it)) else {
            return;
        };
        let mut is_early = false;
        statement.value.for_each_operand(|it| is_early |= self.state(it) == State::Unseen);
        let state = match &statement.value {
            Rvalue::Use(operand) => self.state(operand),
            _ if is_early => return,
            _ => fold(statement, self.body, |it| self.constant(it))
                .map_or(State::Varying, State::Constant),
        };
        self.lower(local, state);
    }

    fn terminator(&mut self, terminator: &Terminator) {
        if let Terminator::Goto(target, arguments) = terminator {
            for (&param, argument) in self.body.blocks[*target].params.iter().zip(arguments) {
                self.lower(param, self.state(argument));
            }
        }
        let mut is_early = false;
        terminator.for_each_operand(|it| is_early |= self.state(it) == State::Unseen);
        match terminator.target_given(|operand| self.constant(operand)) {
            _ if is_early => {}
            Some(only) => self.reach(only),
            None => terminator.successors().for_each(|&next| self.reach(next)),
        }
    }

    fn lower(&mut self, local: LocalId, to: State) {
        self.states[local] = match (self.states[local], to) {
            (State::Varying, _) | (_, State::Unseen) => return,
            (old, new) if old == new => return,
            (State::Unseen | State::Undefined, new) => new,
            (State::Constant(_), State::Undefined) => return,
            (State::Constant(_), _) => State::Varying,
        };
        let first = self.users.partition_point(|it| it.0 < local);
        let users = self.users[first..].iter().take_while(|it| it.0 == local);
        self.pending.extend(users.map(|it| it.1).filter(|point| self.reached.contains(point.0)));
    }
}

/// The result of a statement, if it follows from the operands that `value` knows. Which NaN an operation
/// gives depends on the target, so that is left to it.
pub fn fold(
    statement: &Statement,
    body: &Body,
    value: impl Fn(&Operand) -> Option<Scalar>,
) -> Option<Scalar> {
    let ty = statement.ty.as_prim()?;
    let typed = |operand: &Operand| {
        let ty = if let Operand::Constant(_, ty) = operand {
            *ty
        } else {
            body.locals[operand.as_local()?].ty
        };
        Some((value(operand)?, ty.as_prim()?))
    };
    let result = match &statement.value {
        Rvalue::Use(a) => return value(a),
        Rvalue::Select(all) => {
            return value(&all[if value(&all[0])? == true.into() { 1 } else { 2 }]);
        }
        Rvalue::Unary(op, a) => op.apply(ty, value(a)?),
        Rvalue::Binary(op, a, b) => typed(a).and_then(|(a, of)| op.apply(of, a, value(b)?).ok())?,
        Rvalue::Cast(a) => typed(a).and_then(|(a, from)| prim::cast(a, from, ty).ok())?,
        _ => return None,
    };
    Some(result).filter(|it| !ty.is_float() || !it.float(ty).is_nan())
}
