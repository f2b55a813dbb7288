//! Grows an e-graph from one expression, until the rules find nothing new or a limit is reached.

use egg::{Id, Language};
use vx_ir::prim::Prim;

use super::facts::EGraph;
use super::gather::Expression;
use super::known_bits::KnownBits;
use super::pattern::Pattern;
use super::search::{Match, Search, View};
use super::term::{Op, Term};

// Sums have ever more forms, so the search needs limits. A clock would make the result depend on the
// machine.

/// A graph with this many terms is regrouped no more. The other rules go on.
const MAX_TERMS: usize = 64;
const MAX_ROUNDS: u32 = 16;
/// A step tries to match one part of a rule.
pub const MAX_STEPS: u32 = 20_000;
/// What it counts for to use a rule, or to take a term through one round.
const STEPS_PER_TERM: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum Stop {
    #[strum(serialize = "no rule adds anything more")]
    Saturated,
    #[strum(serialize = "nothing is cheaper than an operand")]
    Operand,
    #[strum(serialize = "the graph reached its limit of terms")]
    TermLimit,
    #[strum(serialize = "the search reached its limit of rounds")]
    RoundLimit,
    #[strum(serialize = "the search reached its limit of steps")]
    StepLimit,
    #[strum(serialize = "inexact rules made two constants equal")]
    Contradiction,
}

pub struct Saturation {
    pub graph: EGraph,
    /// The expression as it was given.
    pub root: Id,
    pub stop: Stop,
    pub rounds: u32,
    pub steps: u32,
}

/// Whether the first round would find anything in the terms that only this expression needs. Most
/// are like `i + 1` or `a * b - c`, and get no graph.
pub fn is_promising(expression: &Expression, view: &mut View) -> bool {
    view.show_terms(&expression.terms);
    let mut search = Search::new(view, expression.allows_inexact, MAX_STEPS);
    expression.own_operations().any(|(id, term)| {
        search.at(term, id);
        view.facts(id).needs_folding() || !search.found.is_empty()
    })
}

/// `graph` is empty. Whether it keeps explanations changes nothing else that happens to it.
pub fn saturate(expression: &Expression, graph: EGraph) -> Saturation {
    // egg times each rebuild, for its log. The first look at its real clock calibrates that, which
    // takes from a millisecond to 200.
    quanta::with_clock(&quanta::Clock::mock().0, || {
        let root = Id::from(0);
        let mut it = Saturation { graph, root, stop: Stop::RoundLimit, rounds: 0, steps: 0 };
        it.root = it.add_expression(expression);
        let mut view = View::default();
        while it.rounds < MAX_ROUNDS {
            it.rounds += 1;
            view.show_graph(&it.graph);
            if let Some(stop) = it.round(&view, expression.allows_inexact) {
                it.stop = stop;
                break;
            }
        }
        it
    })
}

impl Saturation {
    fn add_expression(&mut self, expression: &Expression) -> Id {
        let mut ids: Vec<Id> = Vec::with_capacity(expression.terms.len());
        for (index, term) in expression.terms.iter().enumerate() {
            let mut id = self.graph.add_uncanonical(term.map_children(|it| ids[usize::from(it)]));
            if expression.is_shared(index) {
                let local =
                    self.graph.add_uncanonical(Term::leaf(Op::Shared(index as u8), term.ty));
                self.unite(local, id, "definition");
                id = local;
            }
            ids.push(id);
        }
        self.graph.rebuild();
        *ids.last().expect("an expression has a root")
    }

