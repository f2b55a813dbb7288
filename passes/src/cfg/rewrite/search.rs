//! Finds where rules apply.
//!
//! egg has a matcher too, but would need a copy of each rule for each type and each order of its
//! operands, and tries every rule on its own. This one looks up the few that fit a term.

use std::ops::Range;
use std::sync::LazyLock;

use egg::{Id, Language};
use strum::EnumCount;
use vx_ir::prim::{BinaryOp, Prim, Scalar};

use super::facts::{EGraph, Facts};
use super::pattern::{Domain, Hint, Literal, Pattern, Rule, TypeVariable, Types, Variable};
use super::rules::RULES;
use super::term::{Op, Term};

/// A flat copy of an e-graph, or of an expression that has none yet.
#[derive(Default)]
pub struct View {
    /// By id. An id that is not a class's own has `None`.
    classes: Vec<Option<Class>>,
    /// Each term that is worth matching, with its class.
    forms: Vec<(Term, Id)>,
}

#[derive(Clone)]
struct Class {
    facts: Facts,
    spelling: Id,
    forms: Range<usize>,
    /// A bit for the [`head`] of each form.
    heads: u32,
}

impl View {
    /// Shows terms that each come after their operands, as a class each.
    pub fn show_terms(&mut self, terms: &[Term]) {
        self.classes.clear();
        self.forms.clear();
        for (index, term) in terms.iter().enumerate() {
            let facts = Facts::of(term, |it| *self.facts(it));
            self.classes.push(Some(Class {
                facts,
                spelling: index.into(),
                forms: index..index + 1,
                heads: 1 << head(term.op),
            }));
            self.forms.push((*term, index.into()));
        }
    }

    /// Leaves out each term with an operand as large as the whole. Once `x + 1 - 1` is in the class
    /// of `x`, regrouping it would go round in ever larger circles.
    pub fn show_graph(&mut self, graph: &EGraph) {
        self.classes.clear();
        self.classes.resize(graph.nodes().len(), None);
        self.forms.clear();
        for class in graph.classes() {
            let (facts, start, mut heads) = (class.data.facts, self.forms.len(), 0);
            for term in
                class.iter().filter(|it| it.all(|it| graph[it].data.facts.size < facts.size))
            {
                heads |= 1 << head(term.op);
                self.forms.push((*term, class.id));
            }
            let forms = start..self.forms.len();
            self.classes[usize::from(class.id)] =
                Some(Class { facts, spelling: class.data.spelling.1, forms, heads });
        }
    }

    fn class(&self, id: Id) -> &Class {
        self.classes[usize::from(id)]
            .as_ref()
            .expect("a rebuilt graph names classes by their own ids")
    }

    pub fn facts(&self, id: Id) -> &Facts {
        &self.class(id).facts
    }

    /// The term that stands for a class, on both sides of a rule.
    pub fn spelling(&self, id: Id) -> Id {
        self.class(id).spelling
    }

    pub fn forms(&self) -> &[(Term, Id)] {
        &self.forms
    }
}

const HEADS: usize = BinaryOp::Ge as usize + 7;

/// A number for the operator, which it shares with its mirror image.
fn head(op: Op) -> usize {
    match op {
        Op::Binary(BinaryOp::Gt) => BinaryOp::Lt as usize,
        Op::Binary(BinaryOp::Ge) => BinaryOp::Le as usize,
        Op::Binary(op) => op as usize,
        Op::Unary(op) => HEADS - 6 + op as usize,
        Op::Cast => HEADS - 4,
        Op::Select => HEADS - 3,
        Op::Constant(_) => HEADS - 2,
        Op::Leaf(_) | Op::Shared(_) | Op::Log2 | Op::IsPowerOfTwo => HEADS - 1,
    }
}

/// A rule, with the heads that it needs to find in each of the first two operands.
type Candidate = (&'static Rule, [u32; 2]);

/// The rules, by the head of their left sides.
static INDEX: LazyLock<[Vec<Candidate>; HEADS]> = LazyLock::new(|| {
    let constant = 1 << head(Op::Constant(Scalar::ZERO));
    let needs = |operand: Option<&Pattern>| match operand {
        Some(&Pattern::Apply(op, ..)) => 1 << head(op),
        Some(Pattern::Variable(variable)) if variable.is_constant() => constant,
        Some(Pattern::Literal(_)) => constant,
        _ => 0,
    };
    let mut index = [const { Vec::new() }; HEADS];
    for rule in RULES {
        let Pattern::Apply(op, operands, _) = rule.left else {
            unreachable!("the left side of `{}` is an operation", rule.name)
        };
        index[head(op)].push((rule, [0, 1].map(|it| needs(operands.get(it)))));
    }
    index
});

#[derive(Clone, Copy)]
pub struct Match {
    pub rule: &'static Rule,
    pub class: Id,
    pub types: Types,
    variables: [Option<Id>; Variable::COUNT],
    /// Whether each operation of the left side, in the order that they start, was found swapped.
    /// The first is the lowest bit.
    pub swaps: u16,
    operations: u8,
}

impl Match {
    pub fn get(&self, variable: Variable) -> Id {
        self.variables[variable as usize]
            .expect("the left side of a rule has each of its variables")
    }

    /// The value of a part of the rule, in a place of type `ty`, if it is known.
    pub fn value(&self, pattern: &Pattern, ty: Prim, view: &View) -> Option<Scalar> {
        pattern.value(ty, self.types, &|it| view.facts(self.get(it)).bits)
    }

    fn bind_type(&mut self, variable: TypeVariable, ty: Prim) -> bool {
        *self.types.0[variable as usize].get_or_insert(ty) == ty && self.rule.domain.contains(ty)
    }

    fn bind(&mut self, variable: Variable, class: Id, facts: &Facts) -> bool {
        let ty = facts.bits.ty;
        *self.variables[variable as usize].get_or_insert(class) == class
            && (!variable.is_constant() || facts.constant().is_some())
            && if variable.is_bool() {
                ty == Prim::Bool
            } else {
                self.bind_type(TypeVariable::T, ty)
            }
    }
}

/// What is left to match: each pattern against its class, and then the rest.
#[derive(Clone, Copy)]
struct Goals<'a> {
    patterns: &'static [Pattern],
    classes: &'a [Id],
    rest: Option<&'a Goals<'a>>,
}

