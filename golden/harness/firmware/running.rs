//! Running firmware: in QEMU, as tests, in the interpreters and from dumps.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;

use super::TARGET;
use crate::programs::Program;
use crate::support::{Ran, Scratch, entries, read, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        missing_qemu_is_named,
        qemu_ends_when_vxc_is_killed,
        closed_pipe_ends_the_run,
        the_two_streams_keep_their_order,
        tests_fail_in_the_ways_that_they_do_on_the_host,
        interpreters_have_the_targets_layouts,
        dumps_are_resumed_for_their_target,
    ]
}

fn missing_qemu_is_named() {
    let scratch = Scratch::with(&[("a.vx", "fn main() {}")]);
    let ran = Ran::of(scratch.command(&format!("vxc a.vx {TARGET}")).env("PATH", "/nowhere"));
    assert!(
        ran.status == 1 && ran.stderr.contains("install the package `qemu-system-arm`"),
        "{ran:?}"
    );
}

/// Starts `main`, and waits for its first line.
fn started(scratch: &Scratch, main: &str) -> Child {
    scratch.write("a.vx", format!("fn main() {{ {main} }}"));
    let mut command = scratch.command(&format!("vxc a.vx {TARGET} -O0"));
    let mut child = command.stdout(Stdio::piped()).spawn().expect("vxc was built");
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().expect("it is piped"))
        .read_line(&mut line)
        .expect("it is text");
    assert_eq!(line, "running\n");
    child
}

fn qemu_ends_when_vxc_is_killed() {
    let scratch = Scratch::with(&[]);
    let mut vxc = started(&scratch, r#"println!("running"); loop {}"#);
    // After its name, a process has its state and then its parent.
    let alive = |stat: &std::path::Path| {
        let text = std::fs::read_to_string(stat).ok()?;
        Some(text.rsplit_once(") ")?.1.to_owned()).filter(|it| !it.starts_with('Z'))
    };
    let is_child = |it: String| it.split(' ').nth(1) == Some(&vxc.id().to_string());
    let mut stats = entries("/proc").into_iter().map(|it| it.join("stat"));
    let qemu = stats.find(|it| alive(it).is_some_and(is_child)).expect("QEMU is running");

    vxc.kill().and_then(|()| vxc.wait()).expect("it is our child");
    let has_ended = |_| {
        std::thread::sleep(Duration::from_millis(20));
        alive(&qemu).is_none()
    };
    assert!((0..1500).any(has_ended), "{} is left behind", qemu.display());
}

fn closed_pipe_ends_the_run() {
    let scratch = Scratch::with(&[]);
    let mut vxc = started(&scratch, r#"loop { println!("running"); }"#);
    drop(vxc.stdout.take());
    assert_eq!(vxc.wait().expect("it is our child").code(), Some(141));
}

fn the_two_streams_keep_their_order() {
    let program = r#"fn main() { for _ in 0..500 { print!("a"); eprint!("b"); } }"#;
    let scratch = Scratch::with(&[("a.vx", program)]);
    let file = std::fs::File::create(scratch.path("both")).expect("the folder is ours");
    let mut command = scratch.command(&format!("vxc a.vx {TARGET} -O0"));
    command.stdout(file.try_clone().expect("it is open")).stderr(file);
    assert_eq!((Ran::of(&mut command).status, read(scratch.path("both"))), (0, "ab".repeat(500)));
}

fn tests_fail_in_the_ways_that_they_do_on_the_host() {
    let program = r#"fn down(n : i32) -> i32 { down(n + 1) + 1 }
        #[test] fn passes() { assert_eq!(sizeof<&u8>(), 4); }
        #[test] #[should_panic(expected = "no more")] fn must_panic() { panic("no more"); }
        #[test] fn panics() { assert_eq!(1, 2); }
        #[test] #[should_panic] fn overflows() { down(0); }
        #[test] fn spins() { loop {} }"#;
    let ran = Scratch::with(&[("a.vx", program)])
        .run(&format!("vxc a.vx {TARGET} -O0 --test --time-limit=2 --ram=64K"));
    for line in [
        "panics: it panicked",
        "overflows: it crashed",
        "spins: it ran out of time",
        "2 passed, 3 failed",
    ] {
        assert!(ran.status == 1 && ran.stdout.contains(line), "no {line:?} in {ran:?}");
    }
}

fn layouts() -> Program {
    Program::at("golden/firmware/board/pointers_have_four_bytes.vx".as_ref())
}

fn interpreters_have_the_targets_layouts() {
    let ran = layouts().vxc(&[TARGET, "--check-passes", "-Os"]);
    layouts().expect(&ran);

    let program = r#"import core::interrupt; import std::string;
        fn main() {
          let (mut text, mut grid) = (String::from("a"), Tensor<f32, [2, 2]>::new());
          for _ in 0..5 { text.push_str("bcd"); }
          grid[1][1] = 1.5;
          Shared<u8, f32>::add((&grid + &grid)[1][1]);
          println!("{text} {}", Shared<u8, f32>::get());
        }"#;
    let printed = Scratch::with(&[("a.vx", program)])
        .output(&format!("vxc a.vx {TARGET} --heap=1K --check-passes"));
    assert_eq!(printed, "abcdbcdbcdbcdbcd 3\n");
}

fn dumps_are_resumed_for_their_target() {
    let (scratch, expected) = (Scratch::with(&[]), read(layouts().path.with_extension("out")));
    scratch.write("a.vx", read(layouts().path));
    for (pass, file) in [
        ("resolve", "a.vxir"),
        ("lift", "a.vxir"),
        ("direct-prints", "a.vxir"),
        ("mlir", "a.mlir"),
        ("llvm-opt", "a.ll"),
    ] {
        scratch.write(
            file,
            scratch.output(&format!("vxc a.vx {TARGET} -Os --dump-after={pass} --dump-std")),
        );
        assert_eq!(scratch.output(&format!("vxc {file}")), expected, "after `{pass}`");
    }
}
