//! The one table of keys. It feeds dispatch, the footer and the help page.

use crossterm::event::KeyCode::{
    self, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
};
use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::{Position, Size};

use self::Key::{Ctrl, Plain};
use crate::app::{App, Menu, Message, Topic, View};
use crate::graph::has_blocks;
use crate::page::Link;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Plain(KeyCode),
    Ctrl(char),
}

const fn key(character: char) -> Key {
    Plain(Char(character))
}

/// One action, or a pair of opposite ones.
pub struct Binding {
    /// Each message, and the keys that send it. The footer names the first.
    actions: &'static [(Message, &'static [Key])],
    pub help: &'static str,
    /// Its place in the footer. When that is too narrow, it keeps the first ones and the last two.
    pub rank: u8,
    /// What the footer calls it, whenever it is worth the room.
    pub hint: fn(&App) -> Option<&'static str>,
}

/// The hint, if the main pane shows code.
fn in_code(app: &App, hint: &'static str) -> Option<&'static str> {
    (app.overlay.is_none() && !app.is_refused()).then_some(hint)
}

/// Each with its heading on the help page.
pub const SECTIONS: &[(&str, &[Binding])] = &[
    (
        "Choose a pass",
        &[
            Binding {
                actions: &[
                    (Message::Move(-1), &[Plain(Up), key('k')]),
                    (Message::Move(1), &[Plain(Down), key('j')]),
                ],
                help: "previous or next pass, or line of the text",
                rank: 1,
                hint: |app| {
                    Some(match app.viewport().page.has_cursor() {
                        _ if app.list_has_focus() => "pass",
                        true => "line",
                        false => "scroll",
                    })
                },
            },
            Binding {
                actions: &[(Message::Skip(false), &[key('[')]), (Message::Skip(true), &[key(']')])],
                help: "previous or next pass that changed something",
                rank: 3,
                hint: |app| in_code(app, "skip"),
            },
            Binding {
                actions: &[(Message::Step(-1), &[key('K')]), (Message::Step(1), &[key('J')])],
                help: "previous or next pass, from anywhere",
                rank: 11,
                hint: |app| (app.topic() == Some(Topic::Explanation)).then_some("pass"),
            },
            Binding {
                actions: &[
                    (Message::Stage(false), &[key('<')]),
                    (Message::Stage(true), &[key('>')]),
                ],
                help: "previous or next stage",
                rank: 24,
                hint: |app| in_code(app, "stage"),
            },
            Binding {
                actions: &[(Message::Menu(Menu::Passes), &[key('p')])],
                help: "go to a pass by its name",
                rank: 17,
                hint: |app| in_code(app, "go to"),
            },
            Binding {
                actions: &[(Message::ToggleDimmed, &[key('.')])],
                help: "hide or show the dimmed passes",
                rank: 25,
                hint: |_| None,
            },
            Binding {
                actions: &[(Message::SwitchFocus, &[Plain(Tab)])],
                help: "switch between the passes and the text",
                rank: 4,
                hint: |app| {
                    app.overlay
                        .is_none()
                        .then(|| if app.list_has_focus() { "text" } else { "passes" })
                },
            },
        ],
    ),
    (
        "See what it did",
        &[
            Binding {
                actions: &[(Message::View(View::Unified), &[key('d')])],
                help: "the diff, or the IR again",
                rank: 6,
                hint: |app| {
                    in_code(
                        app,
                        if matches!(app.view, View::Code | View::Graph) { "diff" } else { "IR" },
                    )
                },
            },
            Binding {
                actions: &[(Message::View(View::SideBySide), &[key('s')])],
                help: "the diff side by side",
                rank: 19,
                hint: |app| in_code(app, "split"),
            },
            Binding {
                actions: &[
                    (Message::Change(true), &[key('c')]),
                    (Message::Change(false), &[key('C')]),
                ],
                help: "next or previous change, block or entry",
                rank: 7,
                hint: |app| (app.viewport().page.stops().len() > 1).then(|| app.stop_noun()),
            },
            Binding {
                actions: &[(Message::Pin, &[key('=')])],
                help: "compare any other pass with this one",
                rank: 23,
                hint: |app| in_code(app, "compare"),
            },
            Binding {
                actions: &[(Message::View(View::Graph), &[key('B')])],
                help: "the graph of blocks",
                rank: 20,
                hint: |app| {
                    in_code(app, "blocks")
                        .filter(|_| has_blocks(app.trace.steps[app.selected()].stage))
                },
            },
            Binding {
                actions: &[(Message::Follow, &[key('f')])],
                help: "follow the selected line through every pass",
                rank: 9,
                hint: |app| in_code(app, "follow").filter(|_| app.follow.is_none()),
            },
            Binding {
                actions: &[(Message::Toggle(Topic::History), &[key('H')])],
                help: "its history: just the passes that touched it",
                rank: 5,
                hint: |app| in_code(app, "history").filter(|_| app.follow.is_some()),
            },
            Binding {
                actions: &[(Message::Menu(Menu::Functions), &[key('F')])],
                help: "show one function, with its lambdas and instances",
                rank: 16,
                hint: |app| in_code(app, "function"),
            },
            Binding {
                actions: &[(Message::ToggleLibrary, &[key('L')])],
                help: "show or hide the library's code",
                rank: 26,
                hint: |_| None,
            },
        ],
    ),
    (
        "Find out why",
        &[
            Binding {
                actions: &[(Message::Toggle(Topic::Explanation), &[key('x')])],
                help: "explain the pass, with its language and its paper",
                rank: 12,
                hint: |app| app.overlay.is_none().then_some("explain"),
            },
            Binding {
                actions: &[(Message::Toggle(Topic::Remarks), &[key('y')])],
                help: "the pass's remarks: what it did, missed and found",
                rank: 10,
                hint: |app| in_code(app, "why").filter(|_| app.has_remarks(app.selected())),
            },
            Binding {
                actions: &[
                    (Message::Remark(true), &[key('m')]),
                    (Message::Remark(false), &[key('M')]),
                ],
                help: "next or previous line with a remark",
                rank: 27,
                hint: |_| None,
            },
            Binding {
                actions: &[(Message::Toggle(Topic::Diagnostics), &[key('w')])],
                help: "the warnings and errors",
                rank: 13,
                hint: |app| (app.overlay.is_none() && app.is_refused()).then_some("widen"),
            },
        ],
    ),
    (
        "Try something",
        &[
            Binding {
                actions: &[(Message::Run, &[key('r')]), (Message::CheckAll, &[key('R')])],
                help: "run the program after this pass; check it after every pass",
                rank: 14,
                hint: |app| in_code(app, "run"),
            },
            Binding {
                actions: &[(Message::Menu(Menu::Options), &[key('o')])],
                help: "change the level or the target, and go to what differs",
                rank: 18,
                hint: |app| in_code(app, "options"),
            },
            Binding {
                actions: &[(Message::TogglePass, &[key('-')])],
                help: "turn this pass off or on",
                rank: 21,
                hint: |app| {
                    in_code(app, "on/off").filter(|_| app.trace.steps[app.selected()].is_optional)
                },
            },
            Binding {
                actions: &[(Message::Edit, &[key('e')])],
                help: "open $EDITOR at this line; saving reloads",
                rank: 15,
                hint: |app| app.overlay.is_none().then_some("edit"),
            },
        ],
    ),
    (
        "Move in the text",
        &[
            Binding {
                actions: &[
                    (Message::Page(false), &[Plain(PageUp), key('b'), Ctrl('b'), Ctrl('u')]),
                    (Message::Page(true), &[Plain(PageDown), key(' '), Ctrl('f'), Ctrl('d')]),
                ],
                help: "by a screen",
                rank: 29,
                hint: |app| app.overlay.is_some().then_some("page"),
            },
            Binding {
                actions: &[
                    (Message::Move(isize::MIN), &[Plain(Home), key('g')]),
                    (Message::Move(isize::MAX), &[Plain(End), key('G')]),
                ],
                help: "first or last line, or pass",
                rank: 31,
                hint: |_| None,
            },
            Binding {
                actions: &[
                    (Message::Pan(-1), &[Plain(Left), key('h')]),
                    (Message::Pan(1), &[Plain(Right), key('l')]),
                ],
                help: "sideways",
                rank: 30,
                hint: |_| None,
            },
            Binding {
                actions: &[
                    (Message::Function(false), &[key('{')]),
                    (Message::Function(true), &[key('}')]),
                ],
                help: "previous or next function",
                rank: 28,
                hint: |_| None,
            },
            Binding {
                actions: &[(Message::StartSearch, &[key('/')])],
                help: "search; a capital letter makes case matter",
                rank: 22,
                hint: |_| Some("search"),
            },
            Binding {
                actions: &[
                    (Message::Match(true), &[key('n')]),
                    (Message::Match(false), &[key('N')]),
                ],
                help: "next or previous match of the search",
                rank: 8,
                hint: |app| (!app.search.query.is_empty()).then_some("match"),
            },
            Binding {
                actions: &[(Message::Enter, &[Plain(Enter)])],
                help: "go where the selected row leads",
                rank: 2,
                hint: |app| match app.viewport().page.link_at(app.viewport().cursor)? {
                    _ if app.list_has_focus() => None,
                    Link::Line(_) => None,
                    Link::Remark(_) => Some("open"),
                    _ => Some("go there"),
                },
            },
            Binding {
                actions: &[(Message::ToggleList, &[key('z')])],
                help: "hide or show the list of passes",
                rank: 32,
                hint: |_| None,
            },
        ],
    ),
    (
        "Anywhere",
        &[
            Binding {
                actions: &[(Message::Close, &[Plain(Esc)])],
                help: "close a page; stop a run, search, follow or comparison",
                rank: 0,
                hint: |app| match app.topic() {
                    _ if app.is_running() => Some("stop"),
                    Some(Topic::Rewrite(_)) => Some("back"),
                    Some(_) => Some("close"),
                    None if app.follow.is_some() => Some("unfollow"),
                    None => app.pin.is_some().then_some("end comparing"),
                },
            },
            Binding {
                actions: &[(Message::Repaint, &[Ctrl('l')]), (Message::Suspend, &[Ctrl('z')])],
                help: "repaint the screen, or suspend",
                rank: 33,
                hint: |_| None,
            },
            Binding {
                actions: &[(Message::Toggle(Topic::Help), &[key('?')])],
                help: "list the keys",
                rank: 34,
                hint: |_| Some("help"),
            },
            Binding {
                actions: &[(Message::Quit, &[key('q'), Ctrl('c')])],
                help: "quit",
                rank: 35,
                hint: |_| Some("quit"),
            },
        ],
    ),
];

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    SECTIONS.iter().flat_map(|(_, bindings)| *bindings)
}

