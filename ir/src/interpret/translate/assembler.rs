//! Builds the code of one routine: its frame, its constants and its operations.

use rustc_hash::FxHashMap;

use super::drops::Moves;
use super::places::Place;
use super::{Routines, Static};
use crate::decls::{Callee, VariantId};
use crate::inline_mlir::{InlineMlir, Memref};
use crate::interpret::bytes::{Bytes, size_of_prim};
use crate::interpret::code::{
    ADDRESS, Address, Call, Code, Halt, Instruction, Label, MAX_STACK, Op, Slot,
};
use crate::interpret::memory::{Kind, Memory, Pointer};
use crate::interpret::mlir::Block;
use crate::prim::{BinaryOp, Constant, Prim, Scalar};
use crate::ty::Ty;
use crate::{EntityRef, PrimaryMap, Span};

pub struct Assembler<'r, 'a> {
    pub routines: &'r mut Routines<'a>,
    /// The function whose source is read, and what its type parameters stand for.
    pub instance: Callee,
    /// What the operations that come next stand for.
    pub span: Span,
    /// For each variable that is borrowed, the slot that keeps its address.
    pub addresses: FxHashMap<Slot, Slot>,
    pub moves: Moves,
    pub instructions: Vec<Instruction>,
    memory: &'r mut Memory,
    labels: PrimaryMap<Label, usize>,
    params: Vec<Slot>,
    constants: FxHashMap<(Scalar, Prim), Slot>,
    frame_size: u32,
}

impl<'r, 'a> Assembler<'r, 'a> {
    pub fn new(routines: &'r mut Routines<'a>, memory: &'r mut Memory, instance: Callee) -> Self {
        let span = routines.solver.decls.functions[instance.function].span;
        let (addresses, moves, instructions, labels, params, constants) = Default::default();
        let frame_size = 0;
        Assembler {
            routines,
            instance,
            span,
            addresses,
            moves,
            memory,
            instructions,
            labels,
            params,
            constants,
            frame_size,
        }
    }

    pub fn finish(mut self, result: Ty) -> Code {
        self.unreachable();
        self.complete_drops();
        let size = self.frame_size as usize;
        let frame = (size <= MAX_STACK).then(|| {
            let mut frame = Bytes::unset(size);
            for (&(value, ty), slot) in &self.constants {
                frame.set_scalar(slot.at(0), ty, value);
            }
            frame
        });
        let Assembler { instructions, labels, params, routines, .. } = self;
        Code { instructions, labels, frame, params, result_size: routines.size(result) }
    }

    /// A type from the source, as this instance has it.
    pub fn instantiate(&self, ty: Ty) -> Ty {
        self.routines.solver.instantiate(ty, &self.instance.args)
    }

    /// How a number, pointer or reference is held.
    pub fn held_as(&self, ty: Ty) -> Prim {
        ty.as_prim().unwrap_or(self.memory.word)
    }

    /// Where to make the value for `to`, if a pointer is made with all 64 bits. See `handles`.
    pub fn room_in_full(&mut self, to: Slot, ty: Ty) -> Slot {
        let is_handle = ty.pointee().is_some() && self.memory.word != ADDRESS;
        if is_handle { self.slot(Ty::prim(ADDRESS)) } else { to }
    }

    /// `value`, but with all 64 bits if it is a pointer.
    pub fn in_full(&mut self, value: Slot, ty: Ty) -> Slot {
        let full = self.room_in_full(value, ty);
        self.copy_pointer(full, value);
        full
    }

    /// Either of the two may be a handle.
    pub fn copy_pointer(&mut self, to: Slot, pointer: Slot) {
        if to != pointer {
            self.emit(Op::Offset { to, from: Address { pointer, offset: 0 } });
        }
    }

    fn pointer_constant(&mut self, pointer: Pointer) -> Slot {
        let held = self.memory.hold(pointer);
        self.scalar(held, self.memory.word)
    }

