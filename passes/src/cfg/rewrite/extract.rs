//! Picks the cheapest form out of a graph, and decides whether it beats the one that was written.

use egg::{CostFunction, Extractor, Id, Language, RecExpr};

use super::cost::Costs;
use super::facts::{Analyser, EGraph};
use super::gather::Expression;
use super::saturate::{Saturation, Stop};
use super::term::{Op, Term};

#[derive(Clone, Copy, PartialEq, PartialOrd, Debug)]
pub struct Price {
    pub cycles: u32,
    /// When the value is ready, if it waits for anything that a loop carries. See [`Prices::new`].
    ready: Option<u32>,
}

pub struct Prices {
    target: &'static Costs,
    /// When each term of the expression is ready.
    ready: Vec<Option<u32>>,
}

impl Prices {
    /// Any leaf in a loop may be what the next iteration waits for. So each is taken to arrive at the
    /// last moment that does not delay the expression as it was written. A form that is ready no later
    /// has then made no leaf's path to the result longer.
    fn new(expression: &Expression) -> Prices {
        let (terms, target) = (&expression.terms, expression.target);
        let mut paths = vec![0; terms.len()];
        for (index, term) in terms.iter().enumerate().rev() {
            let path = paths[index] + target.cycles(term);
            term.for_each(|it| paths[usize::from(it)] = path.max(paths[usize::from(it)]));
        }
        let longest = paths.iter().copied().max().unwrap_or(0);
        let mut prices = Prices { target, ready: Vec::with_capacity(terms.len()) };
        for (index, term) in terms.iter().enumerate() {
            prices.ready.push(match term.op {
                Op::Leaf(_) => expression.is_carried(index).then(|| longest - paths[index]),
                _ => prices.ready_after(term, |it| prices.ready[usize::from(it)]),
            });
        }
        prices
    }

    fn ready_after(&self, term: &Term, mut ready: impl FnMut(Id) -> Option<u32>) -> Option<u32> {
        match term.op {
            Op::Leaf(index) | Op::Shared(index) => self.ready[usize::from(index)],
            _ => Some(term.fold(None, |last, it| ready(it).max(last))? + self.target.cycles(term)),
        }
    }
}

impl CostFunction<Term> for Prices {
    type Cost = Price;

    fn cost<C: FnMut(Id) -> Price>(&mut self, term: &Term, mut price: C) -> Price {
        let own = self.target.cycles(term);
        let cycles = term.fold(own, |sum, it| sum.saturating_add(price(it).cycles));
        Price { cycles, ready: self.ready_after(term, |it| price(it).ready) }
    }
}

pub fn extractor<'a>(
    expression: &Expression,
    graph: &'a EGraph,
) -> Extractor<'a, Prices, Term, Analyser> {
    Extractor::new(graph, Prices::new(expression))
}

/// The cost of terms that are each computed once.
pub fn cycles<'a>(terms: impl IntoIterator<Item = &'a Term>, target: &Costs) -> u32 {
    terms.into_iter().map(|it| target.cycles(it)).sum()
}

/// A form that costs less than the expression does, and holds up no loop.
pub fn better_form(expression: &Expression, saturation: &Saturation) -> Option<RecExpr<Term>> {
    if saturation.stop == Stop::Contradiction {
        debug_assert!(expression.allows_inexact, "an exact rule has made two values equal");
        return None;
    }
    let prices = Prices::new(expression);
    let deadline = *prices.ready.last().expect("an expression has a root");
    let (price, best) = Extractor::new(&saturation.graph, prices).find_best(saturation.root);
    // The extractor prices trees. What it returns has each term once, as the code will.
    let is_cheaper = cycles(best.iter(), expression.target) < expression.cycles();
    (is_cheaper && price.ready <= deadline).then_some(best)
}
