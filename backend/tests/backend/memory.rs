//! Values in memory: their layout, and the copies that must not be left out.

use vx_ir::Code;
use vx_ir::cfg::{Operand, Place, Rvalue, Step, Terminator};
use vx_ir::decls::{AdtDecl, AdtKind, FieldDecl, Shape, VariantDecl, VariantId};
use vx_ir::layout::Layouts;
use vx_ir::prim::{BinaryOp, Constant, Prim};
use vx_ir::target::Target;
use vx_ir::ty::{Mutability, Ty, TyKind, Tys};

use crate::support::{Function, Program, copy, int, param};

fn array(element: Ty, length: u64) -> Ty {
    Ty::array(element, length)
}

fn pair() -> Ty {
    Ty::tuple([Ty::I32, Ty::I32])
}

fn field(of: impl Into<Place>, index: u32) -> Place {
    of.into().then(Step::Field(VariantId::ONLY, index))
}

fn construct<const N: usize>(fields: [Operand; N]) -> Rvalue {
    Rvalue::Construct(VariantId::ONLY, fields.into())
}

fn element(f: &mut Function, of: impl Into<Place>, index: i32) -> Place {
    of.into().then(Step::Index(f.bind(Ty::I32, Rvalue::Use(int(index)))))
}

fn add_enum(program: &mut Program, payloads: &[&[Ty]]) -> Ty {
    let (name, span, module) = ("E".into(), program.span, program.decls.entry_module());
    let variants = payloads.iter().map(|types| {
        let fields =
            types.iter().map(|&ty| FieldDecl { is_unsafe: false, name, span, ty }).collect();
        VariantDecl { name, span, shape: Shape::Positional, fields, discriminant: 0 }
    });
    let (kind, generics, bounds, variants) = (AdtKind::Enum, vec![], vec![], variants.collect());
    let decl = AdtDecl { name, module, span, kind, generics, bounds, variants };
    Ty::adt(program.decls.adts.push(decl), Tys::EMPTY)
}

#[test]
fn fields_lie_where_c_puts_them_and_follow_the_smallest_tag() {
    let mut program = Program::new("");
    let (byte, half) = (Ty::prim(Prim::U8), Ty::prim(Prim::U16));
    let record = Ty::tuple([byte, Ty::TEXT, half]);
    let choice = add_enum(&mut program, &[&[byte, Ty::I32], &[]]);
    let single = add_enum(&mut program, &[&[half]]);
    let wide = add_enum(&mut program, &[&[][..]; 257]);
    let describe = |target, ty| {
        let decls = vx_ir::decls::Decls { target, ..Clone::clone(&program.decls) };
        let layout = Layouts::new(&decls).of(ty);
        (
            layout.size,
            layout.align,
            layout.tag.map(|it| it.patterns.ty),
            layout.offsets(VariantId::ONLY).to_vec(),
        )
    };
    assert_eq!(describe(Target::Host, record), (24, 8, None, vec![0, 8, 16]));
    assert_eq!(describe(Target::CortexM7, record), (12, 4, None, vec![0, 4, 8]));
    assert_eq!(describe(Target::Host, choice), (8, 4, Some(Prim::U8), vec![1, 4]));
    assert_eq!(describe(Target::Host, single), (2, 2, None, vec![0]));
    assert_eq!(describe(Target::Host, wide), (2, 2, Some(Prim::U16), vec![]));
}

#[test]
fn a_type_that_is_too_large_is_an_error() {
    let mut program = Program::new("");
    let row = (0..3).fold(Ty::I32, |element, _| array(element, 1 << 30));
    program.main(|f| {
        let inner = f.bind(row, Rvalue::Repeat(int(0)));
        f.bind(Ty::tuple([row, row]), construct([copy(inner), copy(inner)]));
    });
    assert_eq!(program.objects(0).err().map(|error| error.code), Some(Code::PastLimit));
}

#[test]
fn a_value_is_read_whole_before_its_target_is_written() {
    let mut program = Program::new("");
    let both = Ty::tuple([pair(), pair()]);
    let swapped = program.define("swapped", &[pair().reference(Mutability::Mut)], pair(), |f| {
        let of = Place::from(param(0)).then(Step::Deref);
        let result = f.bind(pair(), construct([copy(field(of.clone(), 1)), int(0)]));
        f.assign(field(result, 1), Rvalue::Use(copy(field(of, 0))));
        copy(result)
    });
    program.main(|f| {
        let a = f.bind(pair(), construct([int(1), int(2)]));
        f.assign(a, construct([copy(field(a, 1)), copy(field(a, 0))]));
        f.check(copy(field(a, 1)), int(1));

        let b = f.bind(pair(), construct([int(3), int(4)]));
        let ab = f.bind(both, construct([copy(a), copy(b)]));
        f.assign(ab, construct([copy(field(ab, 1)), copy(field(ab, 0))]));
        f.check(copy(field(field(ab, 1), 0)), int(2));

        let to_b =
            f.bind(pair().reference(Mutability::Mut), Rvalue::Borrow(Mutability::Mut, b.into()));
        f.assign(b, Rvalue::Call(swapped.into(), vec![copy(to_b)]));
        f.check(copy(field(b, 1)), int(3));
    });
    assert_eq!(program.statuses(), [0, 0]);
}

