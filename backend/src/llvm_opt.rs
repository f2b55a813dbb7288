//! Runs LLVM's optimiser.
//!
//! This is the standard pipeline for the level asked for, as `opt -passes='default<O2>'` runs it.
//! Among much else it moves variables from the stack to registers, inlines calls, and vectorises
//! loops. No operation carries a fast-math flag, so it never reorders or fuses float arithmetic.
//!
//! From -O2 on, kernels go through it twice, the second time at -O3. In between, their short loops
//! are marked to be unrolled.

use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use vx_ir::{Diagnostic, Stage};
use vx_passes::pass::{Pass, Role};

use crate::asm::first_error;
use crate::gpu_loops::mark_short_loops;
use crate::mlir_support::Complaint;
use crate::unit::Form;
use crate::{Run, Unit};

pub const PASS: Pass<Run> = Pass {
    name: "llvm-opt",
    role: Role::Optimisation,
    requires: &[],
    ensures: &[],
    source: include_str!("llvm_opt.rs"),
    run: Run { from: Stage::Llvm, to: Stage::Llvm, apply },
};

fn apply(unit: &mut Unit) -> Result<(), Diagnostic> {
    let Form::Llvm(llvm) = &unit.form else { panic!("`llvm-opt` follows `llvm`") };
    let target = &unit.job.target;
    let optimise = |module: &Module, grow_code| {
        let options = PassBuilderOptions::create();
        options.set_loop_unrolling(grow_code);
        options.set_loop_interleaving(grow_code);
        options.set_loop_vectorization(grow_code);
        options.set_loop_slp_vectorization(grow_code);
        // Only -O3 passes a small struct in registers, and a thread's stack is slow.
        let level = if grow_code && target.is_gpu { 3 } else { target.opt_level };
        let pipeline = format!("default<O{level}>");
        module
            .run_passes(&pipeline, &target.machine(), options)
            .expect("LLVM has a pipeline for each level from 0 to 3");
    };
    // As in Clang, the passes that trade size for speed start at -O2.
    let grow_code = target.opt_level >= 2;
    // LLVM would warn of each marked loop that it leaves as it is.
    let outcome = llvm.with_dependent(|context, module| {
        first_error(context, || {
            if target.prefers_size {
                return crate::small_code::optimise(module, target);
            }
            if grow_code && target.is_gpu {
                optimise(module, false);
                mark_short_loops(module);
            }
            optimise(module, grow_code);
        })
    });
    outcome.map_err(|message| unit.blame(Complaint { message, place: None }))
}
