//! `vx-explore`: steps through the passes that compile a Vx program.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::Parser;
use vx_explore::Settings;
use vxc::BuildOptions;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Steps through the passes that compile a Vx program, from source to assembly.
#[derive(Parser)]
#[command(name = "vx-explore", version, args_override_self = true)]
#[command(after_help = "In the explorer, ? lists the keys and q quits.")]
struct Cli {
    /// The program's entry file
    file: PathBuf,

    /// Arguments for the program, when it is run
    #[arg(last = true)]
    args: Vec<OsString>,

    /// Write the passes as one web page, and open no terminal
    #[arg(long, value_name = "PATH", conflicts_with = "args")]
    html: Option<PathBuf>,

    #[command(flatten)]
    build: BuildOptions,
}

fn main() {
    let cli = Cli::parse_from(vxc::arguments());
    let settings =
        Settings { file: cli.file, build: cli.build, args: cli.args, shows_library: false };
    let result = match &cli.html {
        Some(path) => vx_explore::html::write(settings, path),
        None => vx_explore::terminal::explore(settings),
    };
    if let Err(message) = &result {
        // There is nowhere left to say that this failed.
        _ = writeln!(std::io::stderr(), "error: {message}");
    }
    // An ordinary exit would destroy LLVM's globals under a compilation that is still running.
    signal_hook::low_level::exit(result.is_err().into());
}
