//! What keys and the mouse do.

use std::sync::Arc;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::style::Modifier;
use vx_explore::{Diff, Message, News, Report, Text, message_for};
use vx_ir::Stage;

use crate::support::{ERROR, User, numbered, steps, steps_of};

fn mouse(kind: MouseEventKind, column: u16, row: usize) -> Event {
    Event::Mouse(MouseEvent { kind, column, row: row as u16, modifiers: KeyModifiers::NONE })
}

#[test]
fn skipping_passes_over_those_that_changed_nothing() {
    let mut user = User::exploring(steps());
    let visited = ["]", "]", "]", "]", "[", "[", "["].map(|key| user.types(key).pass());
    assert_eq!(visited, ["parse", "while", "asm", "asm", "while", "parse", "source"]);
}

#[test]
fn arrows_move_whatever_has_the_focus() {
    let mut user = User::exploring(steps_of(&[&numbered(100), &numbered(101)]));
    user.types("\t").presses(KeyCode::Down).does_not_see("line 1;");
    user.presses(KeyCode::End).sees("line 100;").presses(KeyCode::Home).sees("line 1;");
    assert_eq!(user.pass(), "pass-0");
    assert_eq!(user.types("\t").presses(KeyCode::Down).pass(), "pass-1");
}

#[test]
fn paging_keeps_one_line_in_view() {
    let mut user = User::exploring(steps_of(&[&numbered(100)]));
    user.sees("line 19;").does_not_see("line 20;");
    user.presses(KeyCode::PageDown).sees("line 19;").does_not_see("line 18;");
    user.presses(KeyCode::PageUp).sees("line 1;");
}

#[test]
fn a_long_list_scrolls_to_the_selected_pass() {
    let mut user = User::exploring(steps_of(&[""; 60]));
    user.types("G").sees(">  pass-59").does_not_see("pass-30").types("g").sees(">  pass-0");
}

#[test]
fn a_diff_opens_at_its_first_change_and_visits_each() {
    let before = numbered(200);
    // The last two are on one screen, which cannot scroll between them.
    let after = [80, 195, 199]
        .iter()
        .fold(before.clone(), |text, n| text.replace(&format!(" {n};"), " new;"));
    let mut user = User::exploring(steps_of(&[&before, &after]));
    user.types("jd").sees("- line 80;").sees("80+ line new;").sees("change 1/3");
    user.types("c").sees("- line 195;").sees("change 2/3").types("c").sees("change 3/3");
    user.types("c").sees("- line 80;").types("C").sees("change 3/3");
}

#[test]
fn stepping_keeps_the_same_code_on_the_same_row() {
    let before = numbered(200);
    let mut user = User::exploring(steps_of(&[&before, &("new\n".repeat(500) + &before)]));
    let row = user.types("   ").sees("line 60;").row_of("line 60;");
    assert_eq!(user.types("j").sees("560  line 60;").row_of("line 60;"), row);
}

#[test]
fn search_finds_as_it_is_typed_and_wraps_round() {
    let text = numbered(200).replace("line 90;", "a Needle").replace("line 150;", "a needle");
    let mut user = User::exploring(steps_of(&[&text]));
    user.types("/needle").sees("a Needle");
    assert!(user.cell_at("Needle").modifier.contains(Modifier::REVERSED));
    user.types("\nn").sees("a needle").types("n").sees("a Needle").types("N").sees("a needle");
    user.types("/Needle\nn").sees("a Needle");
    user.types("/line 7\x1b").sees("a Needle");
    user.types("/hay\n").sees("`hay` is not on this page.");
}

#[test]
fn search_scrolls_sideways_to_its_match() {
    let line = "x".repeat(100_000) + "needle";
    User::exploring(steps_of(&[&line])).types("/need\n").sees("xxneedle");
}

#[test]
fn while_typing_q_is_a_letter_but_ctrl_c_quits() {
    let mut user = User::exploring(steps());
    let q = Event::Key(KeyCode::Char('q').into());
    assert_eq!(message_for(&q, &user.app), Some(Message::Quit));
    user.types("/");
    assert_eq!(message_for(&q, &user.app), Some(Message::Type('q')));
    let ctrl_c = Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL));
    assert_eq!(message_for(&ctrl_c, &user.app), Some(Message::Quit));
}

#[test]
fn the_mouse_acts_on_what_it_points_at() {
    let mut user = User::exploring(steps_of(&[&numbered(100), "", "", ""]));
    user.does(mouse(MouseEventKind::ScrollDown, 50, 10)).does_not_see("line 3;").sees("line 4;");
    assert_eq!(user.does(mouse(MouseEventKind::ScrollDown, 5, 10)).pass(), "pass-1");
    let row = user.row_of("pass-3").expect("the list is short");
    assert_eq!(user.does(mouse(MouseEventKind::Down(MouseButton::Left), 5, row)).pass(), "pass-3");
}

#[test]
fn the_explanation_follows_the_selected_pass() {
    User::exploring(steps()).types("xJJJ").sees("About while").sees("while ready()");
}

#[test]
fn keys_work_before_the_worker_has_answered() {
    let mut steps = steps_of(&["old", ""]);
    let before = steps[0].text.clone().expect("it has a text");
    steps[1].text = None;
    let mut user = User::waiting_on(steps);
    user.sees("compiling…").types("jd").sees("Working…").does_not_see("old");

    let after = Arc::new(Text::new(Stage::Source, "new"));
    user.app.learn(News::Printed(1, after.clone()));
    user.app.learn(News::Compared(1, Diff::new(before, after)));
    user.sees("- old").sees("+ new");
}

#[test]
fn a_late_error_moves_only_a_reader_who_is_past_it() {
    for (keys, expected) in [("j", "parse"), ("G", "resolve")] {
        let mut user = User::waiting_on(steps());
        let report =
            Report { errors: vec![ERROR.into()], warnings: Vec::new(), stopped_at: Some(4) };
        user.types(keys).app.learn(News::Finished(report));
        assert_eq!(user.pass(), expected);
    }
}
