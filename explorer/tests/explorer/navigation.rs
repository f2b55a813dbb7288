//! What keys and the mouse do.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::style::Modifier;
use vx_explore::{Message, News, message_for};

use crate::support::User;
use crate::traces::{Script, numbered, refusal};

fn mouse(kind: MouseEventKind, column: u16, row: usize) -> Event {
    Event::Mouse(MouseEvent { kind, column, row: row as u16, modifiers: KeyModifiers::NONE })
}

#[test]
fn skipping_passes_over_those_that_changed_nothing() {
    let mut user = User::exploring();
    let visited = ["]", "]", "]", "]]", "]", "[[[", "[", "["].map(|key| user.types(key).pass());
    assert_eq!(visited, ["parse", "while", "blocks", "asm", "asm", "while", "parse", "source"]);
}

#[test]
fn arrows_move_whatever_has_the_focus() {
    let mut user = User::reading(&[&numbered(100), &numbered(101)]);
    user.types("\t").presses(KeyCode::Down).is_at("line 2;");
    user.presses(KeyCode::End).sees("line 100;").presses(KeyCode::Home).sees("line 1;");
    assert_eq!(user.pass(), "pass-0");
    assert_eq!(user.types("\t").presses(KeyCode::Down).pass(), "pass-1");
}

#[test]
fn paging_keeps_one_line_in_view() {
    let mut user = User::reading(&[&numbered(100)]);
    user.sees("line 18;").does_not_see("line 19;");
    user.presses(KeyCode::PageDown).sees("line 18;").does_not_see("line 17;");
    user.presses(KeyCode::PageUp).sees("line 1;");
}

#[test]
fn a_long_list_scrolls_to_the_selected_pass() {
    let mut user = User::reading(&[""; 60]);
    user.types("G").sees("> pass-59").does_not_see("pass-30").types("g").sees("> pass-0");
}

#[test]
fn a_diff_opens_at_its_first_change_and_visits_each() {
    let before = numbered(200);
    // The last two are on one screen, which cannot scroll between them.
    let after = [80, 195, 199]
        .iter()
        .fold(before.clone(), |text, n| text.replace(&format!(" {n};"), " new;"));
    let mut user = User::reading(&[&before, &after]);
    user.types("jd").sees("- line 80;").sees("80+ line new;").sees("change 1/3");
    user.types("c").sees("- line 195;").sees("change 2/3").types("c").sees("change 3/3");
    user.types("c").sees("- line 80;").types("C").sees("change 3/3");
}

#[test]
fn stepping_keeps_the_same_code_on_the_same_row() {
    let before = numbered(200);
    let mut user = User::reading(&[&before, &("new\n".repeat(500) + &before)]);
    let row = user.types("   ").sees("line 60;").row_of("line 60;");
    assert_eq!(user.types("j").sees("560  line 60;").row_of("line 60;"), row);
}

#[test]
fn search_finds_as_it_is_typed_and_wraps_round() {
    let text = numbered(200).replace("line 90;", "a Needle").replace("line 150;", "a needle");
    let mut user = User::reading(&[&text]);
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
    User::reading(&[&line]).types("/need\n").sees("xxneedle");
}

#[test]
fn while_typing_q_is_a_letter_but_ctrl_c_quits() {
    let mut user = User::exploring();
    let q = Event::Key(KeyCode::Char('q').into());
    assert_eq!(message_for(&q, user.app()), Some(Message::Quit));
    user.types("/");
    assert_eq!(message_for(&q, user.app()), Some(Message::Type('q')));
    let ctrl_c = Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL));
    assert_eq!(message_for(&ctrl_c, user.app()), Some(Message::Quit));
}

#[test]
fn the_mouse_acts_on_what_it_points_at() {
    let mut user = User::reading(&[&numbered(100), "", "", ""]);
    user.does(mouse(MouseEventKind::ScrollDown, 50, 10)).does_not_see("line 3;").sees("line 4;");
    assert_eq!(user.does(mouse(MouseEventKind::ScrollDown, 5, 10)).pass(), "pass-1");
    let row = user.row_of("pass-3").expect("the list is short");
    assert_eq!(user.does(mouse(MouseEventKind::Down(MouseButton::Left), 5, row)).pass(), "pass-3");
}

