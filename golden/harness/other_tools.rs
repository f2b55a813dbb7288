//! The back end's whole dumps are each one module that other tools take, however many units it has.

use libtest_mimic::Trial;

use crate::determinism::{copy, large_program};
use crate::support::{Scratch, entries, read, trials};

pub fn tests() -> Vec<Trial> {
    trials![take_one_unit, take_several_units]
}

fn take_one_unit() {
    each_dump_is_the_program(&Scratch::with(&[("main.vx", &read("examples/bits.vx"))]));
}

fn take_several_units() {
    each_dump_is_the_program(&copy(&large_program()));
}

fn each_dump_is_the_program(scratch: &Scratch) {
    let tools = concat!(env!("MLIR_SYS_220_PREFIX"), "/bin");
    let expected = scratch.output("vxc main.vx -O0");
    scratch.output("vxc main.vx --dump-dir=out --dump-after=mlir,lower-mlir,llvm,llvm-opt,asm");
    let dumps = entries(scratch.path("out"));
    assert_eq!(dumps.len(), 5);
    for dump in dumps {
        let name = format!("out/{}", dump.file_name().expect("it was listed").display());
        let (check, run) = match name.rsplit('.').next() {
            Some("mlir") => {
                (format!("{tools}/mlir-opt {name} -o checked"), format!("vxc {name} -O0"))
            }
            Some("ll") => (format!("{tools}/opt {name} -o checked"), format!("vxc {name} -O0")),
            _ => (format!("cc {name} -o program"), "./program".into()),
        };
        scratch.output(&check);
        assert_eq!(scratch.output(&run), expected, "from {name}");
    }
}