pub struct Search<'a> {
    view: &'a View,
    allows_inexact: bool,
    pub found: Vec<Match>,
    /// It finds no more once this runs out.
    pub steps_left: u32,
}

impl<'a> Search<'a> {
    pub fn new(view: &'a View, allows_inexact: bool, steps_left: u32) -> Self {
        Search { view, allows_inexact, found: Vec::new(), steps_left }
    }

    /// Tries each rule on one term of a class.
    pub fn at(&mut self, term: &Term, class: Id) {
        let has =
            |position| term.children().get(position).map_or(0, |&it| self.view.class(it).heads);
        let (first, second) = (has(0), has(1));
        for &(rule, [a, b]) in &INDEX[head(term.op)] {
            let may_fit = (a & !first) | (b & !second) == 0 || (a & !second) | (b & !first) == 0;
            let is_allowed = match rule.hint {
                _ if !may_fit => false,
                Some(Hint::WrittenBothWays) => self.is_written_both_ways(term, class),
                _ => self.allows_inexact || rule.domain != Domain::Reals,
            };
            if is_allowed {
                let (types, variables, swaps, operations) = Default::default();
                let start = Match { rule, class, types, variables, swaps, operations };
                self.operation(&rule.left, term, None, start);
            }
        }
    }

    fn is_written_both_ways(&self, term: &Term, class: Id) -> bool {
        let is_elsewhere = |other| self.view.forms.iter().any(|it| it.0 == other && it.1 != class);
        term.swapped().is_some_and(is_elsewhere)
    }

    fn operation(
        &mut self,
        pattern: &Pattern,
        term: &Term,
        rest: Option<&Goals>,
        mut so_far: Match,
    ) {
        let Pattern::Apply(op, patterns, to) = *pattern else { return };
        if head(op) != head(term.op) || to.is_some_and(|it| !so_far.bind_type(it, term.ty)) {
            return;
        }
        let swap = 1 << so_far.operations;
        so_far.operations += 1;
        if term.op == op {
            self.solve(Goals { patterns, classes: term.children(), rest }, so_far);
        }
        if let Some(other) = term.swapped().filter(|it| it.op == op && it != term) {
            so_far.swaps |= swap;
            self.solve(Goals { patterns, classes: other.children(), rest }, so_far);
        }
    }

    fn solve(&mut self, mut goals: Goals, mut so_far: Match) {
        let view = self.view;
        while let Some(steps_left) = self.steps_left.checked_sub(1) {
            self.steps_left = steps_left;
            let ([pattern, patterns @ ..], [id, classes @ ..]) = (goals.patterns, goals.classes)
            else {
                let Some(rest) = goals.rest else { return self.finish(so_far) };
                goals = *rest;
                continue;
            };
            goals = Goals { patterns, classes, ..goals };
            let Class { facts, forms, .. } = view.class(*id);
            let fits = match *pattern {
                Pattern::Variable(variable) => so_far.bind(variable, *id, facts),
                Pattern::Literal(Literal::Truth(_)) if facts.bits.ty != Prim::Bool => false,
                Pattern::Literal(literal) => facts
                    .constant()
                    .is_some_and(|it| it == literal.value(facts.bits.ty, so_far.types)),
                Pattern::Known(..) => unreachable!("only guards ask the analysis"),
                Pattern::Apply(..) => {
                    for (term, _) in &view.forms[forms.clone()] {
                        self.operation(pattern, term, Some(&goals), so_far);
                    }
                    return;
                }
            };
            if !fits {
                return;
            }
        }
    }

    fn finish(&mut self, found: Match) {
        let facts = |variable| self.view.facts(found.get(variable));
        let is_worthwhile = match (found.rule.hint, &found.rule.left) {
            (Some(Hint::Related(one, other)), &Pattern::Apply(op, ..)) => {
                facts(one).is_related(facts(other), op)
            }
            _ => true,
        };
        let holds = |guard| found.value(guard, Prim::Bool, self.view) == Some(true.into());
        if is_worthwhile && found.rule.guards.iter().all(holds) {
            self.found.push(found);
        }
    }
}
