//! Dropping values, and knowing which are still there to be dropped.
//!
//! Until `elaborate-drops`, a drop means "whatever has not been moved out". That pass works it out
//! by analysis. Here it is simply written down as the program runs, so that each checks the other:
//! every variable that has something to drop has a flag, and so does every part of it that the code
//! names. Which parts those are is known only at the end, so that is when the code is completed.

use super::Source;
use super::assembler::Assembler;
use super::places::Place;
use crate::decls::VariantId;
use crate::interpret::code::{Code, Label, Op, Slot};
use crate::prim::{BinaryOp, Prim};
use crate::ty::{Mutability, Ty, TyKind};
use crate::{EntityRef, PrimaryMap, Span};

ids! {
    /// A variable or a part of one. What a `Box` holds counts as its first field.
    PathId,
}

#[derive(Default)]
pub struct Moves {
    paths: PrimaryMap<PathId, Path>,
    /// The index of each operation that sets a path's flags.
    marks: Vec<(usize, PathId)>,
    drops: Vec<PendingDrop>,
}

#[derive(Default)]
struct Path {
    parts: Vec<((VariantId, u32), PathId)>,
    is_part: bool,
    /// Its own flag, and then those of all its parts.
    flags: Slot,
}

struct PendingDrop {
    place: Place,
    span: Span,
    start: Label,
    back: Label,
}

impl Moves {
    pub fn add_variable(&mut self) -> PathId {
        self.paths.push(Path::default())
    }

    pub fn part(&mut self, whole: PathId, field: (VariantId, u32)) -> PathId {
        self.known_part(whole, field).unwrap_or_else(|| {
            let part = self.paths.push(Path { is_part: true, ..Path::default() });
            self.paths[whole].parts.push((field, part));
            part
        })
    }

    fn known_part(&self, whole: PathId, field: (VariantId, u32)) -> Option<PathId> {
        self.paths[whole].parts.iter().find(|it| it.0 == field).map(|it| it.1)
    }

    /// Gives a path and its parts the next flags from `free`.
    fn place_flags(&mut self, path: PathId, free: &mut Slot) {
        let first = *free;
        *free = free.part(1, 1);
        for index in 0..self.paths[path].parts.len() {
            self.place_flags(self.paths[path].parts[index].1, free);
        }
        self.paths[path].flags = first.part(0, free.start - first.start);
    }
}

impl Assembler<'_, '_> {
    /// Notes that `place` has just got a value, or that its value has gone.
    pub fn mark(&mut self, place: Place, is_there: bool) {
        if let Some(path) = place.path.filter(|_| self.routines.needs_drop(place.ty)) {
            let element = self.scalar(is_there.into(), Prim::Bool);
            self.moves.marks.push((self.instructions.len(), path));
            self.emit(Op::Repeat { to: Slot::default(), element });
        }
    }

    /// Drops what is in `place`, less whatever was moved out.
    pub fn drop(&mut self, place: Place) {
        if place.path.is_none() || !self.routines.needs_drop(place.ty) {
            return self.drop_whole(place);
        }
        let [start, back] = [(); 2].map(|()| self.label());
        self.moves.drops.push(PendingDrop { place, span: self.span, start, back });
        self.emit(Op::Jump(start));
        self.bind(back);
        self.mark(place, false);
    }

    pub fn drop_whole(&mut self, place: Place) {
        if self.routines.needs_drop(place.ty) {
            let pointer = self.borrow(place);
            self.call_routine(Slot::default(), Source::Drop(place.ty), vec![pointer]);
        }
    }

    pub(super) fn complete_drops(&mut self) {
        let count = self.moves.paths.len() as u64;
        let mut free = self.slot(Ty::array(Ty::BOOL, count));
        for path in self.moves.paths.keys() {
            if !self.moves.paths[path].is_part {
                self.moves.place_flags(path, &mut free);
            }
        }
        for &(index, path) in &self.moves.marks {
            if let Op::Repeat { to, .. } = &mut self.instructions[index].op {
                *to = self.moves.paths[path].flags;
            }
        }
        for PendingDrop { place, span, start, back } in std::mem::take(&mut self.moves.drops) {
            self.span = span;
            self.bind(start);
            self.drop_remaining(place);
            self.emit(Op::Jump(back));
        }
    }

    fn drop_remaining(&mut self, place: Place) {
        let Some(path) = place.path else { return self.drop_whole(place) };
        let Path { flags, parts, .. } = &self.moves.paths[path];
        let (flag, has_parts) = (flags.part(0, 1), !parts.is_empty());
        let end = self.label();
        self.jump_unless(flag, true, end);
        if has_parts {
            self.drop_parts(place)
        } else {
            self.drop_whole(place)
        }
        self.bind(end);
    }

    /// The code for [`Source::Drop`].
    pub fn drop_routine(mut self, ty: Ty) -> Code {
        let pointer = self.param(ty.reference(Mutability::Mut), self.span);
        let value = self.deref(pointer);
        self.drop_parts(value);
        self.return_value(Slot::default());
        self.finish(Ty::VOID)
    }

    /// A type's own `drop` comes before its fields. That of a `Box` frees the contents, so it comes
    /// after them.
    fn drop_parts(&mut self, whole: Place) {
        let decls = self.routines.solver.decls;
        if decls.boxed(whole.ty).is_some_and(|contents| self.routines.needs_drop(contents)) {
            let pointer = self.named_field(whole, VariantId::ONLY, 0);
            let contents = self.deref(pointer);
            self.drop_remaining(contents);
        }
        if let Some(own) = decls.own_drop(whole.ty) {
            let pointer = self.borrow(whole);
            self.call(Slot::default(), own, vec![pointer]);
        }
        if let TyKind::Array(_, length) = whole.ty.kind() {
            return self.drop_elements(whole, length.length());
        }
        let tag = self.tag(whole);
        for variant in
            (0..decls.adt_of(whole.ty).map_or(1, |it| it.variants.len())).map(VariantId::new)
        {
            let next = self.label();
            self.jump_unless_variant(tag, variant, next);
            for (index, ty) in (0..).zip(decls.field_types(whole.ty, variant)) {
                if self.routines.needs_drop(ty) {
                    let field = self.named_field(whole, variant, index);
                    self.drop_remaining(field);
                }
            }
            self.bind(next);
        }
    }

    /// A field, which has a path only if the code has named it.
    fn named_field(&mut self, mut whole: Place, variant: VariantId, index: u32) -> Place {
        let path = whole.path.take().and_then(|it| self.moves.known_part(it, (variant, index)));
        let mut field = self.field(whole, variant, index);
        field.path = path;
        field
    }

    fn drop_elements(&mut self, array: Place, length: u64) {
        let (ty, [top, end]) = (Prim::U64, [(); 2].map(|()| self.label()));
        let [zero, one, length] = [0, 1, length].map(|it| self.scalar(ty.wrap(it.into()), ty));
        let index = self.slot(Ty::prim(ty));
        self.copy(index, zero);
        self.bind(top);
        let remains = self.compare(BinaryOp::Lt, ty, index, length);
        self.jump_unless(remains, true, end);
        let element = self.element(array, index, Ty::prim(ty));
        self.drop_whole(element);
        self.emit(Op::Binary { to: index, op: BinaryOp::Add, ty, a: index, b: one });
        self.emit(Op::Jump(top));
        self.bind(end);
    }
}
