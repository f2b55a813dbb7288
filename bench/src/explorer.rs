//! Times `vx-explore` in a terminal: its first frame, its answer to a key, and its memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use pty_process::blocking::Command;

use crate::suites::Bench;
use crate::terminal::Terminal;

const SMALL: &str = include_str!("../../examples/closures.vx");
const SIZE: (u16, u16) = (200, 50);

/// How long the user takes between two keys. A key that is held down repeats at about this rate.
const PAUSE: Duration = Duration::from_millis(30);

/// What is typed once everything is compiled.
const TOUR: [&str; 6] = [
    // Through the IR of the passes that changed something, and on to the end as diffs.
    "g]]]]]]]]]]]]]]]G<<<<d]]]]]]]]]]G[[[[[[[[",
    // Read a function in Cfg, as a diff, side by side and as a graph.
    "g>>>\tjjkb cCsJJKKBBz",
    "z/while\r\x1b\t",
    // Follow a line of `main`, and read its history.
    "gFmain\r\tjf]]]]]]]]Hjj\x1b\x1b",
    // Back to the whole program, and follow it there.
    "Fwhole prog\r\tg\tf]]]]]]]]H\x1b\x1b",
    "x\x1b?\x1bpborrow\rmy\x1b",
];

/// The times of the keys, in milliseconds.
#[derive(Default)]
struct Keys {
    to_frame: Vec<f64>,
    /// Of the thread that draws.
    cpu: Vec<f64>,
    /// To the frame in which nothing is still being worked on.
    to_content: Vec<f64>,
}

impl Bench {
    pub fn explorer_path(vxc: &Path) -> PathBuf {
        vxc.with_file_name("vx-explore")
    }

    pub fn explorer(&self) -> Result<()> {
        let small = self.dir.join("closures.vx");
        fs::write(&small, SMALL)?;
        println!("\n### The explorer, at {}x{}\n", SIZE.0, SIZE.1);
        println!("Milliseconds, as the median / the 95th percentile / the most.\n");
        println!(
            "| Program | First frame | Key, compiling | Key | Key's CPU | Key to a whole diff | Every pass | Peak memory |"
        );
        println!("|---|---|---|---|---|---|---|---|");
        for (name, file) in
            [("closures.vx", small), ("generated", self.dir.join("one-file/main.vx"))]
        {
            println!("| {name} | {} |", self.explore(&file)?.join(" | "));
        }
        Ok(())
    }

    fn explore(&self, file: &Path) -> Result<[String; 7]> {
        let start = || -> Result<(Terminal, f64)> {
            let command = Command::new(Bench::explorer_path(&self.vxc)).arg(file);
            let mut terminal = Terminal::start(command, SIZE)?;
            let shown = terminal.next(|screen| screen.contents().contains("fn main("))?;
            let time = milliseconds(shown - terminal.started);
            Ok((terminal, time))
        };
        let first_frames = (0..self.runs).map(|_| Ok(start()?.1)).collect::<Result<_>>()?;

        let (mut terminal, mut early, mut later) = (start()?.0, Keys::default(), Keys::default());
        // Other frames come too, so this waits for the one that names the next pass.
        for step in 1..=20 {
            let pressed = terminal.press("j")?;
            let shown = terminal.next(|it| it.contents().contains(&format!("Pass {step}/")))?;
            early.to_frame.push(milliseconds(shown - pressed));
            std::thread::sleep(PAUSE);
        }
        terminal.settle()?;
        let (wall, cpu) = (terminal.started.elapsed().as_secs_f64(), process_seconds(&terminal)?);
        for key in TOUR.concat().chars() {
            std::thread::sleep(PAUSE);
            later.time(&mut terminal, key).with_context(|| format!("after the key {key:?}"))?;
        }
        let status = fs::read_to_string(format!("/proc/{}/status", terminal.child.id()))?;
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        let megabytes = peak.context("Linux gives no peak")?.parse::<f64>()? * 1024.0 / 1e6;
        Ok([
            spread(first_frames),
            spread(early.to_frame),
            spread(later.to_frame),
            spread(later.cpu),
            spread(later.to_content),
            format!("{wall:.1} s, {cpu:.1} s of CPU"),
            format!("{megabytes:.0} MB"),
        ])
    }
}

impl Keys {
    fn time(&mut self, terminal: &mut Terminal, key: char) -> Result<()> {
        terminal.press("")?;
        let (before, cpu) =
            (terminal.screen().contents_formatted(), drawing_milliseconds(terminal)?);
        let pressed = terminal.press(&key.to_string())?;
        let mut shown = terminal.next(|_| true)?;
        // A frame that changes nothing may not be the key's, unless no other follows it.
        while terminal.screen().contents_formatted() == before
            && let Some(later) = terminal.next_within(Duration::from_secs(1))
        {
            shown = later;
        }
        self.to_frame.push(milliseconds(shown - pressed));
        self.to_content.push(milliseconds(terminal.settle()?.unwrap_or(shown) - pressed));
        // Linux adds a thread's time up when it next sleeps.
        std::thread::sleep(Duration::from_millis(2));
        self.cpu.push(drawing_milliseconds(terminal)? - cpu);
        Ok(())
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The CPU time so far of the first thread, which takes the keys and draws.
fn drawing_milliseconds(terminal: &Terminal) -> Result<f64> {
    let numbers = fs::read_to_string(format!("/proc/{}/schedstat", terminal.child.id()))?;
    Ok(numbers.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e6)
}

/// The CPU time so far of all threads. It is in the 14th and 15th fields, in hundredths.
fn process_seconds(terminal: &Terminal) -> Result<f64> {
    let fields = fs::read_to_string(format!("/proc/{}/stat", terminal.child.id()))?;
    fields.split(' ').skip(13).take(2).map(|it| Ok(it.parse::<f64>()? / 100.0)).sum()
}

fn spread(mut times: Vec<f64>) -> String {
    times.sort_by(f64::total_cmp);
    let at = |percent: usize| times[(times.len() * percent / 100).min(times.len() - 1)];
    format!("{:.1} / {:.1} / {:.1}", at(50), at(95), at(100))
}
