//! Has LLVM use vector instructions and unroll loops.
//!
//! ```llvm-before
//! load i32
//! ```
//! ```llvm-after
//! load <4 x i32>
//! ```
//!
//! This makes code larger, so -O1 only tidies up. A sum of floats stays in order, and so stays scalar.

use vx_ir::Stage;
use vx_passes::pass::{Pass, Role};

use crate::Run;

pub const PASS: Pass<Run> = Pass {
    name: "llvm-vectorize",
    role: Role::Optimisation,
    requires: &[],
    ensures: &[],
    source: include_str!("vectorize.rs"),
    run: Run {
        from: Stage::Llvm,
        to: Stage::Llvm,
        apply: |unit| {
            super::run_stage(unit, if unit.job.target.opt_level < 2 { TIDY } else { PIPELINE })
        },
    },
};

const PIPELINE: &[&str] = &[
    "function(loop(loop-rotate),loop-vectorize,instcombine<no-verify-fixpoint>",
    "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops>",
    "slp-vectorizer,loop-unroll<O2>,instsimplify,div-rem-pairs,simplifycfg<switch-range-to-icmp>)",
    "constmerge",
];

const TIDY: &[&str] = &["function(instcombine<no-verify-fixpoint>,simplifycfg)"];
