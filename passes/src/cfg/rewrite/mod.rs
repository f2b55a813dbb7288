//! Replaces integer and `bool` expressions by cheaper ones that are equal.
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
//! form picked. What that leaves unused is for `dead-code`.
//!
//! It is right because each rule is an equation of wrapping arithmetic, and because an expression
//! takes in an earlier statement only if that would still compute the same value.
//!
//! See Tate, Stepp, Tatlock and Lerner, "Equality Saturation: a New Approach to Optimization"
//! (POPL 2009), and Willsey et al., "egg: Fast and Extensible Equality Saturation" (POPL 2021).

mod gather;
mod rules;
mod saturate;
mod term;
#[cfg(test)]
mod tests;

use egg::{Id, RecExpr};
use gather::{Gatherer, Usage};
use term::Term;
use vx_ir::cfg::{Body, Operand, Rvalue, Statement};
use vx_ir::decls::Decls;
use vx_ir::ty::Ty;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "rewrite",
    role: Role::Optimisation,
    requires: &[Fact::Monomorphic, Fact::NoImplicitChecks],
    ensures: &[],
    source: include_str!("mod.rs"),
    run: Run::CfgFunction(|body, cx| cx.counts.push(("expressions improved", run(body, cx.decls)))),
};

/// The cheaper expression for one statement, and the operands that its leaves stand for.
struct Improvement {
    statement: usize,
    terms: RecExpr<Term>,
    leaves: Vec<Operand>,
}

/// Gives the number of expressions that it improved.
fn run(body: &mut Body, decls: &Decls) -> usize {
    let (usage, mut improved) = (Usage::of(body), 0);
    for block in body.blocks.keys() {
        let mut gatherer = Gatherer::new(body, block, decls, &usage);
        let mut improvements = Vec::new();
        // From the end, so that an expression is met whole before its parts are.
        for statement in (0..body.blocks[block].statements.len()).rev() {
            if let Some(expression) = gatherer.expression(statement)
                && let Some(terms) = saturate::cheaper_form(&expression)
            {
                improvements.push(Improvement { statement, terms, leaves: expression.leaves });
            }
        }
        if improvements.is_empty() {
            continue;
        }

        improved += improvements.len();
        let old = std::mem::take(&mut body.blocks[block].statements);
        let mut new = Vec::with_capacity(old.len());
        for (index, mut statement) in old.into_iter().enumerate() {
            if let Some(improvement) = improvements.pop_if(|it| it.statement == index) {
                statement.value = emit(&improvement, &statement, body, &mut new);
            }
            new.push(statement);
        }
        body.blocks[block].statements = new;
    }
    improved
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
        let operand = |id: Id| operands[usize::from(id)].clone();
        match *term {
            Term::Constant(ty, value) => Rvalue::Use(Operand::scalar(value, ty)),
            Term::Leaf(_, leaf) => Rvalue::Use(new.leaves[leaf].clone()),
            Term::Unary(op, _, [a]) => Rvalue::Unary(op, operand(a)),
            Term::Binary(op, _, [a, b]) => Rvalue::Binary(op, operand(a), operand(b)),
            Term::Cast(_, _, [a]) => Rvalue::Cast(operand(a)),
            Term::Log2(..) => {
                unreachable!("rules take the logarithm only of constants, which fold")
            }
        }
    };
    let mut operands = Vec::with_capacity(parts.len());
    for term in parts {
        operands.push(match rvalue(term, &operands) {
            Rvalue::Use(operand) => operand,
            value => {
                let (ty, origin) = (Ty::prim(term.ty()), old.origin);
                let temporary = body.add_temporary(ty, origin);
                before.push(Statement { target: Some(temporary.into()), value, ty, origin });
                Operand::Copy(temporary.into())
            }
        });
    }
    rvalue(root, &operands)
}
