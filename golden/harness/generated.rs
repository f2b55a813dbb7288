//! A small sample of the random programs that `./x random` tries by the thousand.

use std::ops::Range;
use std::path::Path;

use libtest_mimic::Trial;
use vx_generator::{Fault, Hunt, Kind, Program};

use crate::support::{VXC, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        programs_agree_with_rustc,
        a_program_agrees_after_every_pass,
        broken_ownership_is_refused_or_harmless,
    ]
}

fn programs(seeds: Range<u64>, kind: Kind) -> Vec<Program> {
    seeds.map(|seed| Program::new(seed, kind)).collect()
}

fn hunt() -> Hunt {
    Hunt::new(Path::new(VXC)).expect("there is a place for temporary files")
}

fn expect_none<E: std::fmt::Debug>(faults: Result<Vec<Fault>, E>) {
    let faults = faults.expect("the hunt can be made");
    let summaries: String =
        faults.iter().map(|it| format!("seed {}: {}", it.seed, it.summary)).collect();
    assert!(faults.is_empty(), "`./x random --seed N --count 1` saves the program of\n{summaries}");
}

fn programs_agree_with_rustc() {
    expect_none(hunt().compare(&programs(0..4, Kind::Ordinary), &["-O0", "-O2"]));
}

fn a_program_agrees_after_every_pass() {
    expect_none(hunt().compare(&programs(4..5, Kind::Ordinary), &["--check-passes"]));
}

fn broken_ownership_is_refused_or_harmless() {
    let mut hunt = hunt();
    expect_none(hunt.check_soundness(&programs(0..8, Kind::BrokenOwnership)));
    assert!(hunt.tally.keys().any(|end| end.starts_with("is refused")), "{:?}", hunt.tally);
}
