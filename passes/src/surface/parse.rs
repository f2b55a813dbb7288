//! Reads the text of the entry file into a syntax tree.
//!
//! The lexer cuts the text into tokens and pairs up their brackets. The parser then descends over
//! the tokens, choosing each rule by the token that comes first. Both are built from nom's
//! combinators, and live in `ir/src/syntax`.
//!
//! The tree keeps what was written, but for comments and parentheses. Its dump shows how the
//! operators were grouped: `-n as i64` prints as `-(n as i64)`.
//!
//! Infix operators are parsed as in Pratt, "Top Down Operator Precedence" (POPL 1973).

use std::path::Path;

use vx_ir::decls::Package;
use vx_ir::surface::Program;
use vx_ir::syntax::parse_module;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "parse",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("parse.rs"),
    run: Run::Parse(run),
};

fn run(cx: &mut Cx) -> Program {
    let file = &cx.sources[cx.entry];
    let stem = Path::new(&file.path).file_stem().unwrap_or_default().to_string_lossy();
    let (module, errors) =
        parse_module(Symbol::from(stem.as_ref()), Package::Program, cx.entry, &file.text);
    cx.diagnostics.extend(errors);
    Program { modules: vec![module], ..Program::default() }
}
