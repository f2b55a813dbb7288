//! Cuts tensor operations into tiles that fit the CPU's vector registers.
//!
//! ```mlir-before
//! outs(%2 : memref<12x32xf32>)
//! ```
//! ```mlir-after
//! scf.for
//! scf.for
//! scf.for
//! outs(%subview_1 : memref<6x8xf32, strided<[32, 1], offset: ?>>)
//! ```
//!
//! A tile of a matrix product is two vectors wide, and as tall as leaves four registers for the
//! operands. Its sums can then stay in the other registers while a loop goes along the inner axis:
//! for `f32`, that is 6 by 8 with SSE2, 6 by 16 with AVX2, 12 by 32 with AVX-512 and 12 by 8 with
//! Neon. The library's `core::tensor::product` has already cut the matrices to fit the caches.
//!
//! A tile of an element-wise operation is one vector. The elements after the last whole vector get
//! a loop of their own, so that every other tile has a size that is known. A GPU's thread has no
//! vectors, and nor has a Cortex-M7, so their code is not tiled.
//!
//! Goto and van de Geijn, "Anatomy of High-Performance Matrix Multiplication" (TOMS 2008).

use melior::ir::operation::OperationLike;
use melior::ir::r#type::{IntegerType, MemRefType};
use melior::ir::{OperationRef, ShapedTypeLike, TypeLike, Value, ValueLike};
use vx_ir::inline_mlir::{ELEMENTWISE, PRODUCT};
use vx_ir::{Diagnostic, Stage};
use vx_passes::pass::{Pass, Role};

use crate::{Run, Unit};

pub const PASS: Pass<Run> = Pass {
    name: "tile",
    // A product's tiles use fused multiply-adds, and `-O0` is to give the same bits as `-O2`.
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("tile.rs"),
    run: Run { from: Stage::Mlir, to: Stage::Mlir, apply },
};

/// The tag of an operation that fits in registers.
pub const TILE: &str = "vx_tile";

fn apply(unit: &mut Unit) -> Result<(), Diagnostic> {
    if unit.job.target.is_gpu || unit.job.target.is_firmware {
        return Ok(());
    }
    let vectors = unit.job.target.vectors;
    let lanes = |operation: OperationRef| {
        let written = operation.operands().last();
        (vectors.bits / written.map_or(32, element_bits)).max(1)
    };
    super::transform(unit, PRODUCT, |product| {
        let (rows, columns) = (if vectors.registers >= 32 { 12 } else { 6 }, 2 * lanes(product));
        format!(
            r#"
            %product = transform.structured.match attributes {{{PRODUCT}}} in %function : (!op) -> !op
            %tile, %loops:3 = transform.structured.tile_using_for %product
                tile_sizes [{rows}, {columns}, 1] : (!op) -> (!op, !op, !op, !op)
            transform.annotate %tile "{TILE}" : !op
            {TIDY}
            "#
        )
    })?;
    super::transform(unit, ELEMENTWISE, |elementwise| {
        let lanes = lanes(elementwise);
        format!(
            r#"
            %all = transform.structured.match attributes {{{ELEMENTWISE}}} in %function : (!op) -> !op
            %any, %loop = transform.structured.tile_using_for %all tile_sizes [{lanes}]
                : (!op) -> (!op, !transform.op<"scf.for">)
            %whole, %rest = transform.loop.peel %loop : (!transform.op<"scf.for">) -> (!op, !op)
            %tile = transform.structured.match attributes {{{ELEMENTWISE}}} in %whole : (!op) -> !op
            transform.annotate %tile "{TILE}" : !op
            {TIDY}
            "#
        )
    })
}

const TIDY: &str = "transform.apply_patterns to %function {
    transform.apply_patterns.canonicalization
} {apply_cse} : !op";

pub fn element_bits(memref: Value) -> u32 {
    match MemRefType::try_from(memref.r#type()).ok().map(|memref| memref.element()) {
        Some(element) if let Ok(integer) = IntegerType::try_from(element) => integer.width(),
        Some(element) if element.is_f64() => 64,
        _ => 32,
    }
}