/// What something that happened at the terminal means, if anything.
pub fn message_for(event: &Event, app: &App) -> Option<Message> {
    match *event {
        Event::Key(KeyEvent { code, modifiers, .. }) => match code {
            Char(character) if modifiers.contains(KeyModifiers::CONTROL) => {
                // In a shell too, it stops the program that is running, and no more.
                let stops = |&message: &Message| message == Message::Quit && app.is_running();
                look_up(Ctrl(character)).map(|it| if stops(&it) { Message::Close } else { it })
            }
            _ if !app.is_typing() => look_up(Plain(code)),
            Char(character) => Some(Message::Type(character)),
            Backspace => Some(Message::Erase),
            Enter | Esc => look_up(Plain(code)),
            Up | Down | PageUp | PageDown if app.picker.is_some() => look_up(Plain(code)),
            _ => None,
        },
        Event::Mouse(mouse) => {
            let at = Position::new(mouse.column, mouse.row);
            match mouse.kind {
                MouseEventKind::Down(MouseButton::Left) => Some(Message::Click(at)),
                MouseEventKind::ScrollUp => Some(Message::Wheel(at, -1)),
                MouseEventKind::ScrollDown => Some(Message::Wheel(at, 1)),
                MouseEventKind::ScrollLeft => Some(Message::Pan(-1)),
                MouseEventKind::ScrollRight => Some(Message::Pan(1)),
                _ => None,
            }
        }
        Event::Resize(width, height) => Some(Message::Resize(Size::new(width, height))),
        _ => None,
    }
}

