//! `vxc --reduce`.

use libtest_mimic::Trial;

use crate::support::{Ran, Scratch, VXC, entries, read, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        a_mismatch_is_kept_and_all_else_goes,
        a_command_sees_the_modules_beside_the_file,
        a_test_that_hangs_counts_as_failed,
        text_that_is_not_tokens_is_reduced_by_lines,
        nothing_is_reduced_that_does_not_fail,
    ]
}

/// Runs `vxc main.vx` with these options, and checks that it leaves the folder as it was.
fn reduce(folder: &Scratch, options: &[&str]) -> Ran {
    let state = || (entries(folder.path("")), read(folder.path("main.vx")));
    let before = state();
    let ran = Ran::of(folder.command("vxc main.vx").args(options).env("TMPDIR", folder.path("")));
    assert_eq!(state(), before);
    ran
}

/// The bits of a pointer differ between the interpreter and native code.
fn a_mismatch_is_kept_and_all_else_goes() {
    let source = "fn unused() {}
fn main() -> i32 {
  let p = &1;
  unused();
  (unsafe { *(&p as *const i8 as *const u32) } != 0) as i32
}\n";
    let folder = Scratch::with(&[("main.vx", source)]);
    let ran = reduce(&folder, &["-O0", "--check-passes", "--reduce"]);
    assert!(ran.stderr.contains("for as long as vxc has a bug in one of the passes"), "{ran:?}");
    assert!(ran.status == 0 && !ran.stdout.contains("unused"), "{ran:?}");
    folder.write("main.vx", ran.stdout);
    let again =
        Ran::of(folder.command("vxc main.vx -O0 --check-passes").env("TMPDIR", folder.path("")));
    assert_eq!(again.status, 101);
}

fn a_command_sees_the_modules_beside_the_file() {
    let source = "// Two mistakes.
import tools;
fn main() {
  let (a, b) = (1, 2);
  if a < b {
    take(a + b, true);
  } else {
    missing();
  }
}\n";
    let folder = Scratch::with(&[("main.vx", source), ("tools.vx", "pub fn take(n : i32) {}")]);
    let command = format!("--reduce='{VXC}' --check {{}} 2>&1 | grep -q '`take` takes 1'");
    let ran = reduce(&folder, &[&command]);
    assert_eq!(
        (ran.status, &*ran.stdout),
        (0, "import tools;\nfn main() {\n  take()\n}\n"),
        "{ran:?}"
    );
}

fn a_test_that_hangs_counts_as_failed() {
    let folder = Scratch::with(&[("main.vx", "spare;\nkept\n")]);
    let ran =
        reduce(&folder, &["--reduce=grep -q kept {} || { grep -qx 'spare;' {} && sleep 600; }"]);
    assert_eq!((ran.status, ran.stdout.trim()), (0, "kept"));
}

fn text_that_is_not_tokens_is_reduced_by_lines() {
    let folder = Scratch::with(&[("main.vx", "\u{feff}é(\r\n} \"größe\r\n[\r\n")]);
    let ran = reduce(&folder, &["--reduce=grep -q größe {}"]);
    assert_eq!((ran.status, &*ran.stdout), (0, "} \"größe\r\n"));
}

fn nothing_is_reduced_that_does_not_fail() {
    // The program's own exit status is no crash of the compiler's.
    let folder = Scratch::with(&[("main.vx", "fn main() -> i32 { 101 }")]);
    for (option, status, reason) in [
        ("--reduce", 1, "vxc does not crash on it"),
        ("--reduce=grep -q absent {}", 1, "the command fails on it as it is"),
        ("--reduce=true", 2, "needs `{}`"),
    ] {
        let ran = reduce(&folder, &[option]);
        assert!(
            ran.status == status && ran.stdout.is_empty() && ran.stderr.contains(reason),
            "{ran:?}"
        );
    }
}
