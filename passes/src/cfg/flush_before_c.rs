//! Writes out buffered output before each call of a C function.
//!
//! ```vx-before
//! let _0: u64 = strlen("from C")
//! ```
//! ```vx-after
//! flush_output()
//! let _0: u64 = strlen("from C")
//! ```
//!
//! Standard output is buffered, and C knows nothing of our buffer. Without this, what a C function
//! printed would overtake what the program printed before it, and a C `exit` would lose it.

use vx_ir::cfg::{Body, Rvalue, Statement};
use vx_ir::decls::FnKind;
use vx_ir::ty::Ty;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "flush-before-c",
    role: Role::Required,
    requires: &[Fact::Monomorphic],
    ensures: &[],
    source: include_str!("flush_before_c.rs"),
    run: Run::CfgFunction(run),
};

fn run(body: &mut Body, cx: &mut FnCx) {
    let calls_c = |statement: &Statement| matches!(statement.value, Rvalue::Call(callee, _) if cx.decls.functions[callee.function].kind == FnKind::Foreign);
    // The library's own calls of C are what does the flushing.
    if cx.in_library() {
        return;
    }
    for block in body.blocks.values_mut().filter(|block| block.statements.iter().any(calls_c)) {
        for statement in std::mem::take(&mut block.statements) {
            if calls_c(&statement) {
                let value = Rvalue::Call(cx.decls.lang_fn(Lang::flush_output).into(), Vec::new());
                block.statements.push(Statement {
                    target: None,
                    value,
                    ty: Ty::VOID,
                    origin: statement.origin,
                });
            }
            block.statements.push(statement);
        }
    }
}
