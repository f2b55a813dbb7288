//! `mlir!` blocks, good and bad.

use std::sync::Arc;

use vx_ir::Code;
use vx_ir::cfg::Rvalue;
use vx_ir::inline_mlir::{InlineMlir, MlirInput};
use vx_ir::print::Filter;
use vx_ir::ty::Ty;

use crate::support::{Program, config, copy, int};

/// A program that twice passes 7 to the block as `%x`, and wants 3 back.
fn program(input_type: &str, dialects: &[&str], body: &str) -> Program {
    let mut program = Program::new(body);
    let block = InlineMlir {
        inputs: vec![MlirInput { name: "x".into(), ty: input_type.into() }],
        dialects: dialects.iter().map(|&name| name.into()).collect(),
        body: body.into(),
        body_span: program.span,
    };
    program.main(|f| {
        for _ in 0..2 {
            let result = f.bind(Ty::I32, Rvalue::Mlir(Arc::new(block.clone()), vec![int(7)]));
            f.check(copy(result), int(3));
        }
    });
    program
}

const COUNT_ONES: &str = "\n  %n = math.ctpop %x : i32\n  macro.yield %n : i32\n";

#[test]
fn identical_blocks_share_one_function() {
    let program = program("i32", &["math", "vx"], COUNT_ONES);
    assert_eq!(program.statuses(), [0, 0]);
    let (dumps, _) = program.dumps(&config(0), &Filter { library: true, function: None });
    assert_eq!(dumps[0].matches("math.ctpop").count(), 1);
}

#[test]
fn a_block_may_use_regions_and_memory() {
    let body = "
        %cell = memref.alloc() : memref<1xi32>
        %three = arith.constant 3 : i32
        %first = arith.constant 0 : index
        %large = arith.cmpi sgt, %x, %three : i32
        scf.if %large { linalg.fill ins(%three : i32) outs(%cell : memref<1xi32>) }
        %n = memref.load %cell[%first] : memref<1xi32>
        memref.dealloc %cell : memref<1xi32>
        macro.yield %n : i32";
    assert_eq!(program("i32", &["arith", "linalg", "memref", "scf"], body).statuses(), [0, 0]);
}

#[test]
fn a_bad_block_is_reported_at_its_line() {
    let check = |input_type, dialects: &[&str], body: &str, marked: &str, said: &str| {
        let program = program(input_type, dialects, body);
        let error = program.objects(0).expect_err(body);
        assert_eq!(error.code, Code::BadMlir);
        assert_eq!(program.sources.text(error.span), marked);
        assert!(error.headline.contains(said), "{}", error.headline);
    };
    check("i64", &["math"], COUNT_ONES, COUNT_ONES, "`%x` is a `i32`, not an MLIR `i64`");
    check("i32", &["maths"], COUNT_ONES, COUNT_ONES, "no dialect `maths`");
    check("i32", &["math"], "", "", "expect at least a terminator");

    let check_line = |dialects: &[&str], line: &str, said| {
        let body = format!("\n%f = arith.constant 1.0 : f32\n  {line}\nmacro.yield %n : i32\n");
        check("i32", &[dialects, &["arith"]].concat(), &body, line, said);
    };
    check_line(&[], "%n = math.ctpop %x : i32", "\"math\" is not in its `dialects`");
    check_line(&[], "%n = ub.poison : i32", "\"ub\" is not in its `dialects`");
    check_line(&[], "%n = arith.nonsense %x : i32", "'arith.nonsense' is unknown");
    check_line(&[], "%n = arith.addi %x, %y : i32", "undeclared SSA value");
    check_line(&[], "%n = arith.trunci %x : i32 to i32", "cast incompatible");
    check_line(&["math"], "%n = math.ipowi %x, %x : i32", "`math.ipowi` cannot be lowered");
    let intrinsic = r#"%n = llvm.call_intrinsic "llvm.nonsense"() : () -> i32"#;
    check_line(&["llvm"], intrinsic, "could not find LLVM intrinsic");

    let yielded = "macro.yield %n : i8";
    let body = format!("\n%n = arith.constant 1 : i8\n{yielded}");
    check("i32", &["arith"], &body, yielded, "doesn't match the type in `returns`");
    let body =
        "llvm.inline_asm has_side_effects \"nonsense\", \"\" : () -> ()\nmacro.yield %x : i32";
    check("i32", &["llvm"], body, body, "mnemonic");
}
