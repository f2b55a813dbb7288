//! `--target=cortex-m7`: writing an image, and running one.

use std::io::{ErrorKind, stderr, stdout};

use same_file::Handle;
use vx_backend::firmware::{Emulated, Emulation};
use vxc::firmware::{Image, memory_options};
use vxc::{Built, Request};

use crate::cli::Cli;
use crate::{Stop, report, to_stdout, write_file};

/// What a shell makes of a process that aborts, and of one that writes to a closed pipe.
const ABORTED: u8 = 134;
const CLOSED_PIPE: u8 = 141;

/// Refuses an option that means nothing on the target.
pub fn check_options(request: &Request, cli: &Cli) -> Result<(), String> {
    let config = &request.config;
    if !config.target.is_firmware() {
        let mut given =
            memory_options(config.regions).into_iter().chain(cli.size.then(|| "--size".into()));
        let Some(option) = given.next() else { return Ok(()) };
        let name = option.split('=').next().unwrap_or_default();
        return Err(format!("`{name}` is for firmware; add `--target=cortex-m7`"));
    }
    let unfit = [
        (!cli.args.is_empty(), "firmware takes no arguments"),
        (config.mutation.is_wanted(), "`--mutate` works only on the host"),
        (
            cli.tests.memory_limit.is_some(),
            "`--memory-limit` is for the host; firmware has `--ram` and `--heap`",
        ),
    ];
    unfit.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(it.1.into()))
}

pub fn link(built: &Built, request: &Request, cli: &Cli) -> Result<Image, Stop> {
    vxc::firmware::link(&built.objects, request, &cli.libraries()).map_err(Stop::Error)
}

pub fn write(image: &Image, cli: &Cli) -> Result<(), Stop> {
    match &cli.output {
        Some(path) if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bin")) => {
            write_file(path, image.raw())?
        }
        Some(path) => write_file(path, &image.elf)?,
        None => {}
    }
    if cli.size { to_stdout(&image.report()) } else { Ok(()) }
}

/// The streams and the status are the program's, as on the host.
pub fn run(image: &Image) -> Result<u8, Stop> {
    let (mut output, mut errors) = (stdout(), stderr());
    // Only if they go to one place can anyone tell in which order the two were written.
    let are_one = matches!((Handle::stdout(), Handle::stderr()), (Ok(a), Ok(b)) if a == b);
    let emulation = image.emulation(&mut output).map_err(Stop::Error)?;
    let errors = if are_one { None } else { Some(&mut errors as _) };
    status(Emulation { errors, ..emulation }.run().map_err(Stop::Error)?)
}

pub fn status(end: Emulated) -> Result<u8, Stop> {
    match end {
        Emulated::Ended(status) if let Some(code) = status.code() => Ok(code as u8),
        Emulated::Ended(status) => {
            report::to_stderr(&format!("QEMU was ended by {status}\n"));
            Ok(ABORTED)
        }
        Emulated::CannotWrite(why) if why.kind() == ErrorKind::BrokenPipe => Ok(CLOSED_PIPE),
        Emulated::CannotWrite(why) => {
            let number = why.raw_os_error().unwrap_or_default();
            report::to_stderr(&format!("cannot write to standard output (os error {number})\n"));
            Ok(ABORTED)
        }
        Emulated::TimedOut => Err(Stop::Error("QEMU ran out of time".into())),
    }
}
