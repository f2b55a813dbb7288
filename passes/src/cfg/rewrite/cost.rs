//! What a term costs on each target, in cycles.
//!
//! The numbers are estimates. They only rank the forms of one expression, and leave the choice of
//! instructions to LLVM.

use vx_ir::prim::BinaryOp;
use vx_ir::target::Target;

use super::term::{Op, Term};
use crate::pass::Config;

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Costs {
    pub name: &'static str,
    /// The bits in a register. A wider integer is worked on in pieces.
    word: u32,
    /// The narrowest integer that one instruction rotates.
    narrowest_rotation: u32,
    multiply: u32,
    /// To add, multiply, compare or convert: an `f32`, and an `f64`.
    float: [u32; 2],
    float_divide: [u32; 2],
}

pub const X86_64: Costs = Costs {
    name: "x86-64",
    word: 64,
    narrowest_rotation: 8,
    multiply: 3,
    float: [4, 4],
    float_divide: [11, 14],
};

pub const AARCH64: Costs = Costs {
    name: "AArch64",
    word: 64,
    narrowest_rotation: 32,
    multiply: 2,
    float: [3, 3],
    float_divide: [10, 15],
};

pub const CORTEX_M7: Costs = Costs {
    name: "Cortex-M7",
    word: 32,
    narrowest_rotation: 32,
    multiply: 1,
    float: [3, 6],
    float_divide: [16, 30],
};

/// Other threads hide an instruction's latency, so these are its share of the throughput.
pub const GPU: Costs = Costs {
    name: "a GPU",
    word: 32,
    narrowest_rotation: 32,
    multiply: 1,
    float: [1, 2],
    float_divide: [10, 40],
};

impl Costs {
    /// For code that is not a GPU's.
    pub fn of(config: &Config) -> &'static Costs {
        match (config.target, config.triple.as_deref().unwrap_or(std::env::consts::ARCH)) {
            (Target::CortexM7, _) => &CORTEX_M7,
            (Target::Host, triple) if triple.starts_with("aarch64") => &AARCH64,
            (Target::Host, _) => &X86_64,
        }
    }

    /// The cost of the operation, without that of its operands.
    pub fn cycles(&self, term: &Term) -> u32 {
        use BinaryOp::*;
        let bits = term.ty.bits().max(term.operand_ty.bits());
        let words = bits.div_ceil(self.word);
        let (multiply, shift) = (self.multiply * words * words, 2 * words - 1);
        let for_float = |costs: [u32; 2]| {
            // A 16-bit float is widened and narrowed around each operation.
            costs[usize::from(bits >= 64)] + if term.operand_ty.is_half() { 12 } else { 0 }
        };
        match term.op {
            Op::Constant(_) | Op::Leaf(_) | Op::Shared(_) | Op::Log2 | Op::IsPowerOfTwo => 0,
            Op::Select => 1 + words,
            Op::Unary(_) if term.ty.is_float() => 1,
            Op::Binary(Div | Rem) if term.ty.is_float() => for_float(self.float_divide),
            _ if term.ty.is_float() || term.operand_ty.is_float() => for_float(self.float),
            Op::Binary(Mul) => multiply,
            // The divisor is a constant, so LLVM multiplies by its reciprocal, and then corrects.
            Op::Binary(Div) => multiply + 3 * words,
            Op::Binary(Rem) => 2 * multiply + 3 * words,
            Op::Binary(Rotate) if bits < self.narrowest_rotation => 2,
            Op::Binary(Rotate) if words > 1 => 2 * words,
            Op::Binary(Shl | Shr) => shift,
            Op::Cast if term.ty.bits() <= term.operand_ty.bits() => 1,
            Op::Unary(_) | Op::Binary(_) | Op::Cast => words,
        }
    }
}
