//! Saves what it takes to see a fault of the compiler's again.

use std::io::Write;
use std::path::{Path, PathBuf};

use vx_ir::print::Filter;

use crate::{Request, compile, dump};

/// Compiles again as far as the input of `step`, and writes that to a new temporary file as a dump.
pub fn save_reproducer(program: &Path, request: &Request, step: usize) -> std::io::Result<PathBuf> {
    if step < request.start {
        // The step was replayed to read the dump, so the dump itself shows the fault.
        return Ok(program.to_owned());
    }
    let filter = Filter { library: true, function: None };
    let request =
        Request { steps: step, watched: vec![step], filter, verify_each: false, ..request.clone() };
    let mut input = None;
    compile(program, &request, &mut |_, snapshot| input = Some(snapshot));
    let input = input
        .ok_or_else(|| std::io::Error::other("the passes before it no longer get that far"))?;

    let prefix = format!("vxc-{}-", request.pipeline.steps[step].pass.name);
    let suffix = format!(".{}", dump::extension(input.stage()));
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(&suffix).tempfile()?;
    let header = if step == 0 { String::new() } else { dump::header(&request, step) };
    file.write_all((header + &input.print(&request.filter)).as_bytes())?;
    Ok(file.keep()?.1)
}