    /// Finds all that applies to the graph as it is, and only then applies it.
    fn round(&mut self, view: &View, allows_inexact: bool) -> Option<Stop> {
        let mut search = Search::new(view, allows_inexact, MAX_STEPS.saturating_sub(self.steps));
        for (term, class) in view.forms().iter().filter(|it| !view.facts(it.1).needs_folding()) {
            search.at(term, *class);
        }
        let (mut found, folds) = (search.found, self.folds(view));
        let terms = (found.len() + self.graph.total_size()) as u32;
        self.steps = MAX_STEPS - search.steps_left + terms * STEPS_PER_TERM;

        // An explanation needs each left side as a term. Now, while the graph has all their parts, that
        // adds nothing to it.
        found.sort_by_key(|it| it.rule.hint.is_some());
        let explains = self.graph.are_explanations_enabled();
        let left = |it: &Match| match explains {
            true => self.left_side(&it.rule.left, view.facts(it.class).bits.ty, &mut { *it }, view),
            false => it.class,
        };
        let lefts: Vec<Id> = found.iter().map(left).collect();

        let (mut has_changed, mut is_full) = (false, false);
        for (left, constant, reason) in folds {
            let right = self.graph.add_uncanonical(constant);
            has_changed |= self.unite(left, right, reason);
        }
        for (it, left) in found.iter().zip(lefts) {
            is_full = it.rule.hint.is_some() && self.graph.total_size() >= MAX_TERMS;
            if is_full {
                break;
            }
            let right = self.right_side(&it.rule.right, view.facts(it.class).bits.ty, it, view);
            has_changed |= self.unite(left, right, it.rule.name);
        }
        self.graph.rebuild();

        Some(match () {
            _ if self.graph.analysis.is_contradicted => Stop::Contradiction,
            _ if self.graph[self.root].data.facts.is_operand() => Stop::Operand,
            _ if self.steps >= MAX_STEPS => Stop::StepLimit,
            _ if has_changed => return None,
            _ if is_full => Stop::TermLimit,
            _ => Stop::Saturated,
        })
    }

    /// A term of each class whose bits have all become known, with its value. Its operands go first,
    /// so that an explanation says how they came to be constants.
    fn folds(&mut self, view: &View) -> Vec<(Id, Term, &'static str)> {
        let mut folds = Vec::new();
        for forms in view.forms().chunk_by(|a, b| a.1 == b.1) {
            let facts = view.facts(forms[0].1);
            let Some(value) = facts.bits.constant().filter(|_| facts.needs_folding()) else {
                continue;
            };
            let tells = |term: &&Term| {
                KnownBits::of(term, |it| view.facts(term.children()[it]).bits) == facts.bits
            };
            let is_ready = |term: &&Term| term.all(|it| !view.facts(it).needs_folding());
            let ready = forms.iter().map(|it| &it.0).filter(is_ready);
            if let Some(term) = ready.max_by_key(tells) {
                let is_plain = term.all(|it| view.facts(it).constant().is_some());
                let left = term.map_children(|it| view.spelling(it));
                let constant = Term::leaf(Op::Constant(value), term.ty);
                let reason = if is_plain { "fold" } else { "known-bits" };
                folds.push((self.graph.add_uncanonical(left), constant, reason));
            }
        }
        folds
    }

    /// It uses up `found.swaps`.
    fn left_side(&mut self, pattern: &Pattern, ty: Prim, found: &mut Match, view: &View) -> Id {
        if let Pattern::Variable(variable) = *pattern {
            return view.spelling(found.get(variable));
        }
        let (term, operands) = pattern.open(ty, found.types);
        let is_swapped = !operands.is_empty() && found.swaps & 1 == 1;
        found.swaps >>= u16::from(!operands.is_empty());
        let term = term.with_operands(|it, ty| self.left_side(&operands[it], ty, found, view));
        self.graph.add_uncanonical(term.swapped().filter(|_| is_swapped).unwrap_or(term))
    }

    fn right_side(&mut self, pattern: &Pattern, ty: Prim, found: &Match, view: &View) -> Id {
        if let Pattern::Variable(variable) = *pattern {
            return view.spelling(found.get(variable));
        }
        if let Some(value) = found.value(pattern, ty, view) {
            return self.graph.add_uncanonical(Term::leaf(Op::Constant(value), ty));
        }
        let (term, operands) = pattern.open(ty, found.types);
        let term = term.with_operands(|it, ty| self.right_side(&operands[it], ty, found, view));
        // One order of the operands is enough: the one that is there, or else `x + 1`.
        let is_there = |term: Term| self.graph.lookup(term).is_some();
        let is_backwards = || self.graph[term.children()[0]].data.facts.constant().is_some();
        let other =
            term.swapped().filter(|&it| !is_there(term) && (is_there(it) || is_backwards()));
        self.graph.add_uncanonical(other.unwrap_or(term))
    }

    fn unite(&mut self, left: Id, right: Id, reason: &'static str) -> bool {
        match self.graph.are_explanations_enabled() {
            true => self.graph.union_trusted(left, right, reason),
            false => self.graph.union(left, right),
        }
    }
}
