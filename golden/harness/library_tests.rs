//! The library's own tests, which are in Vx, and the mutants that show how much they check.
//!
//! Each file of `golden/library/` names the modules that it tests in a `// mutates:` comment.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use regex_lite::Regex;
use vx_passes::pass::is_within;

use crate::library::module_paths;
use crate::programs::stated;
use crate::support::{Ran, entries, has_extension, read, trial, trials, vxc};

const FOLDER: &str = "golden/library";

/// The mutants of `std::rand` that no test could kill.
const EQUIVALENT: &str = "golden/library/equivalent_mutants.txt";

/// Of the mutants of `core`, and of those of `alloc`, that compile.
const LEAST_PERCENT_KILLED: usize = 90;

/// The modules of those two that have no tests here.
const LEFT_OUT: &[&str] =
    &["core::tensor", "core::device", "core::sync", "core::interrupt", "alloc::tensor"];

pub fn tests() -> Vec<Trial> {
    let mut tests = trials![mutants_of_rand_are_killed_or_equivalent, most_of_a_sample_are_killed];
    for (file, _) in test_files() {
        let name = file.file_stem().expect("it was listed").display().to_string();
        tests.push(trial(format!("library_tests::{name}"), move || passes(&file)));
    }
    for tier in ["core", "alloc"] {
        let name = format!("library_tests::mutants_of_{tier}");
        tests.push(trial(name, move || most_are_killed(tier)).with_ignored_flag(true));
    }
    tests
}

/// Each file, and the modules that it tests. The others are their helpers.
pub fn test_files() -> Vec<(PathBuf, Vec<String>)> {
    let with_modules = |file: PathBuf| {
        let text = read(&file);
        let modules = stated(&text, "mutates").into_iter().flat_map(|it| it.split(", "));
        let modules: Vec<String> = modules.map(String::from).collect();
        assert_eq!(modules.is_empty(), !text.contains("\n#[test]"), "in {}", file.display());
        (!modules.is_empty()).then_some((file, modules))
    };
    entries(FOLDER)
        .into_iter()
        .filter(|it| has_extension(it, "vx"))
        .filter_map(with_modules)
        .collect()
}

fn passes(file: &Path) {
    let Ran { status, stdout, stderr } = Ran::of(vxc(["--test", "-O0", "-j1"]).arg(file));
    assert!(status == 0 && stderr.is_empty(), "{stderr}{stdout}");
}

/// What `vxc` printed, and how many mutants were killed and how many survived.
fn mutate(name: &str, options: &[&str]) -> (String, [usize; 2]) {
    let file = Path::new(FOLDER).join(name);
    let modules = stated(&read(&file), "mutates").join(",").replace(' ', "");
    let ran = Ran::of(vxc(["--test", &format!("--mutate={modules}")]).arg(file).args(options));
    let summary = Regex::new(r"(\d+) killed .* (\d+) survived").expect("it is well formed");
    let Some(counts) = summary.captures(&ran.stdout) else {
        panic!("{}{}", ran.stderr, ran.stdout)
    };
    let counts = counts.extract().1.map(|count| count.parse().expect("it is digits"));
    (ran.stdout, counts)
}

/// An entry of the list is the edit, then the line and marker as `vxc` shows them, then the reason.
fn mutants_of_rand_are_killed_or_equivalent() {
    let (report, [killed, survived]) = mutate("std_rand.vx", &["-j1"]);
    println!("std::rand: {killed} mutants killed, and {survived} survived");
    assert!(killed >= 100, "{report}");

    let found = |pattern: &str, text: &str| -> Vec<String> {
        let pattern = Regex::new(pattern).expect("it is well formed");
        pattern.captures_iter(text).map(|it| it[1].to_string()).collect()
    };
    let survivors = found(r"mutant \d+ survived: (.*\n.*\n.*\n)", &report);
    let listed = found(r"\n\n(.*\n.*\n *\^\n)Because \S", &read(EQUIVALENT));
    assert_eq!(survivors.len(), survived);
    assert!(survivors == listed, "{EQUIVALENT} must list just these, in order:\n{report}");
}

/// The bar is lower than for all the mutants, since any edit of the library changes the sample.
fn most_of_a_sample_are_killed() {
    let samples = ["core_iter.vx", "alloc_string.vx"].map(|it| mutate(it, &["-j1", "--sample=20"]));
    let [killed, survived] =
        [0, 1].map(|which| samples.iter().map(|it| it.1[which]).sum::<usize>());
    assert!(killed >= 30 && survived <= 8, "{}{}", samples[0].0, samples[1].0);
}

fn most_are_killed(tier: &str) {
    let mut files = test_files();
    files.retain(|(_, modules)| is_within(&modules[0], tier));
    for module in module_paths().filter(|it| is_within(it, tier)) {
        let named =
            files.iter().flat_map(|it| &it.1).map(String::as_str).chain(LEFT_OUT.iter().copied());
        let count = named.filter(|it| is_within(&module, it)).count();
        let has_code = read(format!("stdlib/{}.vx", module.replace("::", "/"))).contains('{');
        assert!(
            count == 1 || !has_code,
            "`{module}` is in {count} `// mutates:` comments of {FOLDER}"
        );
    }

    let (mut killed, mut survived) = (0, 0);
    for (file, _) in files {
        let name = file.file_name().expect("it was listed").to_string_lossy();
        let (report, counts) = mutate(&name, &[]);
        println!("\n== {}\n{report}", file.display());
        (killed, survived) = (killed + counts[0], survived + counts[1]);
    }
    let percent = 100.0 * killed as f64 / (killed + survived) as f64;
    println!("{tier}: {killed} mutants killed, and {survived} survived: {percent:.1}%");
    assert!(100 * killed >= LEAST_PERCENT_KILLED * (killed + survived), "too many survived");
}
