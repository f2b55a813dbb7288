//! Has LLVM take work out of loops, and remove needless loads and stores.
//!
//! ```llvm-before
//! store i32 0, ptr %4
//! ```
//! ```llvm-after
//! call void @llvm.memset
//! ```
//!
//! Each loop is turned so that its test is at the bottom. What does not change is then computed before it,
//! a counter is made as wide as a pointer, and a short loop is written out in full.

use vx_ir::Stage;
use vx_passes::pass::{Pass, Role};

use crate::Run;

pub const PASS: Pass<Run> = Pass {
    name: "llvm-loops",
    role: Role::Optimisation,
    requires: &[],
    ensures: &[],
    source: include_str!("loops.rs"),
    run: Run { from: Stage::Llvm, to: Stage::Llvm, apply: |unit| super::run_stage(unit, PIPELINE) },
};

const PIPELINE: &[&str] = &[
    "function(tailcallelim",
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch)",
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full)",
    // An array whose loop was written out has constant indices now.
    "sroa,gvn,memcpyopt,dse,adce,loop-mssa(licm)",
    "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>)",
];
