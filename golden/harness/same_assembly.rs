//! A dump reads back to the same bytes, and builds the same assembly.
//!
//! Each program is resumed after one pass, and an awkward one after each.
//! `./x test -- --ignored` resumes every program after each, at -O0 too, which takes long.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use libtest_mimic::Trial;
use vx_ir::Stage;
use vxc::{Pipeline, dump};

use crate::programs::{Program, for_each, runnable};
use crate::support::{Ran, Scratch, entries, read, trial, vxc};

const AWKWARD: &str = "names_and_positions_survive_a_dump";

pub fn tests() -> Vec<Trial> {
    let mut tests = for_each("same_assembly::one_pass", runnable(), |program| {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&program.name);
        resumes(program, passes(2)[hash as usize % passes(2).len()], 2);
    });
    let awkward =
        runnable().into_iter().find(|it| it.name == AWKWARD).expect("it is in golden/run");
    for pass in passes(2) {
        let program = awkward.clone();
        tests.push(trial(format!("same_assembly::after::{pass}"), move || {
            resumes(&program, pass, 2)
        }));
    }
    let exhaustive = for_each("same_assembly::every_pass", runnable(), |program| {
        for level in [0, 2] {
            passes(level).into_iter().for_each(|pass| resumes(program, pass, level));
        }
    });
    tests.extend(exhaustive.into_iter().map(|test| test.with_ignored_flag(true)));
    tests
}

fn passes(opt_level: u8) -> Vec<&'static str> {
    let steps = Pipeline::at_level(opt_level).steps.into_iter();
    steps.filter(|step| step.stages().1 != Stage::Assembly).map(|step| step.pass.name).collect()
}

fn resumes(program: &Program, pass: &str, opt_level: u8) {
    let scratch = Scratch::with(&[]);
    let (straight, resumed) = (scratch.path("straight"), scratch.path("resumed"));
    let into = |folder: &Path| format!("--dump-dir={}", folder.display());
    let passes = format!("--dump-after={pass},asm");

    let ran = program.vxc(&[&format!("-O{opt_level}"), &passes, &into(&straight)]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let [dump, assembly] = entries(straight).try_into().expect("two dumps were asked for");
    let ran = Ran::of(vxc([&dump]).args([passes, into(&resumed)]));
    assert_eq!(ran.status, 0, "the dump after `{pass}` is refused:\n{}", ran.stderr);

    for file in [dump, assembly] {
        let name = file.file_name().expect("it was listed");
        let difference = dump::diff(&read(&file), &read(resumed.join(name)));
        assert!(
            difference.is_empty(),
            "{name:?} differs when resumed after `{pass}`:\n{difference}"
        );
    }
}
