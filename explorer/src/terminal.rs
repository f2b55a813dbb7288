//! Takes over the terminal, runs the explorer in it, and gives it back however that ends.

use std::ffi::c_int;
use std::io::{self, BufWriter, IsTerminal, stdout};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style::Colored};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};
use vxc::Request;

use crate::text::printable;
use crate::{App, Message, News, Trace, Worker, draw, message_for};

/// How long a frame is held back for what it is meant to show. Most dumps come sooner, and a
/// placeholder for so short a time would only flicker.
const PATIENCE: Duration = Duration::from_millis(10);

enum Input {
    Terminal(io::Result<Event>),
    Worker(News),
    Signal(c_int),
}

/// Explores the program at `path` until the user quits.
pub fn explore(path: &Path, request: Request) -> Result<(), String> {
    let file = printable(&path.file_name().unwrap_or_default().to_string_lossy());
    let trace = Trace::new(format!("{file} {}", request.config.level_option()), &request.pipeline);
    let (sender, inputs) = mpsc::channel();
    restore_on_panic();
    let from_worker = sender.clone();
    let worker =
        Worker::start(path, request, move |news| _ = from_worker.send(Input::Worker(news)))?;
    if !stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|it| it == "dumb") {
        let command = format!("vxc --dump-after=all {}", printable(&path.to_string_lossy()));
        return Err(format!("vx-explore needs a terminal; `{command}` prints the same passes"));
    }
    let result = listen(sender).and_then(|()| run(trace, &worker, &inputs));
    restore();
    result.map_err(|why| format!("cannot use the terminal: {why}"))
}

fn listen(sender: Sender<Input>) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    take_over()?;
    let keys = sender.clone();
    thread::spawn(move || while keys.send(Input::Terminal(event::read())).is_ok() {});
    thread::spawn(move || signals.forever().try_for_each(|it| sender.send(Input::Signal(it)).ok()));
    Ok(())
}

fn run(trace: Trace, worker: &Worker, inputs: &Receiver<Input>) -> io::Result<()> {
    let screen = Terminal::new(CrosstermBackend::new(BufWriter::new(stdout())))?;
    // Its destructor only shows the cursor, as `restore` does, and panics after a hang-up.
    let mut screen = ManuallyDrop::new(screen);
    let mut app = App::new(trace, screen.size()?);
    let has_colour = !Colored::ansi_color_disabled();
    loop {
        let mut input = inputs.recv().ok();
        let deadline = Instant::now() + PATIENCE;
        let mut repaint = false;
        // Keys that came in a burst all count, but only the last needs a frame.
        while let Some(next) = input {
            match next {
                Input::Worker(news) => {
                    // LLVM writes some warnings straight to the terminal.
                    repaint |= matches!(news, News::Finished(_));
                    app.learn(news);
                }
                Input::Signal(signal) => {
                    obey(signal)?;
                    repaint = true;
                }
                Input::Terminal(event) => match message_for(&event?, &app) {
                    Some(Message::Quit) => return Ok(()),
                    Some(Message::Suspend) => raise(SIGTSTP)?,
                    Some(Message::Repaint) => repaint = true,
                    Some(message) => app.update(message),
                    None => {}
                },
            }
            worker.look_at(app.selected());
            let time_left = deadline.checked_duration_since(Instant::now());
            let wait = time_left.map(|time| if app.is_waiting() { time } else { Duration::ZERO });
            input = wait.and_then(|wait| inputs.recv_timeout(wait).ok());
        }
        if repaint {
            // The terminal may have been resized while another program had it.
            let size = screen.size()?;
            screen.resize(size.into())?;
            app.update(Message::Resize(size));
        }
        screen.draw(|frame| draw(frame, &app, has_colour))?;
    }
}

/// Gives the terminal back, and lets the signal stop or end the process. Returns only after a stop.
fn obey(signal: c_int) -> io::Result<()> {
    restore();
    emulate_default_handler(signal)?;
    take_over()
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, EnableMouseCapture)
}

/// Errors are ignored: after a hang-up there is no terminal left to restore.
fn restore() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        _ = execute!(stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

/// The worker catches its own panics and shows them as errors, so those must not touch the screen.
fn restore_on_panic() {
    let (ui_thread, print_panic) = (thread::current().id(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        if thread::current().id() == ui_thread {
            restore();
            print_panic(panic);
        }
    }));
}
