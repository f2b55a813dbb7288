//! What each view looks like.

use crossterm::event::KeyCode;
use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};
use vx_explore::{Complaint, Report};

use crate::support::User;
use crate::traces::{Script, refusal};

fn refused() -> User {
    User::after(Script::counting(), refusal(5))
}

#[test]
fn it_opens_at_the_source() {
    assert_snapshot!("source", User::exploring().screen());
}

#[test]
fn the_ir_is_shown_under_the_purpose_and_language_delta() {
    assert_snapshot!("ir", User::exploring().types("jjj").screen());
}

#[test]
fn a_diff_marks_lines_with_signs() {
    assert_snapshot!("diff", User::exploring().types("jjjd").screen());
}

#[test]
fn a_change_beyond_the_edge_is_folded_into_view() {
    let lines = |end: &str| -> String {
        (0..30).map(|n| format!("{} {end} {n};\n", "word ".repeat(14))).collect()
    };
    let mut user = User::reading(&[&lines("old"), &lines("new")]);
    user.types("j").does_not_see("new 0;").types("d").sees("old 0;").sees("new 3;");
    user.types(" ").sees("new 4;").types("b").sees("old 1;").types("\tG").sees("new 29;");
}

#[test]
fn a_line_that_was_only_indented_is_no_change() {
    let mut user = User::reading(&["work();", "loop {\n  work();\n}"]);
    user.types("jd").sees("+2 -0").sees("2    work();");
}

#[test]
fn the_diff_into_another_notation_is_all_new() {
    assert_snapshot!("all_new", User::exploring().types("Gd").screen());
}

#[test]
fn side_by_side_a_line_faces_what_it_became() {
    assert_snapshot!("side_by_side", User::exploring().types("GKs").screen());
}

#[test]
fn any_two_passes_can_be_compared() {
    assert_snapshot!("compared", User::exploring().types("j=jjj").screen());
}

#[test]
fn the_blocks_are_drawn_with_their_jumps() {
    assert_snapshot!("blocks", User::exploring().resizes(80, 30).types(">>B").screen());
}

#[test]
fn a_wide_screen_has_the_source_beside_the_followed_lines() {
    assert_snapshot!(
        "following",
        User::exploring().resizes(160, 24).types("/while\n\x1bf>>").screen()
    );
}

#[test]
fn the_history_has_only_the_passes_that_touched_a_line() {
    assert_snapshot!("history", User::exploring().types("/x * 2\n\x1bH").screen());
}

#[test]
fn a_remark_is_shown_under_its_line() {
    assert_snapshot!("remark", User::exploring().types("GKm").screen());
}

#[test]
fn the_remarks_are_listed() {
    assert_snapshot!("remarks", User::exploring().types("GKy").screen());
}

#[test]
fn a_rewrite_has_its_rules_and_its_e_classes() {
    assert_snapshot!("rewrite", User::exploring().resizes(80, 32).types("GKy\nc").screen());
}

#[test]
fn a_function_is_picked_by_a_few_of_its_letters() {
    assert_snapshot!("functions", User::exploring().types("Fdb").screen());
}

#[test]
fn the_options_are_the_levels_the_targets_and_the_optional_passes() {
    assert_snapshot!("options", User::exploring().types("o").screen());
}

#[test]
fn a_pass_is_picked_by_name_beside_its_purpose() {
    assert_snapshot!("passes", User::exploring().types("pc").screen());
}

#[test]
fn a_run_starts_with_its_command() {
    assert_snapshot!("run", User::exploring().types("R").screen());
}

#[test]
fn only_what_differs_in_a_line_is_marked() {
    let mut user = User::exploring();
    user.types("GKd");
    assert_ne!(user.cell_at("<< 1i32").bg, Color::Reset);
    assert_eq!(user.cell_at("x << 1i32").bg, Color::Reset);
}

#[test]
fn an_explanation_is_wrapped_to_the_pane() {
    assert_snapshot!("explanation", User::exploring().types("jjjx").screen());
}

#[test]
fn help_lists_the_keys_by_what_they_are_for() {
    assert_snapshot!("help", User::exploring().resizes(80, 60).types("?").screen());
}

#[test]
fn a_search_is_typed_in_the_footer() {
    assert_snapshot!("search", User::exploring().types("/whi").screen());
}

#[test]
fn a_refused_program_opens_at_its_errors() {
    let mut user = refused();
    assert_snapshot!("refused", user.screen());
    user.types("j").sees("The later passes did not run.");
    user.types("k").sees("loop {").sees("1 error").types("w").sees("error[E3020]");
    assert_eq!(user.types("\n").is_at("double(n)").pass(), "source");
}

#[test]
fn warnings_are_counted_and_shown_on_a_key() {
    let text = "warning[W9002]: this arm is never reached\n --> count.vx:3:5".into();
    let warnings = vec![Complaint { text, span: None }; 2];
    let mut user = User::after(Script::counting(), Report { warnings, ..Report::default() });
    assert_snapshot!("warnings", user.sees("2 warnings (w)").types("w").screen());
    user.types("\x1b").sees("// Counts to three.");
}

#[test]
fn a_pass_that_changed_nothing_is_dimmed() {
    let user = User::exploring();
    assert!(user.cell_at("macros").modifier.contains(Modifier::DIM));
    assert!(!user.cell_at("parse").modifier.contains(Modifier::DIM));
}

#[test]
fn syntax_is_coloured_by_token() {
    let user = User::reading(&[r#"let letter = "if \" loop" + 42; // while"#]);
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
    let cells = User::exploring().types("jjjd").cells(false).content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(
        cells.iter().any(|cell| cell.symbol() == ">" && cell.modifier.contains(Modifier::REVERSED))
    );
}

#[test]
fn control_characters_stay_text_and_tabs_line_up() {
    let mut user = User::reading(&["a\x1b[2J\x07\r\u{9b}\u{202e}z\n\tx\n漢\ty"]);
    user.sees("a␛[2J␇␍\u{fffd}\u{fffd}z").sees("2      x").sees("3  漢  y");
}

#[test]
fn scrolling_sideways_cuts_wide_characters_cleanly() {
    let line = format!("ab{}end", "漢".repeat(40));
    let mut user = User::reading(&[&line]);
    user.sees("1  ab漢").sees("漢›").does_not_see("end");
    user.presses(KeyCode::Right).sees("1  ‹ 漢");
    user.types("llllll").sees("漢end").types("hhhhhh").sees("1  ab漢");
}

#[test]
fn every_view_survives_every_small_size() {
    let sizes = [0, 1, 2, 3, 5, 8, 13, 21];
    for (width, height) in sizes.iter().flat_map(|&width| sizes.map(|height| (width, height))) {
        let tours = [
            (refused(), "w?x\x1bkkdcCl \t/漢\nnNzGgb", "w", "error[E3020]"),
            (
                User::exploring(),
                "fH\x1bGKsB}{By\nc\x1b\x1bp漢\x1bo\x1bFd\n=K",
                "x",
                "Makes basic blocks.",
            ),
        ];
        for (mut user, keys, last, seen) in tours {
            user.resizes(width, height);
            for key in keys.chars() {
                assert_eq!(user.types(&key.to_string()).cells(true).area.width, width);
            }
            user.resizes(80, 24).types(last).sees(seen);
        }
    }
}
