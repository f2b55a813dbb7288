//! Turns a branch that only picks between two values into one operation.
//!
//! ```vx-before
//!   if is_less goto bb1 else bb2
//! bb1:
//!   goto bb3(a)
//! bb2:
//!   goto bb3(b)
//! ```
//! ```vx-after
//!   let least: i32 = select!(is_less, a, b)
//!   goto bb1(least)
//! ```
//!
//! An expression can hold a `select!`, and cannot hold a branch, so this lets `rewrite` see through a
//! simple `if`. Both arms must be empty: nothing runs that did not before.
//!
//! A value that may be `undefined!` keeps its branch, since a rule could turn the choice into arithmetic
//! on it.

use vx_ir::cfg::{Block, BlockId, Body, LocalId, Operand, Rvalue, Step, Terminator};
use vx_ir::decls::Decls;
use vx_ir::{EntitySet, SecondaryMap};

use crate::cfg::rebuild::Writer;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "selects",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks, Fact::NoDrops],
    ensures: &[],
    source: include_str!("selects.rs"),
    run: Run::CfgFunction(run),
};

/// With more values to pick, one branch is cheaper.
const MAX_SELECTS: usize = 2;

fn run(body: &mut Body, cx: &mut FnCx) {
    let mut doubtful = None;
    for id in body.blocks.keys() {
        let Terminator::If(condition, yes, no) = &body.blocks[id].terminator else { continue };
        let Some(((join, yes), (other, no))) = only_jump(body, *yes).zip(only_jump(body, *no))
        else {
            continue;
        };
        let differing: Vec<_> = yes.iter().zip(no).filter(|(a, b)| a != b).collect();
        if join != other || differing.len() > MAX_SELECTS {
            continue;
        }
        let doubtful = doubtful.get_or_insert_with(|| maybe_undefined(body, cx.decls));
        let is_plain = |operand: &Operand| {
            matches!(operand, Operand::Constant(..))
                || operand.as_local().is_some_and(|it| !doubtful.contains(it))
        };
        if !differing.iter().all(|(a, b)| is_plain(a) && is_plain(b)) {
            continue;
        }
        let (condition, yes, no) = (condition.clone(), yes.to_vec(), no.to_vec());
        let (params, origin) = (body.blocks[join].params.clone(), body.blocks[id].origin);
        let mut writer = Writer { body, current: id, origin };
        let pick = |((a, b), param): ((Operand, Operand), LocalId)| {
            if a == b {
                return a;
            }
            let like = writer.body.locals[param];
            let picked = writer.compute(Rvalue::Select([condition.clone(), a, b].into()), like.ty);
            writer.body.locals[picked.local].name = like.name;
            Operand::Copy(picked)
        };
        let arguments = yes.into_iter().zip(no).zip(params).map(pick).collect();
        writer.close(Terminator::Goto(join, arguments), origin);
    }
    if doubtful.is_some() {
        body.keep_blocks(&body.reverse_postorder());
    }
}

fn only_jump(body: &Body, block: BlockId) -> Option<(BlockId, &[Operand])> {
    let Block { statements, terminator: Terminator::Goto(target, arguments), .. } =
        &body.blocks[block]
    else {
        return None;
    };
    statements.is_empty().then_some((*target, arguments))
}

/// The locals that may hold `undefined!`, or a field of a variant that an enum does not hold.
fn maybe_undefined(body: &Body, decls: &Decls) -> EntitySet<LocalId> {
    let (mut copies, mut pending) = (SecondaryMap::<LocalId, Vec<LocalId>>::new(), Vec::new());
    let mut flows = |from: Option<&Operand>, to: LocalId| match from {
        Some(Operand::Constant(..)) => {}
        Some(Operand::Copy(place) | Operand::Move(place)) if !body.is_payload(place, decls) => {
            if !place.path.contains(&Step::Deref) {
                copies[place.local].push(to);
            }
        }
        _ => pending.push(to),
    };
    for block in body.blocks.values() {
        for statement in &block.statements {
            let Some(target) = &statement.target else { continue };
            match &statement.value {
                Rvalue::Tag(place) => flows(Some(&Operand::Copy(place.clone())), target.local),
                Rvalue::Call(callee, _) if decls.intrinsic(*callee).is_some() => {
                    flows(None, target.local)
                }
                value @ (Rvalue::Use(_) | Rvalue::Construct(..)) => {
                    value.for_each_operand(|operand| flows(Some(operand), target.local));
                }
                _ => {}
            }
        }
        if let Terminator::Goto(target, arguments) = &block.terminator {
            arguments
                .iter()
                .zip(&body.blocks[*target].params)
                .for_each(|(from, &to)| flows(Some(from), to));
        }
    }
    let mut found = EntitySet::new();
    while let Some(local) = pending.pop() {
        if found.insert(local) {
            pending.extend(&copies[local]);
        }
    }
    found
}
