//! Tests of the lexer, the parser and the Surface printer.

mod errors;
mod grammar;
mod lexing;
mod round_trip;

use super::parse_module;
use crate::decls::Package;
use crate::print::{self, Filter};
use crate::surface::Program;
use crate::{Diagnostic, Sources};

fn parse_in(package: Package, text: &str) -> (Program, Vec<Diagnostic>, Sources) {
    let mut sources = Sources::default();
    let file = sources.add("test.vx".into(), text);
    let (module, errors) = parse_module("test".into(), package, file, &sources[file].text);
    (Program { modules: vec![module], ..Program::default() }, errors, sources)
}

/// Parses text that has no mistake.
fn parse(text: &str) -> Program {
    let (program, errors, sources) = parse_in(Package::Library, text);
    let errors: Vec<_> = errors.iter().map(|error| error.render(&sources, false)).collect();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
    program
}

fn print(program: &Program) -> String {
    let mut program = program.clone();
    // The reading form hides the library.
    program.modules[0].package = Package::Program;
    print::surface(&program, &Filter::default(), &Sources::default())
}
