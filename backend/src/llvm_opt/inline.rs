//! Has LLVM move variables into registers, inline what is left, and simplify.
//!
//! ```llvm-before
//! %2 = call i32 @twice(i32 %0)
//! ```
//! ```llvm-after
//! %2 = shl i32 %0, 1
//! ```
//!
//! It goes up the call graph, so that a callee is simplified before it is weighed. LLVM's inliner takes
//! larger functions than ours does, and keeps what their parameters promise about aliasing.

use vx_ir::Stage;
use vx_passes::pass::{Pass, Role};

use crate::Run;

pub const PASS: Pass<Run> = Pass {
    name: "llvm-inline",
    role: Role::Optimisation,
    requires: &[],
    ensures: &[],
    source: include_str!("inline.rs"),
    run: Run { from: Stage::Llvm, to: Stage::Llvm, apply: |unit| super::run_stage(unit, PIPELINE) },
};

const PIPELINE: &[&str] = &[
    // Tells the rest what `malloc`, `memmove` and their kin do.
    "inferattrs",
    "function(sroa,early-cse,simplifycfg)",
    "cgscc(inline",
    "function(sroa,early-cse<memssa>,simplifycfg<switch-range-to-icmp>",
    "instcombine<no-verify-fixpoint>",
    "jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>)",
    "function-attrs)",
    "deadargelim,globaldce",
];
