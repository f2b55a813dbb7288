//! Makes the remark for an expression that has been rewritten.
//!
//! Keeping explanations slows an e-graph down, so the pass decides without them. For a remark, the same
//! search is run again with them, and asked only how the form that was chosen follows.

use egg::{FlatTerm, Id, Language, RecExpr, TreeTerm};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use vx_ir::cfg::{Body, Operand, Place};
use vx_ir::prim::BinaryOp;
use vx_ir::remark::{self, Class, Link};

use super::extract::{cycles, extractor};
use super::facts::EGraph;
use super::gather::Expression;
use super::known_bits::KnownBits;
use super::saturate::{Saturation, saturate};
use super::term::{Op, Term};
use crate::cfg::describe::describe;
use crate::pass::prelude::*;

const MAX_LINKS: usize = 32;
/// How many terms a proof may have as a tree. As egg holds it, with parts shared, it is far smaller.
const MAX_PROOF: usize = 4000;
/// Past this, a class is shown only if the cheapest term of another needs it.
const MAX_CLASSES: usize = 24;
const MAX_TERMS_IN_CLASS: usize = 6;

pub fn remark(expression: &Expression, after: &RecExpr<Term>, names: &Names, span: Span) -> Remark {
    let Saturation { mut graph, root, stop, rounds, .. } =
        saturate(expression, EGraph::default().with_explanations_enabled());
    let (terms, classes) = (graph.total_number_of_nodes(), graph.number_of_classes());
    let shown = names.classes(expression, &graph, root);
    let chain = names.chain(&mut graph, root, after);

    let (first, last) = (&chain[0].expression, &chain[chain.len() - 1].expression);
    let (target, plural) = (expression.target, if rounds == 1 { "" } else { "s" });
    let (old, new) = (expression.cycles(), cycles(after.iter(), target));
    let remark = Remark::new(span, Verdict::Done, format!("`{first}` became `{last}`"))
        .note(format!("the cost on {} fell from {old} to {new}", target.name))
        .note(format!(
            "stopped after {rounds} round{plural}, with {terms} terms in {classes} classes: {stop}"
        ));
    Remark { chain, classes: shown, ..remark }
}

/// What to call each term of an expression that is a leaf or is shared.
pub struct Names(Vec<String>);

impl Names {
    pub fn new(operands: &[Option<Operand>], body: &Body, cx: &FnCx) -> Names {
        let name = |place: &Place| {
            // A temporary goes by its source text, if that is as plain as `v[i]` or `f(x)`.
            let text = cx.sources.text(body.locals[place.local].origin.span);
            let is_plain = place.path.is_empty()
                && text.len() <= 24
                && text.starts_with(char::is_alphabetic)
                && text.chars().all(|it| it.is_alphanumeric() || "_.[]()".contains(it));
            match describe(place, body, cx.decls).strip_prefix('`') {
                Some(quoted) => quoted.trim_end_matches('`').to_owned(),
                None => if is_plain { text } else { "tmp" }.to_owned(),
            }
        };
        let places = operands.iter().map(|it| it.as_ref().and_then(Operand::place));
        let plain: Vec<String> = places.map(|it| it.map(name).unwrap_or_default()).collect();
        let numbered = plain.iter().enumerate().map(|(index, name)| {
            match plain[..index].iter().filter(|it| *it == name).count() {
                0 => name.clone(),
                earlier => format!("{name}#{}", earlier + 1),
            }
        });
        Names(numbered.collect())
    }

    fn label(&self, term: &Term) -> String {
        match term.op {
            Op::Constant(value) => value.show(term.ty).to_string(),
            Op::Leaf(index) | Op::Shared(index) => self.0[usize::from(index)].clone(),
            Op::Unary(op) => op.to_string(),
            Op::Binary(op) => op.to_string(),
            Op::Cast => format!("as {}", term.ty),
            Op::Select => "if".into(),
            Op::Log2 | Op::IsPowerOfTwo => {
                unreachable!("rules apply these to constants, which fold")
            }
        }
    }

