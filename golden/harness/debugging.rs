//! `-g`, as the real gdb sees it.

use libtest_mimic::Trial;

use crate::determinism::{copy, large_program};
use crate::programs::{self, Program};
use crate::support::{Ran, Scratch, trials};

pub fn tests() -> Vec<Trial> {
    let mut tests = trials![
        gdb_stops_at_a_line_and_shows_the_calls_and_variables,
        a_name_means_the_variable_that_it_means_in_the_source,
        optimised_code_has_lines_and_the_same_instructions,
        a_resumed_dump_can_be_debugged,
        an_object_can_be_debugged_from_c,
        several_units_can_be_debugged_and_are_the_same_bytes,
        firmware_has_sound_line_tables,
    ];
    let all = programs::for_each("debugging::runs", programs::runnable(), runs_with_debug_info);
    tests.extend(programs::ignore_all_but(&["json", "saxpy", "closures"], all));
    tests
}

const PROGRAM: &str = "\
import core::option; struct Point { x: i32, y: f64 }
struct Link { point: Point, next: Option<&Link> }
impl Point {
    fn scaled(&self, by: u8) -> f64 {
        let product = self.y * by as f64;
        product + self.x as f64
    }
}
fn measure<T>(link: Link, limit: T) -> f64 {
    let (pair, row) = ((limit, true), [7i16, -8]);
    let size = link.point.scaled(200);
    if pair.1 && row[0] > 0 { size } else { 0.0 }
}
fn main() {
    let link = Link { point: Point { x: -3, y: 1.5 }, next: None };
    println!(\"{}\", measure(link, 5000000000i64));
}
";

/// What gdb prints for these commands.
fn gdb(scratch: &Scratch, commands: &[&str]) -> String {
    let mut gdb = scratch.command("gdb -nx -batch ./prog");
    let quiet = ["set print address off", "set width 0", "set disable-randomization off"];
    quiet.iter().chain(commands).for_each(|command| _ = gdb.args(["-ex", command]));
    let Ran { stdout, stderr, .. } = Ran::of(&mut gdb);
    stdout + &stderr
}

#[track_caller]
fn assert_in_order(said: &str, lines: &[&str]) {
    let mut rest = said.lines();
    for line in lines {
        assert!(rest.any(|it| it.ends_with(line)), "no `{line}` in its place in:\n{said}");
    }
}

#[track_caller]
fn assert_can_be_debugged(scratch: &Scratch) {
    let commands =
        ["break prog.vx:6", "run", "bt", "info locals", "p *self", "up", "p pair", "p row"];
    let expected = [
        "Point::scaled (self=, by=200) at prog.vx:6",
        "limit=5000000000) at prog.vx:11",
        "main () at prog.vx:16",
        "product = 300",
        "= Point {x: -3, y: 1.5}",
        "= (5000000000, true)",
        "= [7, -8]",
    ];
    assert_in_order(&gdb(scratch, &commands), &expected);
}

fn gdb_stops_at_a_line_and_shows_the_calls_and_variables() {
    let scratch = Scratch::with(&[("prog.vx", PROGRAM)]);
    scratch.output("vxc prog.vx -g -O0 --verify-each -o prog");
    assert_can_be_debugged(&scratch);
    let said =
        gdb(&scratch, &["break Point::scaled", "run", "up", "p link.point.y", "down", "finish"]);
    assert_in_order(
        &said,
        &["(self=, by=200) at prog.vx:5", "= 1.5", "Value returned is $2 = 297"],
    );
}

fn a_name_means_the_variable_that_it_means_in_the_source() {
    let source = "\
struct Pair { x: i32, y: i32 }
fn main() {
    let Pair { x, y: end } = Pair { x: 1, y: 2 };
    for i in 5..6 {
        let x = i * 10;
        println!(\"{}\", x);
    }
    { let x = true; println!(\"{}\", x); }
    let x = x + end;
    let late;
    if x > 0 { late = 8; } else { late = 9; }
    println!(\"{}\", late);
}
";
    let scratch = Scratch::with(&[("prog.vx", source)]);
    scratch.output("vxc prog.vx -g -O0 -o prog");
    let stops = ["break 6", "break 9", "break 12", "run"];
    let looks = ["p (x * 100 + end) * 10 + i", "c", "p x", "p i", "c", "p late * 10 + x"];
    let said = gdb(&scratch, &[&stops[..], &looks].concat());
    assert_in_order(
        &said,
        &["$1 = 50025", "$2 = 1", "$3 = 83", "No symbol 'i' in current context"],
    );
}

fn optimised_code_has_lines_and_the_same_instructions() {
    let source = "\
extern { safe fn getpid() -> i32; }
fn ask() -> i32 {
    getpid()
}
fn main() {
    println!(\"{}\", ask() > 0);
}
";
    let scratch = Scratch::with(&[("prog.vx", source)]);
    let backtrace = |flags| {
        scratch.output(&format!("vxc prog.vx -g --verify-each {flags} -o prog"));
        gdb(&scratch, &["break prog.vx:3", "run", "bt"])
    };
    assert_in_order(&backtrace(""), &["main () at prog.vx:3"]);
    let inlined_by_llvm = backtrace("--disable-pass=inline");
    assert_in_order(&inlined_by_llvm, &["#0  ask () at prog.vx:3", "main () at prog.vx:6"]);
    let code = |flags| {
        scratch.output(&format!("vxc prog.vx {flags} -o prog"));
        scratch.output("objdump --disassemble prog")
    };
    assert_eq!(vxc::dump::diff(&code(""), &code("-g")), "");
}

fn a_resumed_dump_can_be_debugged() {
    let scratch = Scratch::with(&[("prog.vx", PROGRAM)]);
    let resume = |pass, dump, flags: [&str; 2]| {
        let text =
            scratch.output(&format!("vxc prog.vx -O0 {} --dump-std --dump-after={pass}", flags[0]));
        scratch.write(dump, text);
        scratch.output(&format!("vxc {dump} {} -o prog", flags[1]));
    };
    for (pass, dump) in
        [("resolve", "a.vxir"), ("monomorphize", "a.vxir"), ("mlir", "a.mlir"), ("llvm", "a.ll")]
    {
        resume(pass, dump, ["-g", ""]);
        assert_can_be_debugged(&scratch);
    }
    resume("lift", "a.vxir", ["", "-g"]);
    assert_can_be_debugged(&scratch);
    // By now only the lines are known.
    resume("mlir", "a.mlir", ["", "-g"]);
    assert_in_order(
        &gdb(&scratch, &["break prog.vx:6", "run", "bt"]),
        &["prog.vx:6", "prog.vx:11"],
    );
}

fn an_object_can_be_debugged_from_c() {
    let scratch = Scratch::with(&[
        ("twice.vx", "pub fn twice(n: i32) -> i32 {\n    n * 2\n}\n"),
        ("main.c", "int twice(int);\nint main(void) { return twice(21); }\n"),
    ]);
    scratch.output("vxc twice.vx -g -O0 -c");
    scratch.output("cc -g main.c twice.o -o prog");
    let said = gdb(&scratch, &["break twice.vx:2", "run", "bt"]);
    assert_in_order(&said, &["#0  twice (n=21) at twice.vx:2", "main () at main.c:2"]);
}

fn several_units_can_be_debugged_and_are_the_same_bytes() {
    let build = |jobs| {
        let scratch = copy(&large_program());
        scratch.output(&format!("vxc main.vx -g -O0 -j{jobs} -o prog"));
        (std::fs::read(scratch.path("prog")).expect("it was written"), scratch)
    };
    let ((one, scratch), (other, _)) = (build(1), build(3));
    assert!(one == other, "the executables differ");
    assert!(scratch.output("objdump --dwarf=info prog").matches("DW_TAG_compile_unit").count() > 1);
    let said = gdb(&scratch, &["catch syscall write", "run", "bt"]);
    let ours: Vec<_> = said
        .lines()
        .filter(|it| it.starts_with('#'))
        .skip_while(|it| !it.contains(".vx:"))
        .collect();
    let start = ours.iter().position(|it| it.contains("main (")).expect("every call is from there");
    assert!(start > 0 && ours[..=start].iter().all(|it| it.contains(".vx:")), "{said}");
}

fn firmware_has_sound_line_tables() {
    let scratch = Scratch::with(&[("prog.vx", "fn main() {\n    println!(\"a\");\n}\n")]);
    scratch.output("vxc prog.vx --target=cortex-m7 -g -O0 -o prog");
    scratch.output(concat!(env!("MLIR_SYS_220_PREFIX"), "/bin/llvm-dwarfdump --verify prog"));
    let said = gdb(&scratch, &["info line prog.vx:2"]);
    assert!(said.contains("<main::main+"), "{said}");
}

fn runs_with_debug_info(program: &Program) {
    for level in ["-O0", "-O2"] {
        program.expect(&program.vxc(&["-g", "--verify-each", level]));
    }
}
