//! The back end's whole dumps are each one module that other tools take, however many units it has.

use libtest_mimic::Trial;

use crate::determinism::{copy, large_program};
use crate::support::{Scratch, entries, has_extension, read, trials};

const TOOLS: &str = concat!(env!("MLIR_SYS_220_PREFIX"), "/bin");

pub fn tests() -> Vec<Trial> {
    trials![take_one_unit, take_several_units, the_assembly_is_the_code_that_is_built]
}

fn take_one_unit() {
    each_dump_is_the_program(&Scratch::with(&[("main.vx", &read("examples/bits.vx"))]));
}

fn take_several_units() {
    each_dump_is_the_program(&copy(&large_program()));
}

/// The loop that prints a number gets other code if its uses are in another order.
fn the_assembly_is_the_code_that_is_built() {
    let source =
        "fn main(count: i32, _words: *const *const i8) -> i32 { println!(\"{}\", count); 0 }";
    let scratch = Scratch::with(&[("main.vx", source)]);
    let code = |build: &str| {
        scratch.output(build);
        scratch.output("objdump --disassemble --no-addresses --no-show-raw-insn main.o")
    };
    scratch.output("vxc main.vx -c --dump-dir=. --dump-after=asm");
    let dump = entries(scratch.path(""))
        .into_iter()
        .find(|it| has_extension(it, "s"))
        .expect("it was written");
    let assembled = code(&format!("{TOOLS}/llvm-mc --filetype=obj {} -o main.o", dump.display()));
    assert_eq!(vxc::dump::diff(&code("vxc main.vx -c"), &assembled), "");
}

fn each_dump_is_the_program(scratch: &Scratch) {
    let expected = scratch.output("vxc main.vx -O0");
    scratch.output("vxc main.vx --dump-dir=out --dump-after=mlir,lower-mlir,llvm,llvm-opt,asm");
    let dumps = entries(scratch.path("out"));
    assert_eq!(dumps.len(), 5);
    for dump in dumps {
        let name = format!("out/{}", dump.file_name().expect("it was listed").display());
        let (check, run) = match name.rsplit('.').next() {
            Some("mlir") => {
                (format!("{TOOLS}/mlir-opt {name} -o checked"), format!("vxc {name} -O0"))
            }
            Some("ll") => (format!("{TOOLS}/opt {name} -o checked"), format!("vxc {name} -O0")),
            _ => (format!("cc {name} -o program"), "./program".into()),
        };
        scratch.output(&check);
        assert_eq!(scratch.output(&run), expected, "from {name}");
    }
}
