//! A user who presses keys and reads the screen.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crossterm::event::{Event, KeyCode};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Size;
use tempfile::TempDir;
use vx_explore::{Answer, App, News, Report, Session, Trace, draw, message_for};
use vx_ir::Stage;

use crate::traces::Script;

pub struct User {
    explorer: Explorer,
    size: Size,
}

enum Explorer {
    /// It hears only what the test tells it.
    Scripted(Box<App>),
    Real(Box<Session>, Receiver<Answer>),
}

impl User {
    /// Before the compiler has said anything.
    pub fn waiting_on(trace: Trace) -> User {
        let size = Size::new(80, 24);
        User { explorer: Explorer::Scripted(Box::new(App::new(trace, size))), size }
    }

    pub fn after(Script { trace, news }: Script, report: Report) -> User {
        let (mut user, end) = (User::waiting_on(trace), report.stopped_at.unwrap_or(usize::MAX));
        let reached =
            news.into_iter().filter(|it| !matches!(it, News::Printed(state, _) if *state >= end));
        reached.chain([News::Reported(report), News::Finished]).for_each(|it| _ = user.learns(it));
        user
    }

    /// At the start of [`Script::counting`].
    pub fn exploring() -> User {
        User::after(Script::counting(), Report::default())
    }

    pub fn reading(dumps: &[&str]) -> User {
        User::after(Script::of(Stage::Source, dumps), Report::default())
    }

    /// With the real compiler, once that has finished.
    pub fn compiling(trace: Trace) -> User {
        let (size, (sender, answers)) = (Size::new(150, 60), mpsc::channel());
        let session = Session::start(App::new(trace, size), move |answer| _ = sender.send(answer));
        let mut user = User { explorer: Explorer::Real(Box::new(session), answers), size };
        user.waits();
        user
    }

    pub fn app(&self) -> &App {
        match &self.explorer {
            Explorer::Scripted(app) => app,
            Explorer::Real(session, _) => &session.app,
        }
    }

    pub fn learns(&mut self, news: News) -> &mut User {
        let Explorer::Scripted(app) = &mut self.explorer else { panic!("it has a compiler") };
        app.learn(news);
        self
    }

    /// Until all that was saved is compiled, and what is to be shown is there.
    pub fn waits(&mut self) -> &mut User {
        self.waits_until(|user| !user.app().is_compiling() && !user.app().is_waiting())
    }

    pub fn waits_for(&mut self, text: &str) -> &mut User {
        self.waits_until(|user| user.row_of(text).is_some())
    }

    fn waits_until(&mut self, holds: impl Fn(&User) -> bool) -> &mut User {
        if let Explorer::Real(session, _) = &mut self.explorer {
            session.look_at_files();
        }
        while !holds(self) {
            let Explorer::Real(session, answers) = &mut self.explorer else {
                panic!("nobody answers")
            };
            let Ok(answer) = answers.recv_timeout(Duration::from_secs(120)) else {
                panic!("the screen stayed at\n{}", self.screen());
            };
            session.hear(answer);
        }
        self
    }

    pub fn does(&mut self, event: Event) -> &mut User {
        match (message_for(&event, self.app()), &mut self.explorer) {
            (Some(message), Explorer::Scripted(app)) => app.update(message),
            (Some(message), Explorer::Real(session, _)) => session.update(message),
            (None, _) => {}
        }
        self
    }

    #[track_caller]
    pub fn goes_to(&mut self, pass: &str) -> &mut User {
        assert_eq!(self.types(&format!("p{pass}\n")).pass(), pass);
        self
    }

    /// The row of the text at which the cursor is.
    pub fn selected_row(&self) -> String {
        let screen = self.screen();
        let mut rows =
            screen.lines().filter_map(|row| Some(row.split_once("│>").or(row.split_once("┃>"))?.1));
        rows.next().unwrap_or_else(|| panic!("no cursor on\n{screen}")).into()
    }

    #[track_caller]
    pub fn is_at(&mut self, text: &str) -> &mut User {
        assert!(self.selected_row().contains(text), "not at {text:?} on\n{}", self.screen());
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
        self.does(Event::Resize(width, height))
    }

    pub fn pass(&self) -> &'static str {
        self.app().trace().steps[self.app().selected()].name
    }

    fn draw(&self, has_colour: bool) -> TestBackend {
        let Ok(mut terminal) = Terminal::new(TestBackend::new(self.size.width, self.size.height));
        let Ok(_) = terminal.draw(|frame| draw(frame, self.app(), has_colour));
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
