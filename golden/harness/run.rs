//! Each program that runs does what is written beside it, optimised or not.

use libtest_mimic::Trial;

use crate::programs::{for_each, runnable};

pub fn tests() -> Vec<Trial> {
    let verified = for_each("run::O0", runnable(), |program| {
        program.expect(&program.vxc(&["-O0", "--verify-each"]));
    });
    let optimised =
        for_each("run::O2", runnable(), |program| program.expect(&program.vxc(&["-O2"])));
    verified.into_iter().chain(optimised).collect()
}