    /// The term as Vx. It keeps the parentheses of `(a + b) + c`, since rules move them.
    fn text(&self, term: &Term, operands: Vec<(Op, String)>) -> (Op, String) {
        use BinaryOp::*;
        let operand = |position: usize| {
            let (op, text) = &operands[position];
            let is_bare = match (term.op, *op) {
                (Op::Select, _) | (_, Op::Constant(_) | Op::Leaf(_) | Op::Shared(_)) => true,
                (Op::Binary(_), Op::Unary(_)) | (Op::Cast, Op::Cast) => true,
                (Op::Binary(Add | Sub), Op::Binary(Mul | Div | Rem)) => true,
                (Op::Binary(outer), Op::Binary(Add | Sub | Mul | Div | Rem)) => {
                    outer.is_comparison()
                }
                _ => false,
            };
            if is_bare { text.clone() } else { format!("({text})") }
        };
        let label = self.label(term);
        let text = match term.op {
            Op::Unary(_) => format!("{label}{}", operand(0)),
            Op::Binary(_) => format!("{} {label} {}", operand(0), operand(1)),
            Op::Cast => format!("{} {label}", operand(0)),
            Op::Select => {
                format!("if {} {{ {} }} else {{ {} }}", operand(0), operand(1), operand(2))
            }
            _ => label,
        };
        (term.op, text)
    }

    fn flat_text(&self, flat: &FlatTerm<Term>) -> (Op, String) {
        self.text(&flat.node, flat.children.iter().map(|it| self.flat_text(it)).collect())
    }

    fn whole_text(&self, terms: &RecExpr<Term>, at: Id) -> (Op, String) {
        self.text(
            &terms[at],
            terms[at].children().iter().map(|&it| self.whole_text(terms, it)).collect(),
        )
    }

    fn chain(&self, graph: &mut EGraph, root: Id, after: &RecExpr<Term>) -> Vec<Link> {
        let link = |rule, terms: &RecExpr<Term>| Link {
            rule,
            expression: self.whole_text(terms, terms.root()).1,
        };
        let mut chain = vec![link(None, &graph.id_to_expr(root))];
        let end = graph.add_expr_uncanonical(after);
        let mut proof = graph.explain_id_equivalence(root, end);
        if !fits(&proof.explanation_trees, &mut { MAX_PROOF }) {
            chain.push(link(Some("too many rules to list".into()), after));
            return chain;
        }
        for flat in &proof.make_flat_explanation()[1..] {
            let expression = self.flat_text(flat).1;
            match chain.iter().position(|it| it.expression == expression) {
                Some(before_detour) => chain.truncate(before_detour + 1),
                None => chain.push(Link { rule: rule_of(flat), expression }),
            }
        }
        if chain.len() > MAX_LINKS {
            let rule = format!("{} more rules", chain.len() + 1 - MAX_LINKS);
            chain.splice(MAX_LINKS - 1.., [link(Some(rule), after)]);
        }
        chain
    }

    fn classes(&self, expression: &Expression, graph: &EGraph, root: Id) -> Vec<Class> {
        let extractor = extractor(expression, graph);
        let (mut order, mut classes) = (IndexSet::<Id, FxBuildHasher>::default(), Vec::new());
        order.insert(graph.find(root));
        while let Some(&id) = order.get_index(classes.len()) {
            let (cheapest, mut terms) = (extractor.find_best_node(id), Vec::new());
            for term in [cheapest].into_iter().chain(graph[id].iter().filter(|it| *it != cheapest))
            {
                let has_room = order.len() < MAX_CLASSES || term.all(|it| order.contains(&it));
                if terms.is_empty() || has_room && terms.len() < MAX_TERMS_IN_CLASS {
                    let operands =
                        term.children().iter().map(|&it| order.insert_full(it).0).collect();
                    terms.push(remark::Term { label: self.label(term), operands });
                }
            }
            classes.push(Class { terms, known: what_is_known(graph[id].data.facts.bits) });
        }
        classes
    }
}

/// Whether a proof has no more terms than there is room for.
fn fits(proof: &[std::rc::Rc<TreeTerm<Term>>], room: &mut usize) -> bool {
    proof.iter().all(|tree| {
        *room = room.saturating_sub(1);
        *room > 0 && tree.child_proofs.iter().all(|it| fits(it, room))
    })
}

/// The one rule that led to this term, wherever in it that applied.
fn rule_of(flat: &FlatTerm<Term>) -> Option<String> {
    match (flat.forward_rule, flat.backward_rule) {
        (Some(rule), _) => Some(rule.to_string()),
        (_, Some(rule)) => Some(format!("{rule}, backwards")),
        _ => flat.children.iter().find_map(rule_of),
    }
}

fn what_is_known(bits: KnownBits) -> String {
    if let Some(value) = bits.constant() {
        return format!("is {}", value.show(bits.ty));
    }
    let known = [("zeros", bits.zeros().bits()), ("ones", bits.ones().bits())];
    let known = known.iter().filter(|it| it.1 != 0);
    known.map(|(name, mask)| format!("{name} {mask:#x}")).collect::<Vec<_>>().join(", ")
}
