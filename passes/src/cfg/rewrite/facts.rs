//! The e-graph's analysis: what holds of all the terms of a class.

use egg::{Analysis, DidMerge, Id, Language};
use vx_ir::prim::{BinaryOp, Scalar};

use super::known_bits::KnownBits;
use super::term::{Op, Term};

pub type EGraph = egg::EGraph<Term, Analyser>;

/// Only `bits` has a part in whether a rule is right. The others steer the search.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Facts {
    pub bits: KnownBits,
    /// How many terms the smallest way to write the value has.
    pub size: u32,
    /// A bit for each leaf that the value may depend on.
    leaves: u64,
    /// A bit for each [`family`] whose rules could bring a constant out of the value.
    constants: u32,
}

/// A bit for the operators that regroup with this one.
fn family(op: Op) -> u32 {
    match op {
        Op::Binary(BinaryOp::Sub) => 1 << BinaryOp::Add as u32,
        Op::Binary(op) => 1 << op as u32,
        _ => 0,
    }
}

impl Facts {
    pub fn of(term: &Term, class: impl Fn(Id) -> Facts) -> Facts {
        let bits = KnownBits::of(term, |position| class(term.children()[position]).bits);
        let alone = Facts { bits, size: 1, leaves: 0, constants: 0 };
        match term.op {
            Op::Constant(_) => Facts { constants: u32::MAX, ..alone },
            Op::Leaf(number) => Facts { leaves: 1 << number, ..alone },
            // Its definition is in the same class, and says the rest.
            Op::Shared(_) => Facts { size: u32::MAX, leaves: u64::MAX, ..alone },
            op => term.children().iter().map(|&it| class(it)).fold(alone, |all, one| Facts {
                bits,
                size: all.size.saturating_add(one.size),
                leaves: all.leaves | one.leaves,
                constants: all.constants | (one.constants & family(op)),
            }),
        }
    }

    /// Whether the class has a constant or a leaf among its terms, so that nothing can improve it.
    pub fn is_operand(&self) -> bool {
        self.size == 1
    }

    /// The constant among the terms of the class.
    pub fn constant(&self) -> Option<Scalar> {
        self.bits.constant().filter(|_| self.is_operand())
    }

    /// Whether every bit is known, and no term says so yet.
    pub fn needs_folding(&self) -> bool {
        self.bits.constant().is_some() && !self.is_operand()
    }

    /// Whether anything might cancel, factor or fold if `op` were applied to these two.
    pub fn is_related(&self, other: &Facts, op: Op) -> bool {
        self.leaves & other.leaves != 0 || self.constants & other.constants & family(op) != 0
    }
}

#[derive(Debug)]
pub struct Data {
    pub facts: Facts,
    /// A short term of the class, with its size. An explanation shows it where a rule has a variable.
    pub spelling: (u32, Id),
}

#[derive(Default)]
pub struct Analyser {
    /// Whether two different values have been made equal. The rules of `--fast-math` can do that.
    pub is_contradicted: bool,
}

impl Analysis<Term> for Analyser {
    type Data = Data;

    fn make(graph: &mut EGraph, term: &Term, id: Id) -> Data {
        let size = term.fold(1u32, |size, it| size.saturating_add(graph[it].data.spelling.0));
        Data { facts: Facts::of(term, |it| graph[it].data.facts), spelling: (size, id) }
    }

    /// `id` is then the class's, and not the term's own.
    fn remake(graph: &mut EGraph, term: &Term, id: Id) -> Data {
        Data { spelling: (u32::MAX, id), ..Self::make(graph, term, id) }
    }

    fn merge(&mut self, ours: &mut Data, theirs: Data) -> DidMerge {
        let (a, b) = (ours.facts, theirs.facts);
        let bits = a.bits.and_also(b.bits);
        self.is_contradicted |= bits.is_none();
        if self.is_contradicted {
            return DidMerge(false, false);
        }
        ours.facts = Facts {
            bits: bits.unwrap_or(a.bits),
            size: a.size.min(b.size),
            leaves: a.leaves & b.leaves,
            constants: a.constants | b.constants,
        };
        if theirs.spelling.0 < ours.spelling.0 {
            ours.spelling = theirs.spelling;
        }
        DidMerge(ours.facts != a, ours.facts != b)
    }
}
