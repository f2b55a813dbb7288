//! Runs firmware on QEMU's model of Arm's MPS2 board with the AN500 image.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

const QEMU: &str = "qemu-system-arm";

/// Where output goes.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// One run of one image.
pub struct Emulation<'a> {
    pub elf: &'a [u8],
    /// What the firmware gets if it asks for its command line.
    pub argument: usize,
    /// The most CPU time that QEMU may take, and the most time on the clock.
    pub limits: Option<(Duration, Duration)>,
    /// Gets standard output, and what the first UART sends.
    pub output: Sink<'a>,
    /// Gets standard error. With none, that goes to `output` too, in the order in which it came.
    pub errors: Option<Sink<'a>>,
}

pub enum Emulated {
    Ended(ExitStatus),
    TimedOut,
    /// A sink failed, so the run was stopped.
    CannotWrite(io::Error),
}

impl Emulation<'_> {
    /// However this process ends, QEMU does not outlive it, and leaves no file behind.
    pub fn run(self) -> Result<Emulated, String> {
        self.supervise().map_err(|why| match why.kind() {
            ErrorKind::NotFound => format!(
                "running firmware needs `{QEMU}`; on Debian, install the package `{QEMU}`, or write an image with `-o`"
            ),
            _ => format!("cannot run `{QEMU}`: {why}"),
        })
    }

    fn supervise(self) -> io::Result<Emulated> {
        let mut image = tempfile::tempfile().map_err(io::Error::other)?;
        image.write_all(self.elf)?;
        // QEMU gets pipes, since it would leave a terminal or a file that it shared changed.
        let (reader, output) = io::pipe()?;
        let mut relays = vec![(reader, self.output)];
        let mut errors = output.try_clone()?;
        if let Some(sink) = self.errors {
            let reader;
            (reader, errors) = io::pipe()?;
            relays.push((reader, sink));
        }

        let mut command = Command::new(QEMU);
        command.args(["-M", "mps2-an500", "-display", "none", "-monitor", "none"]);
        command.args(["-nic", "user,restrict=on", "-serial", "file:/dev/stdout"]);
        command.args(["-kernel", "/dev/stdin", "-semihosting-config"]);
        command.arg(format!("enable=on,target=native,arg={}", self.argument));
        command.stdin(image).stdout(output).stderr(errors);
        confine(&mut command, self.limits.map(|it| it.0));
        let mut child = command.spawn()?;
        // It holds the pipes open.
        drop(command);

        std::thread::scope(|scope| {
            let (failed, failure) = mpsc::channel();
            for (reader, sink) in relays {
                let failed = failed.clone();
                scope.spawn(move || relay(reader, sink).map_err(|why| failed.send(why)));
            }
            drop(failed);
            let cut_short = match failure.recv_timeout(self.limits.map_or(Duration::MAX, |it| it.1))
            {
                Err(mpsc::RecvTimeoutError::Disconnected) => return child.wait().map(ending),
                Err(mpsc::RecvTimeoutError::Timeout) => Emulated::TimedOut,
                Ok(why) => Emulated::CannotWrite(why),
            };
            child.kill().and_then(|()| child.wait()).map(|_| cut_short)
        })
    }
}

fn ending(status: ExitStatus) -> Emulated {
    use std::os::unix::process::ExitStatusExt;
    if status.signal() == Some(libc::SIGPROF) {
        Emulated::TimedOut
    } else {
        Emulated::Ended(status)
    }
}

/// Firmware seldom ends, so what it writes is passed on at once.
fn relay(mut reader: io::PipeReader, sink: Sink) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => sink.write_all(&buffer[..count]).and_then(|()| sink.flush())?,
            Err(why) if why.kind() == ErrorKind::Interrupted => {}
            Err(why) => return Err(why),
        }
    }
}

/// Has the kernel kill the child when the thread that starts it ends, or after so much CPU time.
#[allow(unsafe_code, reason = "the standard library has no way to ask for either")]
fn confine(command: &mut Command, cpu_time: Option<Duration>) {
    let timeval = |it: Duration| libc::timeval {
        tv_sec: it.as_secs() as _,
        tv_usec: it.subsec_micros().into(),
    };
    let timer = libc::itimerval {
        it_interval: timeval(Duration::ZERO),
        it_value: timeval(cpu_time.unwrap_or_default()),
    };
    let parent = std::process::id();
    // SAFETY: between `fork` and `exec` this makes only system calls, with pointers to its own values.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut());
            // QEMU aborts if the processor locks up.
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            // The parent may have ended before the first of those.
            if libc::getppid() as u32 == parent {
                Ok(())
            } else {
                Err(ErrorKind::Interrupted.into())
            }
        });
    }
}