fn look_up(key: Key) -> Option<Message> {
    let mut actions = bindings().flat_map(|binding| binding.actions);
    actions.find(|(_, keys)| keys.contains(&key)).map(|&(message, _)| message)
}

/// The name of the first key that sends `message`.
pub fn key_for(message: Message) -> String {
    let mut actions = bindings().flat_map(|binding| binding.actions);
    actions.find(|action| action.0 == message).expect("the message has a key").1[0].name()
}

impl Binding {
    /// "↑↓".
    pub fn main_keys(&self) -> String {
        self.alternative(0).expect("every action has a key")
    }

    /// "↑↓ k/j". Control keys that only repeat another are left to those who expect them.
    pub fn all_keys(&self) -> String {
        (0..2).map_while(|index| self.alternative(index)).collect::<Vec<_>>().join(" ")
    }

    fn alternative(&self, index: usize) -> Option<String> {
        let names = self.actions.iter().map(|(_, keys)| Some(keys.get(index)?.name()));
        let names = names.collect::<Option<Vec<_>>>()?;
        // `[/]` would look like three keys.
        Some(names.join(if names[0].ends_with(char::is_alphabetic) { "/" } else { "" }))
    }
}

impl Key {
    fn name(self) -> String {
        match self {
            Plain(Up) => "↑".into(),
            Plain(Down) => "↓".into(),
            Plain(Left) => "←".into(),
            Plain(Right) => "→".into(),
            Plain(PageUp) => "PgUp".into(),
            Plain(PageDown) => "PgDn".into(),
            Plain(code) => code.to_string(),
            Ctrl(character) => format!("^{}", character.to_ascii_uppercase()),
        }
    }
}