#[test]
fn a_callee_cannot_change_an_argument_that_a_loop_passes_again() {
    let mut program = Program::new("");
    let spoil = program.define("spoil", &[pair()], Ty::I32, |f| {
        let before = f.bind(Ty::I32, Rvalue::Use(copy(field(param(0), 0))));
        f.assign(field(param(0), 0), Rvalue::Use(int(-1)));
        copy(before)
    });
    program.main(|f| {
        let argument = f.bind(pair(), construct([int(5), int(6)]));
        let rounds = f.bind(Ty::I32, Rvalue::Use(int(0)));
        let (again, done) = (f.new_block(), f.new_block());
        f.end(Terminator::goto(again), again);
        let seen = f.call(spoil, [copy(argument)]);
        f.check(copy(seen), int(5));
        f.assign(rounds, Rvalue::Binary(BinaryOp::Add, copy(rounds), int(1)));
        let more = f.bind(Ty::BOOL, Rvalue::Binary(BinaryOp::Lt, copy(rounds), int(2)));
        f.end(Terminator::If(copy(more), again, done), done);
    });
    assert_eq!(program.statuses(), [0, 0]);
}

#[test]
fn arrays_are_filled_from_values_tables_and_text() {
    let mut program = Program::new("");
    program.main(|f| {
        let one = f.bind(pair(), construct([int(7), int(8)]));
        let many = f.bind(array(pair(), 1000), Rvalue::Repeat(copy(one)));
        let last = element(f, many, 999);
        f.check(copy(field(last, 1)), int(8));

        let yes = Operand::scalar(true.into(), Prim::Bool);
        let flags = f.bind(array(Ty::BOOL, 9), Rvalue::Repeat(yes.clone()));
        let last = element(f, flags, 8);
        f.check(copy(last), yes);

        let ty = array(Ty::I32, 3).reference(Mutability::Shared);
        let elements = [4, -5, 6].map(|it| Prim::I32.wrap(it as u128));
        let table =
            f.bind(ty, Rvalue::Use(Operand::Constant(Constant::Table(elements.into()), ty)));
        let middle = element(f, Place::from(table).then(Step::Deref), 1);
        f.check(copy(middle), int(-5));

        let text = Operand::Constant(Constant::Text("ab".into()), Ty::TEXT);
        let text = f.bind(Ty::TEXT, Rvalue::Use(text));
        for (index, byte) in [(1, b'b'), (2, 0)] {
            let place = element(f, text, index);
            f.check(copy(place), Operand::scalar(Prim::I8.wrap(byte.into()), Prim::I8));
        }
    });
    assert_eq!(program.statuses(), [0, 0]);
}

#[test]
fn an_enum_keeps_its_variant_through_a_function_pointer() {
    let mut program = Program::new("");
    let plain = add_enum(&mut program, &[&[], &[], &[Ty::VOID]]);
    let outer = add_enum(&mut program, &[&[], &[plain, Ty::I32]]);
    let (second, third) = (VariantId::from_u32(1), VariantId::from_u32(2));
    let wrap = program.define("wrap", &[Ty::VOID, plain], outer, |f| {
        copy(f.bind(outer, Rvalue::Construct(second, vec![copy(param(1)), int(9)])))
    });
    let pointer = Ty::new(TyKind::FnPtr(program.decls.functions[wrap].signature));
    program.main(|f| {
        let inner = f.bind(plain, Rvalue::Construct(third, vec![Operand::VOID]));
        let wrap = f.bind(pointer, Rvalue::Function(wrap.into()));
        let value = f.bind(outer, Rvalue::Invoke(copy(wrap), vec![Operand::VOID, copy(inner)]));
        let payload = |index| Place::from(value).then(Step::Field(second, index));
        for (place, number) in [(value.into(), 1), (payload(0), 2)] {
            let tag = f.bind(Ty::prim(Prim::U32), Rvalue::Tag(place));
            f.check(copy(tag), Operand::scalar(Prim::U32.wrap(number), Prim::U32));
        }
        f.check(copy(payload(1)), int(9));
    });
    assert_eq!(program.statuses(), [0, 0]);
}
