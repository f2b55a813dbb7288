//! A program in a terminal of our own: what it shows, and when it showed it.

use std::io::{self, Read, Write};
use std::num::NonZero;
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use pty_process::blocking::{Command, Pty};

/// The explorer ends each frame with this, which tells a terminal to show it.
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

/// Only a hang takes longer.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Dropping it kills the program.
pub struct Terminal {
    pub child: Child,
    pub started: Instant,
    pty: Arc<Pty>,
    parser: vt100::Parser,
    /// Each frame, with the time at which it came, and then whatever follows the last.
    frames: Receiver<(Instant, Vec<u8>)>,
}

impl Terminal {
    pub fn start(command: Command, (columns, rows): (u16, u16)) -> io::Result<Terminal> {
        let (pty, pts) = pty_process::blocking::open().map_err(io::Error::other)?;
        pty.resize(pty_process::Size::new(rows, columns)).map_err(io::Error::other)?;
        let (pty, (sender, frames)) = (Arc::new(pty), mpsc::channel());
        let reader = pty.clone();
        let started = Instant::now();
        let child = command.env("TERM", "xterm-256color").spawn(pts).map_err(io::Error::other)?;
        thread::spawn(move || {
            let mut frame = Vec::new();
            // On Linux, the end of a terminal's output is an error.
            for byte in io::BufReader::new(&*reader).bytes().map_while(Result::ok) {
                frame.push(byte);
                if frame.ends_with(END_OF_FRAME) {
                    _ = sender.send((Instant::now(), std::mem::take(&mut frame)));
                }
            }
            _ = sender.send((Instant::now(), frame));
        });
        let [rows, columns] =
            [rows, columns].map(|it| NonZero::new(it).unwrap_or(NonZero::<u16>::MIN));
        Ok(Terminal { child, started, pty, parser: vt100::Parser::new(rows, columns, 0), frames })
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// Takes in the frames that have come so far, and then types.
    pub fn press(&mut self, keys: &str) -> io::Result<Instant> {
        self.frames.try_iter().for_each(|(_, frame)| self.parser.process(&frame));
        let now = Instant::now();
        (&*self.pty).write_all(keys.as_bytes()).map(|()| now)
    }

    /// When the next frame came of which `holds` is true.
    pub fn next(&mut self, holds: impl Fn(&vt100::Screen) -> bool) -> io::Result<Instant> {
        while let Some(time) = self.next_within(TIME_LIMIT) {
            if holds(self.screen()) {
                return Ok(time);
            }
        }
        Err(io::Error::other(format!("the screen stayed at\n{}", self.screen().contents())))
    }

    /// When the next frame came, if one comes within `limit`.
    pub fn next_within(&mut self, limit: Duration) -> Option<Instant> {
        let (time, frame) = self.frames.recv_timeout(limit).ok()?;
        self.parser.process(&frame);
        Some(time)
    }

    /// Waits until nothing on the screen says that more is to come, and gives the time of that
    /// frame if it is a new one.
    pub fn settle(&mut self) -> io::Result<Option<Instant>> {
        let is_settled = |screen: &vt100::Screen| {
            let text = screen.contents();
            !text.is_empty()
                && !["compiling…", "working…", "Running…"].iter().any(|it| text.contains(it))
        };
        if is_settled(self.screen()) { Ok(None) } else { self.next(is_settled).map(Some) }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
