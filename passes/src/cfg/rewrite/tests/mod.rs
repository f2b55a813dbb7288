mod analysis;
mod proofs;
mod smt;

use strum::VariantArray;
use vx_ir::prim::{BinaryOp, Prim, Scalar, UnaryOp};

use super::pattern::Pattern;
use super::term::{Op, Term};

/// The pattern and all its parts.
fn parts(pattern: &Pattern) -> Vec<&Pattern> {
    let operands = if let Pattern::Apply(_, operands, _) = *pattern { operands } else { &[] };
    [pattern].into_iter().chain(operands.iter().flat_map(parts)).collect()
}

/// The values at which an operation is most likely to go wrong.
fn edge_values(ty: Prim) -> Vec<Scalar> {
    let mut all: Vec<Scalar> = if ty.is_float() {
        let (infinity, sign) = (ty.float(f64::INFINITY).bits(), 1 << (ty.bits() - 1));
        let normal = 1 << infinity.trailing_zeros();
        let plain = [0.0, 0.1, 0.5, 1.0, 2.0, 3.0, f64::INFINITY].map(|it| ty.float(it).bits());
        let sizes =
            plain.into_iter().chain([1, normal - 1, normal, infinity - normal, infinity - 1]);
        // Which of two NaNs an operation keeps is not defined, so there is one.
        let nan = ty.float(f64::NAN).bits() | 1;
        sizes.flat_map(|it| [it, it | sign]).chain([nan]).map(|it| ty.wrap(it)).collect()
    } else {
        let edges = [0u128, 2, 8, ty.bits().into(), 1 << (ty.bits() / 2), 1 << (ty.bits() - 1)];
        let around = |edge: u128| [edge.wrapping_sub(1), edge, edge + 1, edge.wrapping_neg()];
        edges.into_iter().flat_map(around).map(|it| ty.wrap(it)).collect()
    };
    all.sort_unstable();
    all.dedup();
    all
}

/// Each operation of a program on operands of this type.
fn operations(ty: Prim) -> Vec<Term> {
    let unary = [UnaryOp::Neg, UnaryOp::Not].into_iter().filter(|op| op.accepts(ty));
    let binary = BinaryOp::VARIANTS
        .iter()
        .filter(|op| op.accepts(ty))
        .map(|&op| Term::new(Op::Binary(op), if op.is_comparison() { Prim::Bool } else { ty }, ty));
    let casts = Prim::VARIANTS.iter().map(|&to| Term::new(Op::Cast, to, ty));
    let alike = unary.map(Op::Unary).chain([Op::Select]).map(|op| Term::new(op, ty, ty));
    alike.chain(binary).chain(casts).collect()
}

/// Gives `visit` each way to pick one of each list, until it finds something.
fn find_in_product<T>(
    lists: &[Vec<Scalar>],
    picked: &mut Vec<Scalar>,
    visit: &mut impl FnMut(&[Scalar]) -> Option<T>,
) -> Option<T> {
    let Some((first, rest)) = lists.split_first() else { return visit(picked) };
    first.iter().find_map(|&value| {
        picked.push(value);
        let found = find_in_product(rest, picked, visit);
        picked.pop();
        found
    })
}
