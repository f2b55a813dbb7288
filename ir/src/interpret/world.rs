//! All that a program can learn from outside itself, or change there.
//!
//! Each such C function comes down to one [`Effect`]. Native code can be linked to make the same
//! requests, so what one run did can be recorded and played back to any other.

use std::fmt;

pub const STDOUT: i32 = 1;
pub const STDERR: i32 = 2;

const STDIN: i32 = 0;
const EOF: i64 = -1;
const CLOCK_REALTIME: i32 = 0;

/// A system call, with the arguments that POSIX gives it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Effect {
    Read { descriptor: i32, count: u64 },
    Write { descriptor: i32, bytes: Vec<u8> },
    Open { path: Vec<u8>, flags: i32, mode: u32 },
    Close { descriptor: i32 },
    Seek { descriptor: i32, offset: i64, whence: i32 },
    Clock { id: i32 },
}

#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Reply {
    /// Negative on failure.
    pub result: i64,
    pub errno: i32,
    /// What was read. For the clock, the seconds and the nanoseconds as a C `timespec`.
    pub bytes: Vec<u8>,
}

pub trait World {
    /// `None` ends the run.
    fn perform(&mut self, effect: &Effect) -> Option<Reply>;
}

/// The C functions that reach the world.
#[derive(
    Clone, Copy, PartialEq, Eq, Debug, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum WorldFunction {
    Read,
    Write,
    Open,
    Close,
    Lseek,
    Getchar,
    Putchar,
    Puts,
    ClockGettime,
    Time,
}

/// A running program, interpreted or native, as a C function sees it.
pub trait Process {
    type Error;

    fn load(&mut self, address: u64, count: u64) -> Result<Vec<u8>, Self::Error>;

    /// The bytes before the NUL.
    fn load_text(&mut self, address: u64) -> Result<Vec<u8>, Self::Error>;

    fn store(&mut self, address: u64, bytes: &[u8]) -> Result<(), Self::Error>;

    /// Asks the world, and sets `errno` if the effect fails.
    fn perform(&mut self, effect: Effect) -> Result<Reply, Self::Error>;
}

impl WorldFunction {
    /// How many arguments a call must have.
    pub fn arity(self) -> usize {
        use WorldFunction::*;
        match self {
            Getchar => 0,
            Close | Putchar | Puts | Time => 1,
            Open | ClockGettime => 2,
            Read | Write | Lseek => 3,
        }
    }

    /// Bits of an argument that are beyond its C type may hold anything, and so may the arguments
    /// that the function does not have.
    pub fn call<P: Process>(self, [a, b, c]: [u64; 3], process: &mut P) -> Result<i64, P::Error> {
        use WorldFunction::*;
        let descriptor = a as i32;
        let effect = match self {
            Read => Effect::Read { descriptor, count: c },
            Write => Effect::Write { descriptor, bytes: process.load(b, c)? },
            Open => {
                let mode = if creates_file(b as i32) { c as u32 } else { 0 };
                Effect::Open { path: process.load_text(a)?, flags: b as i32, mode }
            }
            Close => Effect::Close { descriptor },
            Lseek => Effect::Seek { descriptor, offset: b as i64, whence: c as i32 },
            Getchar => Effect::Read { descriptor: STDIN, count: 1 },
            Putchar => Effect::Write { descriptor: STDOUT, bytes: vec![a as u8] },
            Puts => Effect::Write {
                descriptor: STDOUT,
                bytes: [&process.load_text(a)?[..], b"\n"].concat(),
            },
            ClockGettime => Effect::Clock { id: a as i32 },
            Time => Effect::Clock { id: CLOCK_REALTIME },
        };
        let Reply { result, bytes, .. } = process.perform(effect)?;
        match (self, bytes.first_chunk()) {
            _ if result < 0 => Ok(-1),
            (Read | ClockGettime, _) => process.store(b, &bytes).map(|()| result),
            (Getchar, _) => Ok(bytes.first().map_or(EOF, |&byte| byte.into())),
            (Putchar, _) => Ok((a as u8).into()),
            (Time, Some(&seconds)) if a == 0 => Ok(i64::from_le_bytes(seconds)),
            (Time, Some(&seconds)) => {
                process.store(a, &seconds).map(|()| i64::from_le_bytes(seconds))
            }
            _ => Ok(result),
        }
    }
}

/// Only then does `open` have a third argument. These are Linux's `O_CREAT` and `__O_TMPFILE`.
fn creates_file(flags: i32) -> bool {
    flags & (0o100 | 0o2000_0000) != 0
}

/// Writes all of `bytes`, as the runtime does: what cannot be written is dropped.
pub fn write_all(world: &mut dyn World, descriptor: i32, mut bytes: &[u8]) -> Option<()> {
    while !bytes.is_empty() {
        match world.perform(&Effect::Write { descriptor, bytes: bytes.to_vec() })?.result {
            ..=0 => break,
            written => bytes = &bytes[written as usize..],
        }
    }
    Some(())
}

impl From<i64> for Reply {
    fn from(result: i64) -> Reply {
        Reply { result, ..Reply::default() }
    }
}

/// The call as C would write it, on one line.
impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Effect::Read { descriptor, count } => write!(f, "read({descriptor}, _, {count})"),
            Effect::Write { descriptor, bytes } => {
                write!(f, "write({descriptor}, \"{}\")", bytes.escape_ascii())
            }
            Effect::Open { path, flags, mode } => {
                write!(f, "open(\"{}\", {flags:#o}, {mode:#o})", path.escape_ascii())
            }
            Effect::Close { descriptor } => write!(f, "close({descriptor})"),
            Effect::Seek { descriptor, offset, whence } => {
                write!(f, "lseek({descriptor}, {offset}, {whence})")
            }
            Effect::Clock { id } => write!(f, "clock_gettime({id}, _)"),
        }
    }
}