    pub fn emit(&mut self, op: Op) {
        self.instructions.push(Instruction { steps: op.steps(), op, span: self.span });
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX)
    }

    /// Makes `label` stand for the next operation.
    pub fn bind(&mut self, label: Label) {
        self.labels[label] = self.instructions.len();
    }

    /// Jumps unless `condition` is `expected`.
    pub fn jump_unless(&mut self, condition: Slot, expected: bool, target: Label) {
        let next = self.label();
        let (yes, no) = if expected { (next, target) } else { (target, next) };
        self.emit(Op::Branch { condition, yes, no });
        self.bind(next);
    }

    /// Jumps unless `tag` is the number of `variant`.
    pub fn jump_unless_variant(&mut self, tag: Slot, variant: VariantId, target: Label) {
        let (number, next) = (Prim::U32.wrap(variant.index() as u128), self.label());
        let cases = [(number, next)].into();
        self.emit(Op::Switch { value: tag, ty: Prim::U32, cases, otherwise: target });
        self.bind(next);
    }

    pub fn unreachable(&mut self) {
        self.emit(Op::Halt(Halt::Undefined("control came where it never can".into())));
    }

    pub fn return_value(&mut self, value: Slot) {
        self.emit(Op::Call(Call::Return(value)));
    }

    /// Room for a value. Even an empty one has a start of its own, since that tells variables apart.
    pub fn slot(&mut self, ty: Ty) -> Slot {
        let slot = Slot { start: self.frame_size, size: self.routines.size(ty) };
        let padded = slot.size.max(1).checked_next_multiple_of(4).unwrap_or(u32::MAX);
        self.frame_size = self.frame_size.saturating_add(padded);
        slot
    }

    /// Says that the next argument of a call goes to `variable`.
    pub fn add_param(&mut self, variable: Place) {
        let slot = self.read(variable);
        self.params.push(slot);
    }

    pub fn copy(&mut self, to: Slot, from: Slot) {
        if from.size > 0 && to != from {
            self.emit(Op::Copy { to: to.part(0, from.size), from });
        }
    }

    /// A slot that holds `value` from the start, and that nothing may write or borrow.
    pub fn scalar(&mut self, value: Scalar, ty: Prim) -> Slot {
        if let Some(&known) = self.constants.get(&(value, ty)) {
            return known;
        }
        let slot = self.slot(Ty::prim(ty));
        *self.constants.entry((value, ty)).or_insert(slot)
    }

    pub fn constant(&mut self, constant: &Constant, ty: Ty) -> Slot {
        match *constant {
            Constant::Void => Slot::default(),
            Constant::Scalar(value) if let Some(prim) = ty.as_prim() => self.scalar(value, prim),
            Constant::Scalar(address) => self.pointer_constant(Pointer(address.bits() as u64)),
            _ => self.address_of(Static::Constant(constant.clone(), ty)),
        }
    }

    pub(super) fn address_of(&mut self, item: Static) -> Slot {
        let known = self.routines.statics.get(&item).copied();
        let pointer = known.map_or_else(|| self.allocate(&item), Ok).unwrap_or_else(|halt| {
            self.emit(Op::Halt(halt));
            Pointer::NULL
        });
        if pointer != Pointer::NULL {
            self.routines.statics.insert(item, pointer);
        }
        self.pointer_constant(pointer)
    }

    fn allocate(&mut self, item: &Static) -> Result<Pointer, Halt> {
        match *item {
            Static::Constant(Constant::Text(text), _) => self.memory.text(text.as_bytes()),
            Static::Constant(Constant::Table(ref elements), ty) => {
                let element = ty.pointee().and_then(Ty::element).expect("a table is an array");
                let size = size_of_prim(self.held_as(element));
                let bytes =
                    elements.iter().flat_map(|it| it.bits().to_le_bytes().into_iter().take(size));
                self.memory.constant(&bytes.collect::<Vec<_>>())
            }
            Static::Constant(..) => unreachable!("other constants have no address"),
            Static::Global(ty) => {
                self.memory.zeros(Kind::Global, self.routines.layout(ty).size, None)
            }
            Static::Function(routine) => self.memory.allocate(Kind::Function(routine), 0, None),
        }
    }

    /// Starts a struct, tuple, array or variant in `to`. Its fields are still to be written.
    pub fn begin_compound(&mut self, to: Slot, ty: Ty, variant: VariantId) {
        if let Some(tag) = self.routines.layout(ty).tag {
            // Or the payload of a variant that was here before could still be read.
            self.emit(Op::Clear(to));
            if let Some(pattern) = tag.pattern(variant) {
                let pattern = self.scalar(pattern, tag.patterns.ty);
                let offset = tag.patterns.offset.try_into().unwrap_or(u32::MAX);
                self.copy(to.part(offset, pattern.size), pattern);
            }
        }
    }

    /// Where a field or element is, in a value of type `ty`.
    pub fn part(&self, whole: Slot, ty: Ty, variant: VariantId, index: u32) -> Slot {
        let (offset, ty) = self.routines.part(ty, variant, index);
        whole.part(offset, self.routines.size(ty))
    }

    pub fn compare(&mut self, op: BinaryOp, ty: Prim, a: Slot, b: Slot) -> Slot {
        let to = self.slot(Ty::BOOL);
        self.emit(Op::Binary { to, op, ty, a, b });
        to
    }

    pub fn cast(&mut self, to: Slot, ty: Ty, a: Slot, from: Ty) {
        if from.as_prim().is_some() && ty.as_prim().is_none() && self.memory.word != ADDRESS {
            let [word, full] = [self.memory.word, ADDRESS].map(Ty::prim);
            let [short, long] = [self.slot(word), self.slot(full)];
            self.cast(short, word, a, from);
            self.cast(long, full, short, word);
            return self.copy_pointer(to, long);
        }
        match (self.held_as(from), self.held_as(ty)) {
            (from, ty) if from == ty => self.copy(to, a),
            (from, ty) => self.emit(Op::Cast { to, from, ty, a }),
        }
    }

    pub fn mlir(&mut self, to: Slot, result: Ty, block: &InlineMlir, inputs: Vec<(Slot, Ty)>) {
        let block = block.instantiate(self.instance, self.routines.solver.decls);
        let is_number = result.as_prim().is_some() || to.size == 0;
        let (mut slots, mut memrefs) = (Vec::new(), Vec::new());
        for (input, (slot, ty)) in block.inputs.iter().zip(inputs) {
            let memref = Memref::of(input, ty, self.routines.solver.decls);
            slots.extend(memref.as_ref().map_or(vec![slot], |it| self.memref_parts(slot, ty, it)));
            memrefs.push(memref);
        }
        let parsed = match is_number {
            true => Block::parse(&block, &memrefs, self.routines.subject.has_fma),
            false => Err("a pointer".into()),
        };
        self.emit(match parsed {
            Ok(block) => Op::Mlir { to, block: Box::new(block), inputs: slots.into() },
            Err(what) => Op::Halt(Halt::Unsupported(format!("{what} in an `mlir!` block").into())),
        });
    }
}
