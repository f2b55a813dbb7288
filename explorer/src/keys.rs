//! The one table of keys. It feeds dispatch, the footer and the help page.

use crossterm::event::KeyCode::{self, *};
use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::{Position, Size};

use self::Key::{Ctrl, Plain};
use crate::app::{App, Message, Topic, View};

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
    /// What the footer calls it, whenever it is worth the room.
    pub hint: fn(&App) -> Option<&'static str>,
}

/// When the footer is too narrow, it keeps the first of these and the last two.
pub const BINDINGS: &[Binding] = &[
    Binding {
        actions: &[(Message::Close, &[Plain(Esc)])],
        help: "close the page, or end the search",
        hint: |app| app.overlay.is_some().then_some("close"),
    },
    Binding {
        actions: &[
            (Message::Move(-1), &[Plain(Up), key('k')]),
            (Message::Move(1), &[Plain(Down), key('j')]),
        ],
        help: "choose a pass, or scroll the text",
        hint: |app| Some(if app.list_has_focus() { "pass" } else { "scroll" }),
    },
    Binding {
        actions: &[(Message::SwitchFocus, &[Plain(Tab), Plain(Enter)])],
        help: "switch between the passes and the text",
        hint: |app| {
            app.overlay.is_none().then(|| if app.list_has_focus() { "text" } else { "passes" })
        },
    },
    Binding {
        actions: &[(Message::ToggleDiff, &[key('d')])],
        help: "show what the pass changed, or the IR after it",
        hint: |app| match (app.topic(), app.view()) {
            (Some(_), _) | (_, View::Refusal) => None,
            _ => Some(if app.wants_diff { "IR" } else { "diff" }),
        },
    },
    Binding {
        actions: &[(Message::NextChange, &[key('c')]), (Message::PreviousChange, &[key('C')])],
        help: "next or previous change in the diff",
        hint: |app| (app.viewport().page.changes().len() > 1).then_some("change"),
    },
    Binding {
        actions: &[(Message::NextMatch, &[key('n')]), (Message::PreviousMatch, &[key('N')])],
        help: "next or previous match of the search",
        hint: |app| (!app.search.query.is_empty()).then_some("match"),
    },
    Binding {
        actions: &[(Message::SkipBack, &[key('[')]), (Message::SkipOn, &[key(']')])],
        help: "previous or next pass that changed something",
        hint: |app| app.overlay.is_none().then_some("skip dimmed"),
    },
    Binding {
        actions: &[(Message::Step(-1), &[key('K')]), (Message::Step(1), &[key('J')])],
        help: "previous or next pass, from anywhere",
        hint: |app| (app.topic() == Some(Topic::Explanation)).then_some("pass"),
    },
    Binding {
        actions: &[(Message::Toggle(Topic::Explanation), &[key('x')])],
        help: "explain the pass",
        hint: |app| app.overlay.is_none().then_some("explain"),
    },
    Binding {
        actions: &[(Message::Toggle(Topic::Diagnostics), &[key('w')])],
        help: "show the warnings and errors",
        hint: |app| (app.overlay.is_none() && app.view() == View::Refusal).then_some("widen"),
    },
    Binding {
        actions: &[(Message::StartSearch, &[key('/')])],
        help: "search; a capital letter makes case matter",
        hint: |_| Some("search"),
    },
    Binding {
        actions: &[
            (Message::Pan(-1), &[Plain(Left), key('h')]),
            (Message::Pan(1), &[Plain(Right), key('l')]),
        ],
        help: "scroll sideways",
        hint: |_| Some("sideways"),
    },
    Binding {
        actions: &[
            (Message::PageUp, &[Plain(PageUp), key('b'), Ctrl('b'), Ctrl('u')]),
            (Message::PageDown, &[Plain(PageDown), key(' '), Ctrl('f'), Ctrl('d')]),
        ],
        help: "scroll by a screen",
        hint: |_| Some("page"),
    },
    Binding {
        actions: &[
            (Message::Move(isize::MIN), &[Plain(Home), key('g')]),
            (Message::Move(isize::MAX), &[Plain(End), key('G')]),
        ],
        help: "first or last pass, or line",
        hint: |_| None,
    },
    Binding {
        actions: &[(Message::ToggleList, &[key('z')])],
        help: "hide or show the passes",
        hint: |app| app.overlay.is_none().then_some("zoom"),
    },
    Binding {
        actions: &[(Message::Repaint, &[Ctrl('l')]), (Message::Suspend, &[Ctrl('z')])],
        help: "repaint the screen, or suspend",
        hint: |_| None,
    },
    Binding {
        actions: &[(Message::Toggle(Topic::Help), &[key('?')])],
        help: "list the keys",
        hint: |_| Some("help"),
    },
    Binding {
        actions: &[(Message::Quit, &[key('q'), Ctrl('c')])],
        help: "quit",
        hint: |_| Some("quit"),
    },
];

/// What something that happened at the terminal means, if anything.
pub fn message_for(event: &Event, app: &App) -> Option<Message> {
    match *event {
        Event::Key(KeyEvent { code, modifiers, .. }) => match code {
            Char(character) if modifiers.contains(KeyModifiers::CONTROL) => {
                look_up(Ctrl(character))
            }
            _ if app.search.typing_from.is_none() => look_up(Plain(code)),
            Char(character) => Some(Message::Type(character)),
            Backspace => Some(Message::Erase),
            Enter => Some(Message::AcceptSearch),
            Esc => Some(Message::Close),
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
    let mut actions = BINDINGS.iter().flat_map(|binding| binding.actions);
    actions.find(|(_, keys)| keys.contains(&key)).map(|&(message, _)| message)
}

/// The name of the first key that sends `message`.
pub fn key_for(message: Message) -> String {
    let mut actions = BINDINGS.iter().flat_map(|binding| binding.actions);
    actions.find(|action| action.0 == message).expect("the message has a key").1[0].name()
}

impl Binding {
    /// "↑↓".
    pub fn main_keys(&self) -> String {
        self.alternative(0).expect("every action has a key")
    }

    /// "↑↓ k/j".
    pub fn all_keys(&self) -> String {
        (0..).map_while(|index| self.alternative(index)).collect::<Vec<_>>().join(" ")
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
