//! The native run of firmware, which is in QEMU. All that it can do to a world is write to it.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::sync::Mutex;
use std::time::Duration;

use signal_hook::consts::SIGABRT;
use vx_backend::NativeEnd;
use vx_backend::firmware::{Emulated, Emulation};
use vx_ir::interpret::world::{self, STDERR, STDOUT, World};

use crate::firmware::Image;

/// The clock allows this many times the CPU time, since other work may hold QEMU up.
const PATIENCE: u32 = 20;

/// Also gives the world back. With `seconds`, the run may take only so much CPU time.
pub(super) fn run<W: World + Send>(
    image: &Image,
    world: W,
    seconds: Option<u32>,
) -> Result<(NativeEnd, W), String> {
    let world = Mutex::new(world);
    let [mut output, mut errors] =
        [STDOUT, STDERR].map(|descriptor| Stream { descriptor, world: &world });
    let limits = seconds.map(|it| Duration::from_secs(it.into())).map(|it| (it, it * PATIENCE));
    let emulation =
        Emulation { limits, errors: Some(&mut errors), ..image.emulation(&mut output)? };
    let end = match emulation.run()? {
        Emulated::Ended(status) => match status.code() {
            Some(code) if code == 128 + SIGABRT => NativeEnd::Aborted,
            Some(code) => NativeEnd::Exited(code as u8),
            None => NativeEnd::Killed { signal: status.signal().unwrap_or_default() },
        },
        Emulated::TimedOut => NativeEnd::TimedOut,
        Emulated::CannotWrite(_) => NativeEnd::Refused,
    };
    Ok((end, world.into_inner().expect("writing does not panic")))
}

struct Stream<'a, W> {
    descriptor: i32,
    world: &'a Mutex<W>,
}

impl<W: World> Write for Stream<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut world = self.world.lock().expect("writing does not panic");
        match world::write_all(&mut *world, self.descriptor, bytes) {
            Some(0) => Ok(bytes.len()),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
