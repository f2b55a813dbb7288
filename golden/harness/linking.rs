//! Programs that meet other code: packages, another standard library, and C in both directions.

use libtest_mimic::Trial;

use crate::support::{Scratch, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        a_static_library_serves_a_run_and_an_executable,
        a_shared_library_serves_a_run_and_an_executable,
        a_missing_library_or_function_gets_one_line,
        a_c_program_and_an_object_call_each_other,
        std_path_adds_and_replaces_library_modules,
        a_bad_package_is_a_bad_option,
    ]
}

/// Calls back by name and through a pointer.
const C_LIBRARY: &str = "
    #include <stdio.h>
    int vx_double(int);
    int combine(int (*f)(int), int n) { printf(\"in C\\n\"); return f(vx_double(n)); }";

const PROGRAM: &str = "
    extern \"C\" { safe fn combine(f : fn(i32) -> i32, n : i32) -> i32; }
    extern fn vx_double(n : i32) -> i32 { 2 * n }
    fn next(n : i32) -> i32 { n + 1 }
    fn main(count : i32) -> i32 { println!(\"in Vx\"); combine(next, 10 * count) }";

fn with_library(build: &[&str]) {
    let scratch = Scratch::with(&[("c/combine.c", C_LIBRARY), ("main.vx", PROGRAM)]);
    build.iter().for_each(|line| _ = scratch.output(line));
    scratch.output("vxc main.vx -L c -l combine -o main");
    for line in ["vxc main.vx -Lc -lcombine -- one", "./main one"] {
        let ran = scratch.run(line);
        assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (41, "in Vx\nin C\n", ""), "{line}");
    }
}

fn a_static_library_serves_a_run_and_an_executable() {
    with_library(&["cc -c c/combine.c -o c/combine.o", "ar rcs c/libcombine.a c/combine.o"]);
}

fn a_shared_library_serves_a_run_and_an_executable() {
    with_library(&["cc -shared -fPIC c/combine.c -o c/libcombine.so"]);
}

fn a_missing_library_or_function_gets_one_line() {
    let scratch = Scratch::with(&[("main.vx", PROGRAM)]);
    for (options, complaint) in [
        ("-l combine", "there is no libcombine.so or libcombine.a"),
        ("-l m", "defines `combine`; `-l NAME` adds a library"),
        ("", "defines `combine`; `-l NAME` adds a library"),
    ] {
        let ran = scratch.run(&format!("vxc main.vx {options}"));
        assert!(ran.stderr.contains(complaint) && ran.stderr.lines().count() == 1, "{ran:?}");
        assert_eq!(ran.status, 1);
    }
}

fn a_c_program_and_an_object_call_each_other() {
    let part = "
        import helper;
        extern \"C\" { safe fn c_half(x : f64) -> f64; safe fn c_widen(n : i8, b : bool) -> i64; }
        extern fn mix(n : i8, x : f32, out : *mut i64) -> f64 {
          unsafe { *out = c_widen(n, n < 0); }
          c_half(x as f64)
        }";
    let helper = "extern fn is_big(n : u16) -> bool { n > 40000 }";
    let main = "
        #include <stdio.h>
        #include <stdbool.h>
        double mix(signed char, float, long *);
        bool is_big(unsigned short);
        double c_half(double x) { return x / 2; }
        long c_widen(signed char n, bool b) { return n * 10L + b; }
        int main(void) {
          long out; double half = mix(-3, 5, &out);
          printf(\"%g %ld %d %d\", half, out, is_big(50000), is_big(7));
        }";
    let scratch = Scratch::with(&[("part.vx", part), ("helper.vx", helper), ("main.c", main)]);
    scratch.output("vxc part.vx -c");
    scratch.output("cc -O2 main.c part.o -o main");
    assert_eq!(scratch.output("./main"), "2.5 -29 1 0");
}

fn std_path_adds_and_replaces_library_modules() {
    let scratch = Scratch::with(&[
        ("main.vx", "import std::rand; import extra; fn main() { print(dice() + more()); }"),
        ("first/std/rand.vx", "pub fn dice() -> i32 { let unused = 0; 4 }"),
        ("second/std/rand.vx", "pub fn dice() -> i32 { 5 }"),
        ("second/extra.vx", "pub fn more() -> i32 { 30 }"),
        ("wrong/core/option.vx", "enum Option<T> { Some(T), None }"),
        ("empty.vx", "fn main() {}"),
    ]);
    assert_eq!(scratch.output("vxc main.vx --std-path first --std-path second"), "34");
    let wrong = scratch.run("vxc empty.vx --std-path wrong");
    assert!(wrong.status == 1 && !wrong.stderr.contains("bug in vxc"), "{wrong:?}");
}

fn a_bad_package_is_a_bad_option() {
    let scratch = Scratch::with(&[("main.vx", "fn main() {}")]);
    for (options, complaint) in [
        ("geo", "NAME=DIR"),
        ("geo=nowhere", "`nowhere` is not a folder"),
        ("a-b=.", "`a-b` is not a name"),
        ("std=.", "belongs to the standard library"),
        ("geo=. --package geo=..", "given twice"),
    ] {
        let ran = scratch.run(&format!("vxc main.vx --package {options}"));
        assert!(ran.status == 2 && ran.stderr.contains(complaint), "{ran:?}");
    }
}
