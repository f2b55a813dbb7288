//! Links objects with the system's linker.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use regex_lite::Regex;

/// Writes an executable, linked with the C library.
pub fn link_executable(objects: &[Vec<u8>], path: &Path) -> Result<(), String> {
    link("cc", &["-Wl,--as-needed", "-lm"], objects, path)
}

/// Writes one object that holds all of `objects`.
pub fn link_object(objects: &[Vec<u8>], path: &Path) -> Result<(), String> {
    match objects {
        [only] => write(path, only),
        _ => link("ld", &["-r"], objects, path),
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    std::fs::write(path, bytes).map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, error: std::io::Error) -> String {
    format!("cannot write `{}`: {error}", path.display())
}

/// The linker runs inside a temporary folder, so that it never sees a name that varies.
fn link(linker: &str, options: &[&str], objects: &[Vec<u8>], path: &Path) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| cannot_write(&std::env::temp_dir(), error))?;
    let mut command = Command::new(linker);
    for (index, object) in objects.iter().enumerate() {
        let name = format!("unit{index}.o");
        write(&folder.path().join(&name), object)?;
        command.arg(name);
    }
    let output = std::path::absolute(path).map_err(|error| cannot_write(path, error))?;
    command.args(options).arg("-o").arg(output);
    command.current_dir(&folder).env("LC_ALL", "C").stdin(Stdio::null());

    let outcome = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("linking needs `{linker}`; on Debian, install `gcc`"),
        _ => format!("cannot run `{linker}`: {error}"),
    })?;
    if outcome.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&outcome.stderr);
    let undefined = Regex::new(r"undefined (?:reference to [`']|symbol: )([^'\n]+)");
    let undefined = undefined.expect("the pattern is well formed");
    let names: Vec<_> = undefined.captures_iter(&log).map(|it| it.extract::<1>().1[0]).collect();
    Err(if names.is_empty() {
        format!("`{linker}` failed:\n{}", log.trim_end())
    } else {
        undefined_symbols(names)
    })
}

/// The message for functions that the program declares and nothing defines.
pub(crate) fn undefined_symbols(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    format!("neither the program nor the C library defines `{}`", names.join("`, `"))
}
