//! Runs the first passes on a program written for a test.

use std::fs;

use vx_ir::Sources;
use vx_ir::surface::Program;

use super::{imports, macros, parse};
use crate::pass::{Config, Cx, Run};

/// Parses, loads and expands the files, of which the first is the entry. Returns the program, and
/// each error as its code and the text that it points at.
pub fn load(files: &[(&str, &[u8])]) -> (Program, Vec<String>, Sources) {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("it is in the folder")).expect("it is writable");
        fs::write(path, bytes).expect("it is writable");
    }
    let mut sources = Sources::default();
    let (name, text) = files[0];
    let entry =
        sources.add(folder.path().join(name).display().to_string(), &String::from_utf8_lossy(text));
    let config = Config::default();
    let mut cx = Cx::new(config, sources, entry);

    let mut program = Program::default();
    for pass in [parse::PASS, imports::PASS, macros::PASS] {
        match pass.run {
            _ if !cx.diagnostics.is_empty() => break,
            Run::Parse(run) => program = run(&mut cx),
            Run::SurfaceProgram(run) => run(&mut program, &mut cx),
            _ => unreachable!("these passes see the whole program"),
        }
    }
    let errors = cx.diagnostics.iter().chain(program.functions().flat_map(|it| &it.errors));
    let errors =
        errors.map(|it| format!("{} {}", it.code.text(), cx.sources.text(it.span))).collect();
    (program, errors, cx.sources)
}
