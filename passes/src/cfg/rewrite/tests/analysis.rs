//! The known bits of a result must hold for all values that fit those of the operands.

use egg::Language;
use strum::VariantArray;
use vx_ir::prim::{BinaryOp, Prim, Scalar};

use super::{edge_values, find_in_product, operations};
use crate::cfg::rewrite::known_bits::KnownBits;
use crate::cfg::rewrite::term::{Op, Term};

/// Forgets these bits of each operand, and checks all that guards can ask about the result.
fn check(term: &Term, values: &[Scalar], forgotten: [u128; 3]) {
    let Some(value) = term.evaluate(|at| Some(values[at])) else { return };
    let known = KnownBits::of(term, |at| {
        let bits = values[at].bits();
        KnownBits::new(term.type_at(at), bits & !forgotten[at], bits | forgotten[at])
    });
    let is_at_most =
        |a, b| term.ty.is_float() || BinaryOp::Le.apply(term.ty, a, b) == Ok(true.into());
    let holds = known.zeros().bits() & value.bits() == 0
        && known.ones().bits() & !value.bits() == 0
        && is_at_most(known.least(), value)
        && is_at_most(value, known.most());
    assert!(holds, "{term:?} of {values:x?}, less {forgotten:x?}, is not {known:x?}");
}

/// Each of the 27 states of three bits is a zero, a one or unknown. They are tried at both ends of a byte.
#[test]
fn known_bits_hold_for_every_state_of_three_bits() {
    for (ty, shift) in [(Prim::U8, 0), (Prim::I8, 0), (Prim::U8, 5), (Prim::I8, 5)] {
        let small: Vec<_> = (0..8).map(|it| ty.wrap(it << shift)).collect();
        for term in operations(ty).iter().filter(|it| it.op != Op::Select) {
            find_in_product::<()>(&vec![small.clone(); 4], &mut Vec::new(), &mut |picked| {
                check(term, &picked[..2], [picked[2].bits(), picked[3].bits(), 0]);
                None
            });
        }
    }
}

#[test]
fn known_bits_hold_for_edge_and_random_values_of_every_type() {
    let mut random = fastrand::Rng::with_seed(1);
    for term in Prim::VARIANTS.iter().flat_map(|&ty| operations(ty)) {
        let edges: Vec<_> = (0..term.len()).map(|at| edge_values(term.type_at(at))).collect();
        for _ in 0..1000 {
            let mut bits = |at: usize| {
                let (ty, any) = (term.type_at(at), random.u128(..));
                match random.u8(..5) {
                    0 => 0,
                    1 => edges[at][random.usize(..edges[at].len())].bits(),
                    2 => ty.wrap(any).bits() >> random.u32(..ty.bits()),
                    3 => any << random.u32(..ty.bits()),
                    _ => any & random.u128(..),
                }
            };
            let values: Vec<_> =
                (0..term.len()).map(|at| term.type_at(at).wrap(bits(at))).collect();
            check(&term, &values, [0, 1, 2].map(|at| if at < term.len() { bits(at) } else { 0 }));
        }
    }
}

/// Knowing nothing would be sound too.
#[test]
fn known_bits_say_what_they_can() {
    let of = |op, a: (u128, u128), b: (u128, u128)| {
        let operands = [a, b].map(|(must, may)| KnownBits::new(Prim::U8, must, may));
        let known =
            KnownBits::of(&Term::new(Op::Binary(op), Prim::U8, Prim::U8), |at| operands[at]);
        (known.least().bits(), known.most().bits())
    };
    assert_eq!(of(BinaryOp::Add, (0, 0b1100), (1, 0b0101)), (1, 0b1_1101));
    assert_eq!(of(BinaryOp::Mul, (0, 0b0110), (0, 0b0100)), (0, 0b1_1000));
    assert_eq!(of(BinaryOp::Rem, (0, 255), (10, 10)), (0, 15));
    assert_eq!(of(BinaryOp::Shr, (0, 255), (3, 3)), (0, 31));
    assert_eq!(of(BinaryOp::Lt, (0, 15), (16, 255)), (1, 1));
}
