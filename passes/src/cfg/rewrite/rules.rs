//! The rules of `rewrite`. Each holds at every type that has its operators.
//!
//! Arithmetic wraps, so integers form a ring and the laws of algebra hold without side conditions.
//! A number stands for its low bits: `-1` is all ones, and `true` as a `bool`.

use std::sync::OnceLock;

use egg::{ConditionalApplier, ENodeOrVar, Id, Pattern, PatternAst, Rewrite, Subst, Var};
use vx_ir::prim::{Prim, Scalar};

use super::saturate::{EGraph, FoldConstants};
use super::term::Term;

pub const RULES: &[Rule] = &[
    // These gain nothing themselves. They bring together the parts that other rules need.
    rule("commute-add", "(+ ?a ?b)", "(+ ?b ?a)"),
    rule("commute-mul", "(* ?a ?b)", "(* ?b ?a)"),
    rule("commute-and", "(& ?a ?b)", "(& ?b ?a)"),
    rule("commute-or", "(| ?a ?b)", "(| ?b ?a)"),
    rule("commute-xor", "(^ ?a ?b)", "(^ ?b ?a)"),
    rule("associate-add", "(+ (+ ?a ?b) ?c)", "(+ ?a (+ ?b ?c))"),
    rule("associate-mul", "(* (* ?a ?b) ?c)", "(* ?a (* ?b ?c))"),
    rule("associate-xor", "(^ (^ ?a ?b) ?c)", "(^ ?a (^ ?b ?c))"),
    rule("associate-add-sub", "(- (+ ?a ?b) ?c)", "(+ ?a (- ?b ?c))"),
    rule("associate-sub-add", "(+ (- ?a ?b) ?c)", "(+ ?a (- ?c ?b))"),
    // Identities. Few would hold for floats: -0.0 + 0.0 is 0.0, and NaN * 0.0 is NaN.
    rule("add-zero", "(+ ?a 0)", "?a"),
    rule("sub-zero", "(- ?a 0)", "?a"),
    rule("mul-zero", "(* ?a 0)", "0"),
    rule("mul-one", "(* ?a 1)", "?a"),
    rule("div-one", "(/ ?a 1)", "?a"),
    rule("and-zero", "(& ?a 0)", "0"),
    rule("and-ones", "(& ?a -1)", "?a"),
    rule("or-zero", "(| ?a 0)", "?a"),
    rule("xor-zero", "(^ ?a 0)", "?a"),
    // Cancelling. `(a * b) / b` is not `a`, since the product may have wrapped.
    rule("sub-self", "(- ?a ?a)", "0"),
    rule("xor-self", "(^ ?a ?a)", "0"),
    rule("and-self", "(& ?a ?a)", "?a"),
    rule("or-self", "(| ?a ?a)", "?a"),
    rule("equal-self", "(== ?a ?a)", "true"),
    rule("not-not", "(! (! ?a))", "?a"),
    rule("neg-neg", "(- (- ?a))", "?a"),
    // Not for floats, where NaN is neither less than a number nor at least as great.
    rule("not-less", "(! (< ?a ?b))", "(>= ?a ?b)"),
    rule("not-equal", "(! (== ?a ?b))", "(!= ?a ?b)"),
    // Factoring.
    rule("factor-add", "(+ (* ?a ?b) (* ?a ?c))", "(* ?a (+ ?b ?c))"),
    rule("factor-sub", "(- (* ?a ?b) (* ?a ?c))", "(* ?a (- ?b ?c))"),
    rule("factor-one", "(+ (* ?a ?b) ?a)", "(* ?a (+ ?b 1))"),
    // Strength reduction.
    rule("mul-to-shift", "(* ?a ?k)", "(<< ?a (log2 ?k))").when(is_power_of_two),
    // Unsigned only: -1 / 2 is 0, but an arithmetic shift gives -1.
    rule("div-to-shift", "(/ ?a ?k)", "(>> ?a (log2 ?k))").when(is_unsigned_power_of_two),
    // Unsigned only: -1 % 2 is -1, but the mask gives 1.
    rule("rem-to-mask", "(% ?a ?k)", "(& ?a (- ?k 1))").when(is_unsigned_power_of_two),
];

