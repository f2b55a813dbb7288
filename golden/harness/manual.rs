//! The programs in the manual compile with no warning, and print what it says they do.

use libtest_mimic::Trial;
use regex_lite::Regex;

use crate::support::{Scratch, read, trial};

const PAGES: [&str; 5] =
    ["docs/firmware.md", "README.md", "docs/language.md", "docs/tensors.md", "docs/devices.md"];

pub fn tests() -> Vec<Trial> {
    let example =
        Regex::new(r"(?s)```vx\n(.*?)```\n(?:```text\n(.*?)```)?").expect("it is well formed");
    let mut tests = Vec::new();
    for page in PAGES {
        let text = read(page);
        for found in example.captures_iter(&text) {
            let line = text[..found.get(0).expect("it matched").start()].lines().count() + 1;
            let (program, output) =
                (found[1].to_string(), found.get(2).map(|it| it.as_str().to_string()));
            tests.push(trial(format!("manual::{page}:{line}"), move || {
                check(
                    &program,
                    output.as_deref(),
                    if page.contains("firmware") { "cortex-m7" } else { "host" },
                )
            }));
        }
    }
    tests
}

fn check(program: &str, output: Option<&str>, target: &str) {
    let ran = Scratch::with(&[("example.vx", program)])
        .run(&format!("vxc example.vx -O0 --verify-each --target={target}"));
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    output.into_iter().for_each(|output| assert_eq!(ran.stdout, output));
}
