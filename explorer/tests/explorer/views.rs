//! What each view looks like.

use crossterm::event::KeyCode;
use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};
use vx_explore::Report;

use crate::support::{ERROR, User, steps, steps_of};

fn refused() -> User {
    User::after(
        steps(),
        Report { errors: vec![ERROR.into()], warnings: Vec::new(), stopped_at: Some(5) },
    )
}

#[test]
fn it_opens_at_the_source() {
    assert_snapshot!("source", User::exploring(steps()).screen());
}

#[test]
fn the_ir_is_shown_under_the_purpose_and_language_delta() {
    assert_snapshot!("ir", User::exploring(steps()).types("jjj").screen());
}

#[test]
fn a_diff_marks_lines_with_signs() {
    assert_snapshot!("diff", User::exploring(steps()).types("jjjd").screen());
}

#[test]
fn a_change_beyond_the_edge_is_folded_into_view() {
    let lines = |end: &str| -> String {
        (0..30).map(|n| format!("{} {end} {n};\n", "word ".repeat(14))).collect()
    };
    let mut user = User::exploring(steps_of(&[&lines("old"), &lines("new")]));
    user.types("j").does_not_see("new 0;").types("d").sees("old 0;").sees("old 8;");
    user.types(" ").sees("old 9;").types("b").sees("old 1;").types("\tG").sees("new 29;");
}

#[test]
fn a_line_that_was_only_indented_is_no_change() {
    let mut user = User::exploring(steps_of(&["work();", "loop {\n  work();\n}"]));
    user.types("jd").sees("+2 -0").sees("2    work();");
}

#[test]
fn the_diff_into_another_notation_is_all_new() {
    assert_snapshot!("all_new", User::exploring(steps()).types("Gd").screen());
}

#[test]
fn an_explanation_is_wrapped_to_the_pane() {
    assert_snapshot!("explanation", User::exploring(steps()).types("jjjx").screen());
}

#[test]
fn help_fits_a_small_terminal() {
    assert_snapshot!("help", User::exploring(steps()).types("?").screen());
}

#[test]
fn a_search_is_typed_in_the_footer() {
    assert_snapshot!("search", User::exploring(steps()).types("/whi").screen());
}

#[test]
fn a_refused_program_opens_at_its_errors() {
    let mut user = refused();
    assert_snapshot!("refused", user.screen());
    user.types("j").sees("The later passes did not run.");
    user.types("k").sees("loop {").sees("1 error").types("w").sees("error[E3020]");
}

#[test]
fn warnings_are_counted_and_shown_on_a_key() {
    let warnings = vec!["warning[W9002]: this arm is never reached\n --> count.vx:3:5".into(); 2];
    let mut user = User::after(steps(), Report { warnings, ..Report::default() });
    assert_snapshot!("warnings", user.sees("2 warnings (w)").types("w").screen());
    user.types("\x1b").sees("// Counts to three.");
}

#[test]
fn a_pass_that_changed_nothing_is_dimmed() {
    let user = User::exploring(steps());
    assert!(user.cell_at("macros").modifier.contains(Modifier::DIM));
    assert!(!user.cell_at("parse").modifier.contains(Modifier::DIM));
}

#[test]
fn syntax_is_coloured_by_token() {
    let user = User::exploring(steps_of(&[r#"let letter = "if \" loop" + 42; // while"#]));
    let colour = |text| user.cell_at(text).fg;
    assert_eq!(colour("letter"), Color::Reset);
    assert_eq!(colour("+ 42"), Color::Reset);
    assert_eq!([colour("if"), colour("loop")], [colour("42"); 2]);
    assert_ne!(colour("let"), Color::Reset);
    assert_ne!(colour("let"), colour("42"));
    assert_ne!(colour("let"), colour("while"));
}

#[test]
fn without_colour_the_selection_and_the_signs_remain() {
    let cells = User::exploring(steps()).types("jjjd").cells(false).content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(
        cells.iter().any(|cell| cell.symbol() == ">" && cell.modifier.contains(Modifier::REVERSED))
    );
}

#[test]
fn control_characters_stay_text_and_tabs_line_up() {
    let mut user = User::exploring(steps_of(&["a\x1b[2J\x07\r\u{9b}\u{202e}z\n\tx\n漢\ty"]));
    user.sees("a␛[2J␇␍\u{fffd}\u{fffd}z").sees("2      x").sees("3  漢  y");
}

#[test]
fn scrolling_sideways_cuts_wide_characters_cleanly() {
    let line = format!("a{}end", "漢".repeat(40));
    let mut user = User::exploring(steps_of(&[&line]));
    user.sees("1  a漢").sees("漢›").does_not_see("end");
    user.presses(KeyCode::Right).sees("1  ‹漢");
    user.types("llllll").sees("漢end").types("hhhhhh").sees("1  a漢");
}

#[test]
fn every_view_survives_every_small_size() {
    let sizes = [0, 1, 2, 3, 5, 8, 13, 21];
    for (width, height) in sizes.iter().flat_map(|&width| sizes.map(|height| (width, height))) {
        let mut user = refused();
        user.resizes(width, height);
        for key in "w?x\x1bkkdcCl \t/漢\nnNzGgb".chars() {
            assert_eq!(user.types(&key.to_string()).cells(true).area.width, width);
        }
        user.resizes(80, 24).types("w").sees("error[E3020]");
    }
}
