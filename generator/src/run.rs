//! Runs programs, and says how each run ended.

use std::fmt::{self, Write};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::text::Language;
use crate::write::Program;

/// Far more than any generated program takes to compile and run.
const TIME_LIMIT: &str = "60s";

/// Words that the messages of both languages have, for each check that can stop a program.
const CHECKS: [&str; 4] = ["out of bounds", "divide by zero", "divisor of zero", "with overflow"];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum End {
    Returned,
    Stopped(&'static str),
    /// A compile error, or one that the interpreter found.
    Error,
    TimedOut,
    Crashed,
}

pub struct Outcome {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(program: &Path, arguments: &[&str]) -> Result<Outcome> {
        let mut command = Command::new("timeout");
        command.arg(TIME_LIMIT).arg(program).args(arguments).stdin(Stdio::null());
        let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        let check = CHECKS.into_iter().find(|words| stderr.contains(words));
        let end = match output.status.code() {
            Some(0) => End::Returned,
            Some(1) => End::Error,
            Some(124) => End::TimedOut,
            Some(126 | 127) => anyhow::bail!("{}", stderr.trim()),
            Some(134) | None => check.map_or(End::Crashed, End::Stopped),
            Some(_) => End::Crashed,
        };
        Ok(Outcome { end, stdout, stderr })
    }

    pub fn agrees_with(&self, other: &Outcome) -> bool {
        self.end == other.end && self.stdout == other.stdout
    }

    /// Standard error from its first error on. Generated programs have many unreachable arms.
    pub fn complaint(&self) -> String {
        let lines: Vec<_> = self.stderr.lines().collect();
        let first = lines.iter().position(|it| it.starts_with("error") || it.contains("panicked"));
        let shown = lines.iter().skip(first.unwrap_or(lines.len().saturating_sub(2))).take(12);
        shown.map(|line| format!("{line}\n")).collect()
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            End::Returned => write!(f, "returns"),
            End::Stopped(check) => write!(f, "stops with \"{check}\""),
            End::Error => write!(f, "gets an error"),
            End::TimedOut => write!(f, "takes over {TIME_LIMIT}"),
            End::Crashed => write!(f, "crashes"),
        }
    }
}

/// What each program does in Rust. They are built as one executable, since most of rustc's time
/// for a small program goes to starting up and linking.
pub fn in_rust(programs: &[Program], dir: &Path) -> Result<Vec<Outcome>> {
    let mut main = String::new();
    let mut arms = String::new();
    for program in programs {
        let seed = program.seed;
        fs::write(dir.join(format!("seed_{seed}.rs")), program.text(Language::Rust))?;
        writeln!(main, "mod seed_{seed};")?;
        writeln!(arms, "\"{seed}\" => seed_{seed}::main(1),")?;
    }
    let seed = "std::env::args().nth(1).unwrap().as_str()";
    writeln!(main, "fn main() {{ match {seed} {{\n{arms}_ => unreachable!() }} }}")?;
    let [source, executable]: [PathBuf; 2] = ["main.rs", "twins"].map(|name| dir.join(name));
    fs::write(&source, main)?;

    let mut rustc = Command::new("rustc");
    // As in Vx: arithmetic wraps, and nothing is dropped after a panic. From edition 2024 on, the
    // temporaries of a block's value are dropped before the end of their statement.
    rustc.args(["--edition=2021", "-Coverflow-checks=off", "-Cpanic=abort", "--cap-lints=allow"]);
    let built =
        rustc.arg(source).arg("-o").arg(&executable).output().context("cannot start rustc")?;
    let errors = String::from_utf8_lossy(&built.stderr);
    ensure!(built.status.success(), "the generator is at fault: rustc refuses a program\n{errors}");
    programs.iter().map(|it| Outcome::of(&executable, &[&it.seed.to_string()])).collect()
}
