//! Grows an e-graph from one expression, and picks the cheapest form in it.

use std::time::Duration;

use egg::{
    Analysis, CostFunction, DidMerge, Extractor, Id, Language, RecExpr, Runner, SimpleScheduler,
};
use vx_ir::prim::{BinaryOp, Prim, Scalar};

use super::gather::Expression;
use super::rules::rewrites;
use super::term::Term;

/// Sums have ever more forms, so the search needs limits. A clock would make the result depend on
/// the machine.
const MAX_NODES: usize = 80;
const MAX_ROUNDS: usize = 6;

pub type EGraph = egg::EGraph<Term, FoldConstants>;

/// A form of the expression that costs less than it does, if the rules find one.
pub fn cheaper_form(expression: &Expression) -> Option<RecExpr<Term>> {
    if !is_promising(expression) {
        return None;
    }
    let mut graph = EGraph::default();
    let mut classes: Vec<Id> = Vec::with_capacity(expression.terms.len());
    for term in &expression.terms {
        classes.push(graph.add(term.clone().map_children(|child| classes[usize::from(child)])));
    }
    for (computed, leaf) in &expression.shared {
        let leaf = graph.add(leaf.clone());
        graph.union(classes[usize::from(*computed)], leaf);
    }
    let root = *classes.last().expect("an expression has a root");

    let mut types: Vec<_> = expression.terms.iter().map(Term::ty).collect();
    types.sort_unstable();
    types.dedup();
    let runner = Runner::default()
        .with_egraph(graph)
        .with_scheduler(SimpleScheduler)
        .with_node_limit(MAX_NODES)
        .with_iter_limit(MAX_ROUNDS)
        .with_time_limit(Duration::MAX)
        .with_hook(move |runner| match runner.egraph[root].leaves().next() {
            Some(_) => Err("nothing is cheaper than an operand".into()),
            None => Ok(()),
        })
        .run(types.into_iter().flat_map(rewrites));

    // The extractor prices trees. What it returns has each term once, as the code will.
    let (_, best) = Extractor::new(&runner.egraph, Cycles(&runner.egraph)).find_best(root);
    (best.iter().map(Term::cost).sum::<u32>() < expression.cost).then_some(best)
}

/// Most expressions are like `i + 1` or `a * b - c`, and are not worth a graph. Every rule that
/// gains needs the same value twice, a constant that is special, two constants that can meet, or
/// a negation of an operation.
fn is_promising(expression: &Expression) -> bool {
    let terms = &expression.terms;
    let constant = |id: &Id| terms[usize::from(*id)].evaluate(|_| None);
    let is_special = |op, ty: Prim, k: Scalar| match op {
        BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => k.bits().count_ones() <= 1,
        BinaryOp::BitAnd => k == Scalar::ZERO || k == ty.wrap(u128::MAX),
        _ => k == Scalar::ZERO && !op.is_comparison(),
    };
    let takes_constant = |term: &Term| term.children().iter().any(|it| constant(it).is_some());
    let is_promising = |term: &Term| match term {
        Term::Constant(..) | Term::Leaf(..) => false,
        _ if term.children().iter().all(|operand| constant(operand).is_some()) => true,
        Term::Unary(_, _, [a]) => !terms[usize::from(*a)].is_leaf(),
        Term::Binary(op, ty, operands) => {
            let can_regroup =
                matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::BitXor);
            let constant_below = || operands.iter().any(|&it| has_constant(terms, it, *op));
            operands.iter().filter_map(constant).any(|k| is_special(*op, *ty, k))
                || can_regroup && takes_constant(term) && constant_below()
                || *op == BinaryOp::Add && operands.iter().all(|&it| has_constant(terms, it, *op))
        }
        Term::Cast(..) | Term::Log2(..) => false,
    };
    expression.repeats || terms.iter().any(is_promising)
}

/// Whether `id` is an operation of the same kind as `op`, with a constant that regrouping can
/// bring out.
fn has_constant(terms: &[Term], id: Id, op: BinaryOp) -> bool {
    let kind = |op| if op == BinaryOp::Sub { BinaryOp::Add } else { op };
    let Term::Binary(own, _, operands) = terms[usize::from(id)] else { return false };
    let leads_to_one = |&it: &Id| {
        matches!(terms[usize::from(it)], Term::Constant(..)) || has_constant(terms, it, op)
    };
    kind(own) == kind(op) && operands.iter().any(leads_to_one)
}

/// Knows the value of each class of terms that is a constant.
#[derive(Default)]
pub struct FoldConstants;

impl Analysis<Term> for FoldConstants {
    type Data = Option<(Prim, Scalar)>;

    fn make(graph: &mut EGraph, term: &Term, _: Id) -> Self::Data {
        Some((term.ty(), term.evaluate(|operand| Some(graph[operand].data?.1))?))
    }

    fn merge(&mut self, known: &mut Self::Data, other: Self::Data) -> DidMerge {
        egg::merge_option(known, other, |a, b| {
            assert_eq!(*a, b, "a rule has made two constants equal");
            DidMerge(false, false)
        })
    }

    fn modify(graph: &mut EGraph, class: Id) {
        if let Some((ty, value)) = graph[class].data {
            let constant = graph.add(Term::Constant(ty, value));
            graph.union(class, constant);
            // No other way to write a constant is worth keeping, or matching rules against.
            graph[class].nodes.retain(|term| matches!(term, Term::Constant(..)));
        }
    }
}

/// Prices a term by its cycles. Between equals, it takes `x + 1` before `1 + x`.
struct Cycles<'a>(&'a EGraph);

impl CostFunction<Term> for Cycles<'_> {
    type Cost = (u32, u32);

    fn cost<C: FnMut(Id) -> (u32, u32)>(&mut self, term: &Term, mut cost_of: C) -> (u32, u32) {
        let is_backwards = matches!(term, Term::Binary(_, _, [a, _]) if self.0[*a].data.is_some());
        term.fold((term.cost(), is_backwards.into()), |sum, operand| {
            let (cycles, backwards) = cost_of(operand);
            (sum.0.saturating_add(cycles), sum.1.saturating_add(backwards))
        })
    }
}
