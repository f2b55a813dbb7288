//! Runs the operations of one function, up to its next call or return.

use smallvec::SmallVec;

use super::code::{ADDRESS, Address, Call, Code, Halt, Op, Slot};
use super::memory::{Memory, Pointer};
use super::mlir::Store;
use crate::prim::{self, BinaryOp, Prim, Scalar, Trap};

/// Memory, as the function whose frame starts at `base` sees it.
pub struct Frame<'a> {
    pub memory: &'a mut Memory,
    pub base: usize,
}

impl Frame<'_> {
    /// Starts at the instruction `next`, and leaves that just past the one where it stopped.
    pub fn run<'c>(
        &mut self,
        code: &'c Code,
        next: &mut usize,
        steps_left: &mut u64,
    ) -> Result<&'c Call, Halt> {
        let base = self.base;
        loop {
            let instruction = &code.instructions[*next];
            *next += 1;
            *steps_left =
                steps_left.checked_sub(instruction.steps.into()).ok_or(Halt::OutOfSteps)?;
            match instruction.op {
                Op::Copy { to, from } => {
                    self.memory.stack.copy_within(to.at(base), from.at(base), to.size as usize);
                }
                Op::Clear(slot) => self.memory.stack.clear(slot.range(base)),
                Op::Repeat { to, element } => {
                    let size = element.size as usize;
                    for at in to.range(base).step_by(size.max(1)) {
                        self.memory.stack.copy_within(at, element.at(base), size);
                    }
                }
                Op::Unary { to, op, ty, a } => self.set(to, ty, op.apply(ty, self.get(a, ty)?)),
                // The Rust compiler makes a copy for each of these types, without the tests of type.
                Op::Binary { to, op, ty, a, b } => match ty {
                    Prim::I32 => self.binary(to, op, Prim::I32, a, b)?,
                    Prim::I64 => self.binary(to, op, Prim::I64, a, b)?,
                    Prim::U64 => self.binary(to, op, Prim::U64, a, b)?,
                    Prim::F32 => self.binary(to, op, Prim::F32, a, b)?,
                    Prim::F64 => self.binary(to, op, Prim::F64, a, b)?,
                    _ => self.binary(to, op, ty, a, b)?,
                },
                // Each check of an index has some of these.
                Op::Cast { to, from, ty, a } => match (from, ty) {
                    (Prim::I32, Prim::I64) => self.cast(to, Prim::I32, Prim::I64, a)?,
                    (Prim::I32, Prim::U64) => self.cast(to, Prim::I32, Prim::U64, a)?,
                    (Prim::I64, Prim::U64) => self.cast(to, Prim::I64, Prim::U64, a)?,
                    (Prim::I32, Prim::U32) => self.cast(to, Prim::I32, Prim::U32, a)?,
                    _ => self.cast(to, from, ty, a)?,
                },
                Op::Variant { to, pattern, ref tag } => match self.get(pattern, tag.patterns.ty) {
                    Ok(it) => {
                        self.set(to, Prim::U32, Prim::U32.wrap(tag.variant(it).as_u32().into()))
                    }
                    Err(_) => self.memory.stack.clear(to.range(base)),
                },
                Op::Mlir { to, ref block, ref inputs } => {
                    let inputs = inputs.iter().map(|&input| self.bits(input));
                    let inputs = inputs.collect::<Result<SmallVec<_>, _>>()?;
                    let result = block.run(inputs, Store::new(self.memory, steps_left))?;
                    self.set_bits(to, result);
                }

                Op::Borrow { pointer, variable, declared_at } => {
                    if self.pointer(pointer).is_err() {
                        let size = variable.size as usize;
                        let borrowed = self.memory.borrow(variable.at(base), size, declared_at)?;
                        self.set_pointer(pointer, borrowed);
                    }
                }
                Op::Outlast(reference) => {
                    let lasting = self.memory.outlast(self.pointer(reference)?, base)?;
                    self.set_pointer(reference, lasting);
                }
                Op::Offset { to, from } => self.set_pointer(to, self.address(from)?),
                Op::Index { to, first, index, ty, stride, length } => {
                    let distance = self.index(index, ty, length)?.saturating_mul(stride.into());
                    self.set_pointer(to, self.address(first)?.moved(distance));
                }
                Op::Within { index, ty, extent } => {
                    self.index(index, ty, Some(self.get(extent, Prim::I64)?.bits() as u64))?;
                }
                Op::Load { to, from, must_be_set } => {
                    let (pointer, size) = (self.address(from)?, to.size as usize);
                    self.memory.load(to.at(base), pointer, size)?;
                    if must_be_set && self.memory.stack.get(to.at(base), size).is_none() {
                        // This fails, and says which allocation the bytes came from.
                        self.memory.read(pointer, size)?;
                    }
                }
                Op::Store { to, from } => {
                    self.memory.store(self.address(to)?, from.at(base), from.size as usize)?;
                }

                Op::Jump(label) => *next = code.labels[label],
                Op::Branch { condition, yes, no } => {
                    let holds = self.get(condition, Prim::Bool)? != Scalar::ZERO;
                    *next = code.labels[if holds { yes } else { no }];
                }
                Op::Switch { value, ty, ref cases, otherwise } => {
                    let value = self.get(value, ty)?;
                    let case = cases.iter().find(|case| case.0 == value);
                    *next = code.labels[case.map_or(otherwise, |case| case.1)];
                }
                Op::Halt(halt) => return Err(halt),
                Op::Call(ref call) => return Ok(call),
            }
        }
    }

    #[inline(always)]
    fn cast(&mut self, to: Slot, from: Prim, ty: Prim, a: Slot) -> Result<(), Halt> {
        self.set(to, ty, prim::cast(self.get(a, from)?, from, ty)?);
        Ok(())
    }

    #[inline(always)]
    fn binary(&mut self, to: Slot, op: BinaryOp, ty: Prim, a: Slot, b: Slot) -> Result<(), Halt> {
        let result = op.apply(ty, self.get(a, ty)?, self.get(b, ty)?)?;
        match op.is_comparison() {
            true => self.set(to, Prim::Bool, result),
            false => self.set(to, ty, result),
        }
        Ok(())
    }

    #[inline]
    fn index(&self, index: Slot, ty: Prim, length: Option<u64>) -> Result<i64, Halt> {
        let index = self.get(index, ty)?;
        let index = if ty.is_signed() { index.signed(ty) as u128 } else { index.bits() };
        match length {
            Some(length) if index >= length.into() => Err(Trap::IndexRange.into()),
            _ => Ok(index as i64),
        }
    }

    #[inline(always)]
    fn get(&self, slot: Slot, ty: Prim) -> Result<Scalar, Halt> {
        self.memory.stack.scalar(slot.at(self.base), ty).ok_or(Halt::Unset)
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, ty: Prim, value: Scalar) {
        self.memory.stack.set_scalar(slot.at(self.base), ty, value);
    }

    /// A number or pointer of any size.
    pub fn bits(&self, slot: Slot) -> Result<u128, Halt> {
        let bytes = self.memory.stack.get(slot.at(self.base), slot.size as usize);
        Ok(bytes.ok_or(Halt::Unset)?.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)))
    }

    pub fn set_bits(&mut self, slot: Slot, bits: u128) {
        self.memory.stack.set(slot.at(self.base), &bits.to_le_bytes()[..slot.size as usize]);
    }

    #[inline(always)]
    pub fn pointer(&self, slot: Slot) -> Result<Pointer, Halt> {
        match slot.size {
            8 => Ok(Pointer(self.get(slot, ADDRESS)?.bits() as u64)),
            _ => Ok(self.memory.held(self.get(slot, self.memory.word)?)),
        }
    }

    #[inline(always)]
    pub fn set_pointer(&mut self, slot: Slot, pointer: Pointer) {
        if slot.size == 8 {
            return self.set(slot, ADDRESS, ADDRESS.wrap(pointer.0.into()));
        }
        let handle = self.memory.hold(pointer);
        self.set(slot, self.memory.word, handle);
    }

    #[inline(always)]
    fn address(&self, address: Address) -> Result<Pointer, Halt> {
        Ok(self.pointer(address.pointer)?.moved(address.offset.into()))
    }
}
