//! Replaces expressions on numbers and `bool`s by cheaper ones that are equal.
//!
//! ```vx-before
//! let _0: u32 = x * 3u32
//! let _1: u32 = x * 5u32
//! let y: u32 = _0 + _1
//! ```
//! ```vx-after
//! let _0: u32 = x * 3u32
//! let _1: u32 = x * 5u32
//! let y: u32 = x << 3u32
//! ```
//!
//! A pass that rewrites in place must guess which rule to try first, and the way to a cheap form
//! often leads through one that is no better. An e-graph holds every form found so far at once, so
//! all rules apply until nothing new turns up or the graph is full. Only then is the cheapest
//! form for the target picked. What that leaves unused is for `dead-code`.
//!
//! It is right because a solver has proved each rule, and because an expression takes in an earlier
//! statement only if that would still compute the same value. `--remarks=rewrite` shows the rules that
//! led to each change.
//!
//! See Tate, Stepp, Tatlock and Lerner, "Equality Saturation: a New Approach to Optimization"
//! (POPL 2009), and Willsey et al., "egg: Fast and Extensible Equality Saturation" (POPL 2021).

mod cost;
mod explain;
mod extract;
mod facts;
mod gather;
mod known_bits;
mod pattern;
mod rules;
mod saturate;
mod search;
mod term;
#[cfg(test)]
mod tests;

use cost::Costs;
use egg::{Language, RecExpr};
use facts::EGraph;
use gather::Gatherer;
use rustc_hash::FxHashMap;
use saturate::{MAX_STEPS, is_promising, saturate};
use term::{Op, Term};
use vx_ir::EntitySet;
use vx_ir::cfg::{BlockId, Body, Operand, Rvalue, Statement};
use vx_ir::decls::Linkage;
use vx_ir::ty::Ty;

use super::devices::split_gpu_code::COPY_NAME;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "rewrite",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks],
    ensures: &[],
    source: include_str!("mod.rs"),
    run: Run::CfgFunction(run),
};

/// A function's graphs may take [`MAX_STEPS`] twice over, and so many more for each of its statements.
const STEPS_PER_STATEMENT: usize = 100;

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    rules::RULES.iter().map(|it| it.name)
}

/// The cheaper expression for one statement, and the operands that its leaves stand for.
struct Improvement {
    block: BlockId,
    index: usize,
    terms: RecExpr<Term>,
    operands: Vec<Option<Operand>>,
}

fn run(body: &mut Body, cx: &mut FnCx) {
    // A function that both the host and a GPU call is priced for the host.
    let is_on_gpu = cx.decl().linkage == Linkage::Kernel || cx.decl().name == COPY_NAME;
    let target = if is_on_gpu { &cost::GPU } else { Costs::of(cx.config) };
    // The library's float functions count on each rounding, wherever they have been inlined.
    let mut inexact_files = EntitySet::new();
    if cx.config.fast_math {
        let own = cx.decls.modules.iter().filter(|it| !cx.decls.is_library(it.0));
        inexact_files.extend(own.map(|it| it.1.file));
    }
    let improvements = improve(Gatherer::new(body, cx.decls, target, inexact_files), body, cx);
    cx.counts.push(("expressions improved", improvements.len()));

    for of_block in improvements.chunk_by(|a, b| a.block == b.block) {
        let (block, mut pending) = (of_block[0].block, of_block.iter().rev().peekable());
        let old = std::mem::take(&mut body.blocks[block].statements);
        let mut new = Vec::with_capacity(old.len());
        for (index, mut statement) in old.into_iter().enumerate() {
            if let Some(improvement) = pending.next_if(|it| it.index == index) {
                statement.value = emit(improvement, &statement, body, &mut new);
            }
            new.push(statement);
        }
        body.blocks[block].statements = new;
    }
}

/// It goes from the end, so that an expression is met whole before its parts are.
fn improve(mut gatherer: Gatherer, body: &Body, cx: &mut FnCx) -> Vec<Improvement> {
    let (mut improvements, mut view, mut steps) = (Vec::new(), Default::default(), 0);
    let allowance = 2 * MAX_STEPS as usize + STEPS_PER_STATEMENT * gatherer.lines.len();
    // Inlining and unrolling repeat the same few shapes.
    let mut answers = FxHashMap::default();
    let mut remarks = Vec::new();
    for line in (0..gatherer.lines.len()).rev() {
        if !gatherer.gather(line) || !is_promising(&gatherer.expression, &mut view) {
            continue;
        }
        let (expression, line) = (&gatherer.expression, gatherer.lines[line]);
        if !answers.contains_key(expression) && steps < allowance {
            let saturation = saturate(expression, EGraph::default());
            steps += saturation.steps as usize;
            answers.insert(expression.clone(), extract::better_form(expression, &saturation));
        }
        let Some(Some(terms)) = answers.get(expression).cloned() else { continue };
        if cx.wants_remarks() {
            let names = explain::Names::new(&gatherer.operands, body, cx);
            remarks.push(explain::remark(expression, &terms, &names, line.statement.origin.span));
        }
        gatherer.replace(&terms);
        let operands = gatherer.operands.clone();
        improvements.push(Improvement { block: line.block, index: line.index, terms, operands });
    }
    remarks.into_iter().rev().for_each(|it| cx.remark(|| it));
    cx.counts.extend([("graphs", answers.len()), ("matching steps", steps)]);
    improvements
}

/// The new value of `old`. The operations inside it are added to `before`, with its origin.
fn emit(
    new: &Improvement,
    old: &Statement,
    body: &mut Body,
    before: &mut Vec<Statement>,
) -> Rvalue {
    let (root, parts) = new.terms.split_last().expect("an expression has a root");
    let rvalue = |term: &Term, operands: &[Operand]| {
        let operand = |position: usize| operands[usize::from(term.children()[position])].clone();
        match term.op {
            Op::Constant(value) => Rvalue::Use(Operand::scalar(value, term.ty)),
            Op::Leaf(index) | Op::Shared(index) => {
                Rvalue::Use(new.operands[usize::from(index)].clone().expect("it was gathered"))
            }
            Op::Unary(op) => Rvalue::Unary(op, operand(0)),
            Op::Binary(op) => Rvalue::Binary(op, operand(0), operand(1)),
            Op::Cast => Rvalue::Cast(operand(0)),
            Op::Select => Rvalue::Select(Box::new([0, 1, 2].map(operand))),
            Op::Log2 | Op::IsPowerOfTwo => {
                unreachable!("rules apply these to constants, which fold")
            }
        }
    };
    let mut operands = Vec::with_capacity(parts.len());
    for term in parts {
        operands.push(match rvalue(term, &operands) {
            Rvalue::Use(operand) => operand,
            value => {
                let (ty, origin) = (Ty::prim(term.ty), old.origin);
                let temporary = body.add_temporary(ty, origin);
                before.push(Statement { target: Some(temporary.into()), value, ty, origin });
                temporary.into()
            }
        });
    }
    rvalue(root, &operands)
}
