//! Writes statements and branches into a function, for the passes that split its blocks.

use vx_ir::Origin;
use vx_ir::cfg::{BlockId, Body, Operand, Place, Rvalue, Statement, Step, Terminator};
use vx_ir::decls::{Callee, VariantId};
use vx_ir::ownership::Ownership;
use vx_ir::prim::Prim;
use vx_ir::ty::{Mutability, Ty};

pub struct Writer<'a> {
    pub body: &'a mut Body,
    /// The block that statements are added to.
    pub current: BlockId,
    /// What is written from now on stands for this.
    pub origin: Origin,
}

impl<'a> Writer<'a> {
    /// Empties a block, to write it again. Gives its statements, and its terminator with its origin.
    pub fn reopen(body: &'a mut Body, block: BlockId) -> (Writer<'a>, vx_ir::cfg::Block) {
        let old = body.blocks[block].take();
        (Writer { body, current: block, origin: old.origin }, old)
    }

    pub fn keep(&mut self, statement: Statement) {
        self.body.blocks[self.current].statements.push(statement);
    }

    pub fn push(&mut self, target: Option<Place>, value: Rvalue, ty: Ty) {
        self.keep(Statement { target, value, ty, origin: self.origin });
    }

    /// Puts `value` in a new temporary.
    pub fn compute(&mut self, value: Rvalue, ty: Ty) -> Place {
        let target: Place = self.body.add_temporary(ty, self.origin).into();
        self.push(Some(target.clone()), value, ty);
        target
    }

    /// `function(&mut place)`, where the place holds a `ty`.
    pub fn call_on(&mut self, function: Callee, place: Place, ty: Ty) {
        let borrowed =
            self.compute(Rvalue::Borrow(Mutability::Mut, place), ty.reference(Mutability::Mut));
        self.push(None, Rvalue::Call(function, vec![Operand::Move(borrowed)]), Ty::VOID);
    }

    pub fn new_block(&mut self) -> BlockId {
        self.body.add_block(self.origin)
    }

    /// Ends the current block, and goes on in `next`.
    pub fn end(&mut self, terminator: Terminator, next: BlockId) {
        let block = &mut self.body.blocks[std::mem::replace(&mut self.current, next)];
        (block.terminator, block.origin) = (terminator, self.origin);
    }

    /// Ends the last block of what `reopen` took apart.
    pub fn close(mut self, terminator: Terminator, origin: Origin) {
        self.origin = origin;
        self.end(terminator, self.current);
    }

    /// `if condition { then }`, or with no condition just `then`.
    pub fn only_if(&mut self, condition: Option<Operand>, then: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return then(self) };
        let [yes, after] = [(); 2].map(|()| self.new_block());
        self.end(Terminator::If(condition, yes, after), yes);
        then(self);
        self.end(Terminator::goto(after), after);
    }

    /// Writes `each` for those of `fields` that the struct, tuple or enum at `place` now has.
    pub fn for_live_fields(
        &mut self,
        place: &Place,
        is_enum: bool,
        fields: &[(VariantId, u32, Ty)],
        mut each: impl FnMut(&mut Self, Place, Ty),
    ) {
        let mut write = |writer: &mut Self, fields: &[(VariantId, u32, Ty)]| {
            for &(variant, index, ty) in fields {
                each(writer, place.clone().then(Step::Field(variant, index)), ty);
            }
        };
        if !is_enum || fields.is_empty() {
            return write(self, fields);
        }
        let tag = Operand::Copy(self.compute(Rvalue::Tag(place.clone()), Ty::prim(Prim::U32)));
        let (test, after) = (self.current, self.new_block());
        let mut cases = Vec::new();
        for of_variant in fields.chunk_by(|a, b| a.0 == b.0) {
            self.current = self.new_block();
            cases.push((Prim::U32.wrap(of_variant[0].0.as_u32().into()), self.current));
            write(self, of_variant);
            self.end(Terminator::goto(after), test);
        }
        self.end(Terminator::Switch(tag, cases, after), after);
    }
}

/// The fields of a struct, tuple or enum that have something to drop, in the order of dropping.
pub fn fields_to_drop(ty: Ty, types: &mut Ownership) -> Vec<(VariantId, u32, Ty)> {
    types.solver.decls.all_fields(ty).filter(|it| types.needs_drop(it.2)).collect()
}

/// `*place.ptr`, for a place that holds a `Box`.
pub fn box_contents(place: Place) -> Place {
    place.then(Step::Field(VariantId::ONLY, 0)).then(Step::Deref)
}
