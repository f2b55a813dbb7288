//! Builds Cfg by hand, for the shapes that no Vx program is sure to give.

use vx_ir::cfg::{Block, Body, LocalId, Operand, Place, Rvalue, Statement, Terminator};
use vx_ir::source::FileId;
use vx_ir::ty::Ty;
use vx_ir::{EntityRef, Origin, PrimaryMap, Span};

pub fn origin() -> Origin {
    Span { file: FileId::new(0), start: 0, end: 0 }.into()
}

pub fn place(local: usize) -> Place {
    LocalId::new(local).into()
}

pub fn read(local: usize) -> Operand {
    Operand::Copy(place(local))
}

/// A function with one parameter and `locals` in all, whose types mean nothing.
pub fn function(locals: usize, blocks: Vec<(Vec<(Place, Rvalue)>, Terminator)>) -> Body {
    let statement =
        |(target, value)| Statement { target: Some(target), value, ty: Ty::I32, origin: origin() };
    let blocks = blocks.into_iter().map(|(statements, terminator)| {
        Block::new(statements.into_iter().map(statement).collect(), terminator, origin())
    });
    let mut body = Body { param_count: 1, locals: PrimaryMap::new(), blocks: blocks.collect() };
    for _ in 0..locals {
        body.add_temporary(Ty::I32, origin());
    }
    body
}

#[track_caller]
pub fn assert_becomes(pass: fn(&mut Body), mut before: Body, after: Body) {
    pass(&mut before);
    assert_eq!(format!("{before:?}"), format!("{after:?}"));
}
