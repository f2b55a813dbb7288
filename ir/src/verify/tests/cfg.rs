use std::sync::Arc;

use super::{assert_refused, body, declare, decls, empty_program, local, span};
use crate::cfg::*;
use crate::decls::{FnId, VariantId};
use crate::prim::Prim;
use crate::print::{self, Filter};
use crate::ty::Ty;
use crate::{EntityRef, Fact, PrimaryMap, verify};

fn read(local: usize) -> Operand {
    Operand::Copy(LocalId::new(local).into())
}

/// The function that `a_dump_declares_a_local_where_it_is_first_assigned` shows.
fn diamond() -> Program {
    let locals = [local(Some("flag"), Ty::BOOL), local(None, Ty::I32)].into_iter().collect();
    let mut body = Body { param_count: 1, locals, blocks: PrimaryMap::new() };
    let [entry, yes, no, end] = [0; 4].map(|_| body.add_block(span().into()));
    body.blocks[entry].terminator = Terminator::If(read(0), yes, no);
    for (block, bits) in [(yes, 1), (no, 2)] {
        let value = Rvalue::Use(Operand::scalar(Prim::I32.wrap(bits), Prim::I32));
        let target = Some(LocalId::new(1).into());
        body.blocks[block].statements.push(Statement {
            target,
            value,
            ty: Ty::I32,
            origin: span().into(),
        });
        body.blocks[block].terminator = Terminator::Goto(end);
    }
    body.blocks[end].terminator = Terminator::Return(read(1));

    let mut program = empty_program();
    let function = declare(&mut program, "pick", &[], &[Ty::BOOL], Ty::I32);
    program.bodies[function] = Some(Arc::new(body));
    program
}

/// Verifies the diamond after a change to one of its blocks.
fn check(block: usize, change: impl FnOnce(&mut Block)) -> Result<(), verify::Violation> {
    let mut program = diamond();
    change(&mut body(&mut program, FnId::new(0)).blocks[BlockId::new(block)]);
    assert_ne!(print::cfg(&program, &Filter::default()), "");
    verify::cfg(&program, &[])
}

#[test]
fn a_dump_declares_a_local_where_it_is_first_assigned() {
    assert_eq!(
        print::cfg(&diamond(), &Filter::default()),
        "fn pick(flag: bool) -> i32 {
bb0:
  if flag goto bb1 else bb2
bb1:
  let _0: i32 = 1i32
  goto bb3
bb2:
  _0 = 2i32
  goto bb3
bb3:
  return _0
}
"
    );
}

#[test]
fn a_local_is_written_on_every_path_before_it_is_read() {
    let unwritten = "may be read before it is written";
    assert_eq!(check(2, |_| {}), Ok(()));
    assert_refused(check(2, |block| block.statements.clear()), unwritten);
    assert_refused(check(1, |block| block.statements[0].value = Rvalue::Use(read(1))), unwritten);
    let never_gets_there = |block: &mut Block| {
        block.statements.clear();
        block.terminator = Terminator::Goto(BlockId::new(2));
    };
    assert_eq!(check(2, never_gets_there), Ok(()));
}

#[test]
fn a_jump_goes_to_a_block_other_than_the_entry() {
    let jump = |to| check(1, |block| block.terminator = Terminator::Goto(BlockId::new(to)));
    assert_refused(jump(0), "a jump goes to the entry block");
    assert_refused(jump(4), "a jump goes to no block");
}

#[test]
fn types_match_exactly() {
    let returning = |operand| check(3, |block| block.terminator = Terminator::Return(operand));
    assert_refused(returning(read(0)), "the result has type `bool`, but should have `i32`");
    assert_refused(returning(read(7)), "a local does not exist");
    let field = Place::from(LocalId::new(1)).then(Step::Field(VariantId::ONLY, 0));
    assert_refused(returning(Operand::Copy(field)), "`i32` has no field 0");
    assert_refused(
        returning(Operand::scalar(Prim::I64.wrap(1 << 40), Prim::I32)),
        "is not a `i32`",
    );
    assert_refused(
        check(1, |block| block.statements[0].ty = Ty::BOOL),
        "the statement has type `bool`",
    );
}

#[test]
fn a_type_variable_is_bound_until_there_are_none() {
    let (mut program, function) = (diamond(), FnId::new(0));
    body(&mut program, function).add_temporary(Ty::param(0, "T".into()), span().into());
    assert_refused(verify::cfg(&program, &[]), "in `pick`: the type variable `T` is not bound");
    decls(&mut program).functions[function].generics.push("T".into());
    assert_eq!(verify::cfg(&program, &[]), Ok(()));
    assert_refused(verify::cfg(&program, &[Fact::Monomorphic]), "no type variables");
}
