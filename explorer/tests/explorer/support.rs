//! Hand-made traces, and a user who presses keys and reads the screen.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Size;
use tempfile::TempDir;
use vx_explore::{App, Diff, Message, News, Report, Step, Text, Trace, draw, message_for};
use vx_ir::{Fact, Stage};

const SOURCE: &str = "\
// Counts to three.
fn main() -> i32 {
    let mut n = 0;
    while n < 3 { n += 1; }
    n
}";
const PARSED: &str = "\
fn main() -> i32 {
  let mut n = 0;
  while n < 3 { n += 1; }
  n
}";
const LOOPED: &str = "\
fn main() -> i32 {
  let mut n = 0;
  loop {
    if n < 3 { n += 1; } else { break }
  }
  n
}";
const ASSEMBLY: &str = "main:\n\tmovl\t$3, %eax\n\tretq";

const WHILE_EXPLANATION: &str = "\
Turns `while` into `loop`.

```vx-before
while ready() { work() }
```
```vx-after
loop { if ready() { work() } else { break } }
```

This paragraph is wrapped in its file at a width that has nothing
to do with the pane, so the explorer has to join its lines and wrap them again.
- An item of a list keeps its marker, and when it is too long for one row the rest
  hangs under its first word.";

pub const ERROR: &str = "\
error[E3020]: this `match` has no arm for `Shape::Rect(_, _)`, nor for `Shape::Dot`
 --> count.vx:4:11
  |
3 |     let shape = next();
  |         -----
4 |     match shape {
  |           ^^^^^ this can be a `Rect`, and a label this long has to be wrapped
  |
  = help: add an arm: `Shape::Rect(_, _) => ...`, or one that matches anything";

/// Seven steps, of which `macros` and `resolve` and `check` change nothing.
pub fn steps() -> Vec<Step> {
    let step = |name, stage, explanation: &'static str, dump| Step {
        text: Some(Arc::new(Text::new(stage, dump))),
        ..Step::new(name, stage, explanation.lines().collect())
    };
    vec![
        step("source", Stage::Source, "The program as it was written.", SOURCE),
        step("parse", Stage::Surface, "Reads the text.", PARSED),
        step("macros", Stage::Surface, "Expands macros.", PARSED),
        Step {
            requires: &[Fact::NoMacros],
            ensures: &[Fact::NoWhile],
            ..step("while", Stage::Surface, WHILE_EXPLANATION, LOOPED)
        },
        step("resolve", Stage::Surface, "Finds what names mean.", LOOPED),
        step("check", Stage::Surface, "Checks each `match`.", LOOPED),
        step("asm", Stage::Assembly, "Writes assembly.", ASSEMBLY),
    ]
}

/// One step for each dump, all at one stage.
pub fn steps_of(dumps: &[&str]) -> Vec<Step> {
    let step = |(index, dump): (usize, &&str)| Step {
        text: Some(Arc::new(Text::new(Stage::Source, dump))),
        ..Step::new(format!("pass-{index}").leak(), Stage::Source, Vec::new())
    };
    dumps.iter().enumerate().map(step).collect()
}

/// `line 1` to `line COUNT`.
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number};\n")).collect()
}

pub struct User {
    pub app: App,
    size: Size,
}

impl User {
    pub fn new(trace: Trace) -> User {
        let size = Size::new(80, 24);
        User { app: App::new(trace, size), size }
    }

    /// Before the compiler has finished, and with no diff ready.
    pub fn waiting_on(steps: Vec<Step>) -> User {
        User::new(Trace { title: "count.vx -O2".into(), steps, report: None })
    }

    pub fn after(mut steps: Vec<Step>, report: Report) -> User {
        let reached = report.stopped_at.unwrap_or(steps.len());
        steps[reached..].iter_mut().for_each(|step| step.text = None);
        let texts: Vec<_> = steps.iter().map_while(|step| step.text.clone()).collect();
        let mut user = User::waiting_on(steps);
        for (before, pair) in texts.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
            user.app.learn(News::Compared(before + 1, Diff::new(pair[0].clone(), pair[1].clone())));
        }
        user.app.learn(News::Finished(report));
        user
    }

    pub fn exploring(steps: Vec<Step>) -> User {
        User::after(steps, Report::default())
    }

    pub fn does(&mut self, event: Event) -> &mut User {
        message_for(&event, &self.app).into_iter().for_each(|message| self.app.update(message));
        self
    }

    pub fn presses(&mut self, key: KeyCode) -> &mut User {
        self.does(Event::Key(key.into()))
    }

    pub fn types(&mut self, keys: &str) -> &mut User {
        keys.chars().fold(self, |user, key| match key {
            '\n' => user.presses(KeyCode::Enter),
            '\t' => user.presses(KeyCode::Tab),
            '\x1b' => user.presses(KeyCode::Esc),
            _ => user.presses(KeyCode::Char(key)),
        })
    }

    pub fn resizes(&mut self, width: u16, height: u16) -> &mut User {
        self.size = Size::new(width, height);
        self.app.update(Message::Resize(self.size));
        self
    }

    pub fn pass(&self) -> &'static str {
        self.app.trace().steps[self.app.selected()].name
    }

    fn draw(&self, has_colour: bool) -> TestBackend {
        let Ok(mut terminal) = Terminal::new(TestBackend::new(self.size.width, self.size.height));
        let Ok(_) = terminal.draw(|frame| draw(frame, &self.app, has_colour));
        terminal.backend().clone()
    }

    pub fn screen(&self) -> String {
        self.draw(true).to_string()
    }

    pub fn cells(&self, has_colour: bool) -> Buffer {
        self.draw(has_colour).buffer().clone()
    }

    /// The row of the screen that `text` is first on.
    pub fn row_of(&self, text: &str) -> Option<usize> {
        self.screen().lines().position(|line| line.contains(text))
    }

    /// The cell at which ASCII `text` first starts.
    pub fn cell_at(&self, text: &str) -> Cell {
        let cells = self.cells(true).content;
        let spells = |cells: &&[Cell]| cells.iter().map(Cell::symbol).collect::<String>() == text;
        cells.windows(text.len()).find(spells).expect("the text is on the screen")[0].clone()
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut User {
        assert!(self.row_of(text).is_some(), "no {text:?} on\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn does_not_see(&mut self, text: &str) -> &mut User {
        assert!(self.row_of(text).is_none(), "{text:?} is on\n{}", self.screen());
        self
    }
}

/// The file lasts as long as the folder is kept.
pub fn file_of(source: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("prog.vx");
    std::fs::write(&path, source).expect("the folder is writable");
    (folder, path)
}