fn is_power_of_two(_: Prim, k: Scalar) -> bool {
    k.bits().is_power_of_two()
}

fn is_unsigned_power_of_two(ty: Prim, k: Scalar) -> bool {
    !ty.is_signed() && is_power_of_two(ty, k)
}

/// An equation, which is used from left to right. Its variables all have one type.
#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    left: &'static str,
    right: &'static str,
    /// With a guard, the rule applies only where `?k` is a known constant that passes it.
    pub guard: Option<fn(Prim, Scalar) -> bool>,
}

pub const fn rule(name: &'static str, left: &'static str, right: &'static str) -> Rule {
    Rule { name, left, right, guard: None }
}

pub fn guarded_variable() -> Var {
    "?k".parse().expect("this is a variable")
}

impl Rule {
    pub const fn when(self, guard: fn(Prim, Scalar) -> bool) -> Rule {
        Rule { guard: Some(guard), ..self }
    }

    /// The two sides with variables of type `ty`, if that has all their operators.
    pub fn sides(&self, ty: Prim) -> Option<[PatternAst<Term>; 2]> {
        Some([pattern(self.left, ty)?, pattern(self.right, ty)?])
    }

    fn rewrite(&self, ty: Prim) -> Option<Rewrite<Term, FoldConstants>> {
        let [left, right] = self.sides(ty)?.map(Pattern::new);
        let name = format!("{}-{ty}", self.name);
        let rewrite = match self.guard {
            None => Rewrite::new(name, left, right),
            Some(guard) => {
                let k = guarded_variable();
                let condition = move |graph: &mut EGraph, _: Id, bindings: &Subst| {
                    graph[bindings[k]].data.is_some_and(|(ty, value)| guard(ty, value))
                };
                Rewrite::new(name, left, ConditionalApplier { condition, applier: right })
            }
        };
        Some(rewrite.expect("the left side of a rule binds the variables of its right"))
    }
}

fn pattern(text: &str, ty: Prim) -> Option<PatternAst<Term>> {
    let mut nodes: PatternAst<Term> = text.parse().expect("the rules are well formed");
    for id in (0..nodes.len()).map(Id::from) {
        let type_of = |operand: Id| match &nodes[operand] {
            ENodeOrVar::ENode(term) => term.ty(),
            ENodeOrVar::Var(_) => ty,
        };
        let ENodeOrVar::ENode(term) = &nodes[id] else { continue };
        nodes[id] = ENodeOrVar::ENode(match *term {
            Term::Constant(Prim::I128, value) => Term::Constant(ty, ty.wrap(value.bits())),
            Term::Unary(op, _, [a]) if op.accepts(type_of(a)) => Term::Unary(op, type_of(a), [a]),
            Term::Binary(op, _, [a, b]) if op.accepts(type_of(a)) => {
                Term::Binary(op, type_of(a), [a, b])
            }
            Term::Unary(..) | Term::Binary(..) => return None,
            Term::Log2(_, operand) => Term::Log2(ty, operand),
            Term::Constant(..) | Term::Leaf(..) | Term::Cast(..) => continue,
        });
    }
    Some(nodes)
}

/// The rules about one type. They are built when a program first needs them.
pub fn rewrites(ty: Prim) -> &'static [Rewrite<Term, FoldConstants>] {
    const TYPES: usize = Prim::F64 as usize + 1;
    static BUILT: [OnceLock<Vec<Rewrite<Term, FoldConstants>>>; TYPES] =
        [const { OnceLock::new() }; TYPES];
    BUILT[ty as usize].get_or_init(|| RULES.iter().filter_map(|rule| rule.rewrite(ty)).collect())
}