#[test]
fn the_explanation_follows_the_selected_pass() {
    User::exploring().types("xJJJ").sees("About while").sees("while ready()");
}

#[test]
fn keys_work_before_the_compiler_has_answered() {
    let Script { trace, mut news } = Script::counting();
    let mut user = User::waiting_on(trace);
    news.drain(..2).for_each(|it| _ = user.learns(it));
    user.sees("compiling…").types("jjjd").sees("working…");
    news.into_iter().for_each(|it| _ = user.learns(it));
    user.sees("-   while n < 3").does_not_see("working…");
}

#[test]
fn a_late_error_moves_only_a_reader_who_is_past_it() {
    for (keys, expected) in [("j", "parse"), ("G", "resolve")] {
        let mut user = User::waiting_on(Script::counting().trace);
        assert_eq!(user.types(keys).learns(News::Reported(refusal(4))).pass(), expected);
    }
}

#[test]
fn the_list_is_crossed_by_stage_by_name_and_without_its_dimmed_passes() {
    let mut user = User::exploring();
    let visited = [">", ">", ">", "<", "pchpn\n", "g.jj"].map(|keys| user.types(keys).pass());
    assert_eq!(visited, ["parse", "blocks", "asm", "blocks", "cheapen", "while"]);
    user.does_not_see("macros").types(".").sees("macros");
}

#[test]
fn the_selected_code_is_found_again_in_each_stage_and_on_the_way_back() {
    let mut user = User::exploring();
    user.types("j/x * 2\n").types(">").is_at("x * 2i32").types("j").is_at("x << 1i32");
    // Nothing is left of it in the assembly.
    user.types("jg").is_at("fn double(x: i32)").types("j").is_at("x * 2");
}

#[test]
fn following_marks_the_lines_and_skips_the_passes_that_left_them_alone() {
    let mut user = User::exploring();
    user.types("/x * 2\n\x1bf").sees("following count.vx:7");
    let visited = ["]", "]", "]", "]"].map(|key| user.types(key).pass());
    assert_eq!(visited, ["parse", "blocks", "cheapen", "asm"]);
    user.sees("nothing here")
        .types("[")
        .sees("▌17+◆  let _0: i32 = x << 1i32")
        .sees("3 lines here");
    user.types("\x1b").does_not_see("▌");
}

#[test]
fn a_line_of_the_history_leads_to_its_pass() {
    let mut user = User::exploring();
    assert_eq!(user.types("/x * 2\nH/<< 1\n\n").is_at("x << 1i32").pass(), "cheapen");
}

#[test]
fn a_chosen_function_is_all_that_counts_as_changed() {
    let mut user = User::exploring();
    user.types("Fdbl\n]]").does_not_see("fn main").sees("fn double");
    assert_eq!(user.pass(), "blocks");
    user.types("Fwhole\n").sees("goto bb1");
}

#[test]
fn a_click_selects_a_line_and_another_follows_it() {
    let mut user = User::exploring();
    let row = user.row_of("while n").expect("the source is short");
    let click = mouse(MouseEventKind::Down(MouseButton::Left), 50, row);
    user.does(click.clone()).is_at("while n").does_not_see("following");
    user.does(click).sees("following count.vx:4");
}

#[test]
fn no_keys_break_it_even_on_an_empty_page() {
    let keys: Vec<char> =
        "jjkkJJKK]][[<>{}dsBcCmMyfHx=w?nNzhl b.gGFp/\t\t\n\n\n\x1b\x1b\x1b".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for mut user in [User::exploring(), User::reading(&["", "one", "", "漢\ntwo"])] {
        for round in 0..100 {
            let (width, height) = [(4, 3), (80, 12), (160, 14)][random.usize(..3)];
            user.resizes(width, height);
            let at = mouse(
                MouseEventKind::Down(MouseButton::Left),
                random.u16(..170),
                random.usize(..16),
            );
            let typed: String = (0..10).map(|_| keys[random.usize(..keys.len())]).collect();
            user.does(at).types(&typed).cells(round % 2 == 0);
        }
        user.types("\x1b\x1b\x1b?").resizes(80, 24).sees("Choose a pass");
    }
}
