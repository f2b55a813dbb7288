//! What counts as a change.

use std::sync::Arc;

use vx_explore::{Diff, DiffLine, Side, Text};
use vx_ir::Stage;

/// The changed lines, with `«»` around what is marked in them. `;` ends a line of the texts.
fn changes(stage: Stage, before: &str, after: &str) -> Vec<String> {
    let [before, after] =
        [before, after].map(|it| Arc::new(Text::new(stage, &it.replace("; ", "\n"))));
    let diff = Diff::new(before, after);
    let show = |&line: &DiffLine| {
        let (sign, side, line) = match line {
            DiffLine::Kept(_) => return None,
            DiffLine::Removed(line) => ('-', Side::Before, line),
            DiffLine::Added(line) => ('+', Side::After, line),
        };
        let mut text = diff.text(side).line(line).to_owned();
        for mark in diff.marks(side, line).into_iter().rev() {
            text.insert(mark.end, '»');
            text.insert(mark.start, '«');
        }
        Some(format!("{sign}{}", text.trim()))
    };
    diff.lines.iter().filter_map(show).collect()
}

#[test]
fn renumbered_temporaries_and_blocks_are_no_change() {
    let before = "fn f() {; bb0:;  goto bb2; bb1:;  let _0 = dead(); bb2:;  let _1 = a();  let _2 = b(_1);  return _2; }";
    let after = "fn f() {; bb0:;  goto bb1; bb1:;  let _0 = a();  let _1 = b(_0);  return _1; }";
    assert_eq!(changes(Stage::Cfg, before, after), ["-bb1:", "-let _0 = dead()"]);
}

#[test]
fn a_use_of_another_value_is_a_change_though_only_a_number_differs() {
    let code = |result| format!("fn f() {{;  let _0 = a();  let _1 = b();  return {result}; }}");
    assert_eq!(changes(Stage::Cfg, &code("_0"), &code("_1")), ["-return «_0»", "+return «_1»"]);
}

#[test]
fn swapped_targets_are_a_change() {
    let code =
        |jump| format!("fn f() {{; bb0:;  if c goto {jump}; bb1:;  return 1; bb2:;  return 2; }}");
    assert_eq!(changes(Stage::Cfg, &code("bb1 else bb2"), &code("bb2 else bb1")).len(), 2);
}

#[test]
fn of_two_loads_that_look_alike_the_one_that_went_is_shown() {
    let before = "f {;  %1 = alloca i8;  %2 = alloca i16;  %3 = load ptr %1;  %4 = load ptr %2;  br label %5; 5:;  ret %4; }";
    let after =
        "f {;  %1 = alloca i8;  %2 = alloca i16;  %3 = load ptr %2;  br label %4; 4:;  ret %3; }";
    assert_eq!(changes(Stage::Llvm, before, after), ["-%3 = load ptr %1"]);
}

#[test]
fn an_edit_is_marked_apart_from_the_numbers_that_moved() {
    let before = "fn f() {;  let _0 = gone();  let _1 = a();  let _2: u8 = _1 * 2u8;  return _2; }";
    let after = "fn f() {;  let _0 = a();  let _1: u8 = _0 << 1u8;  return _1; }";
    let expected = ["-let _0 = gone()", "-let _2: u8 = _1 «* 2u8»", "+let _1: u8 = _0 «<< 1u8»"];
    assert_eq!(changes(Stage::Cfg, before, after), expected);
}

#[test]
fn each_function_has_its_own_numbers() {
    let before = "fn f() {;  let _1 = a();  return _1; }; ; fn g() {;  let _1 = b();  return _1; }";
    let after = "fn f() {;  let _0 = a();  return _0; }; ; fn g() {;  let _2 = b();  return _2; }";
    assert_eq!(changes(Stage::Cfg, before, after), [""; 0]);
}

#[test]
fn the_number_of_a_lambda_is_part_of_its_name() {
    assert_eq!(changes(Stage::Cfg, "main::lambda#0(x)", "main::lambda#1(x)").len(), 2);
}
