//! Places. One that is reached without a pointer is just a slot, and costs nothing to find.

use super::assembler::Assembler;
use super::drops::PathId;
use crate::Span;
use crate::decls::VariantId;
use crate::inline_mlir::Memref;
use crate::interpret::code::{ADDRESS, Address, Op, Slot};
use crate::prim::{BinaryOp, Prim, Scalar};
use crate::tensor::{DATA, EXTENT, IS_VIEW, REST, SHAPE};
use crate::ty::{Ty, TyKind};

#[derive(Clone, Copy)]
pub struct Place {
    pub ty: Ty,
    /// Set if moves out of it are tracked. The pointer in a `Box` has the path of the contents.
    pub path: Option<PathId>,
    /// It may be copied while it is not set.
    pub may_be_unset: bool,
    base: Base,
    offset: u32,
}

#[derive(Clone, Copy)]
enum Base {
    /// A whole variable or temporary, and where it is written in the source.
    Variable(Slot, Span),
    /// What the pointer in this slot points at.
    Pointer(Slot),
}

impl Place {
    /// A value of type `ty` that a pointer points at.
    pub fn behind(pointer: Slot, ty: Ty) -> Place {
        Place { ty, path: None, may_be_unset: false, base: Base::Pointer(pointer), offset: 0 }
    }

    /// What this points at, given a slot that has its value.
    fn pointee(self, value: Slot) -> Place {
        let ty = self.ty.pointee().expect("the IR is verified");
        Place { path: self.path, ..Place::behind(value, ty) }
    }
}

impl Assembler<'_, '_> {
    pub fn variable(&mut self, ty: Ty, declared_at: Span) -> Place {
        let is_tracked = !self.routines.subject.has_exact_drops && self.routines.needs_drop(ty);
        let path = is_tracked.then(|| self.moves.add_variable());
        Place {
            ty,
            path,
            may_be_unset: false,
            base: Base::Variable(self.slot(ty), declared_at),
            offset: 0,
        }
    }

    /// The next parameter.
    pub fn param(&mut self, ty: Ty, declared_at: Span) -> Place {
        let param = self.variable(ty, declared_at);
        self.add_param(param);
        param
    }

    /// The pointer is read now, so the place stays the same if that changes.
    pub fn deref_now(&mut self, pointer: Place) -> Place {
        let copy = self.slot(pointer.ty);
        self.read_into(copy, pointer);
        pointer.pointee(copy)
    }

    pub fn deref(&mut self, pointer: Place) -> Place {
        pointer.pointee(self.read(pointer))
    }

    pub fn field(&mut self, whole: Place, variant: VariantId, index: u32) -> Place {
        let (offset, ty) = self.routines.part(whole.ty, variant, index);
        let is_owner =
            || self.routines.needs_drop(ty) || self.routines.solver.decls.boxed(whole.ty).is_some();
        let path =
            whole.path.filter(|_| is_owner()).map(|it| self.moves.part(it, (variant, index)));
        Place { ty, path, offset: whole.offset.saturating_add(offset), ..whole }
    }

    /// An element or row of a tensor, or the element so many places on from a raw pointer.
    pub fn element(&mut self, whole: Place, index: Slot, index_ty: Ty) -> Place {
        if self.routines.solver.decls.dense(whole.ty).is_some() {
            return self.dense_element(Place { path: None, ..whole }, index, index_ty);
        }
        let (first, length) = match whole.ty.kind() {
            TyKind::Array(_, length) => (self.address(whole), Some(length.length())),
            _ => (Address { pointer: self.read(whole), offset: 0 }, None),
        };
        let element = whole.ty.element().expect("the IR is verified");
        let (to, stride) = (self.slot(Ty::prim(ADDRESS)), self.routines.size(element));
        self.emit(Op::Index { to, first, index, ty: self.held_as(index_ty), stride, length });
        Place::behind(to, element)
    }

    /// A row is a new view, in a temporary.
    fn dense_element(&mut self, whole: Place, index: Slot, index_ty: Ty) -> Place {
        let (decls, wide) = (self.routines.solver.decls, Ty::prim(Prim::I64));
        let (data, shape) = (self.only_field(whole, DATA), self.only_field(whole, SHAPE));
        let (extent, offset) = (self.extent(shape), self.slot(wide));
        self.emit(Op::Within { index, ty: self.held_as(index_ty), extent });
        let ty = decls.element_of(whole.ty).expect("the IR is verified");
        let row_shape = self.only_field(shape, REST);
        if row_shape.ty == Ty::VOID {
            return self.element(data, index, index_ty);
        }

        self.cast(offset, wide, index, index_ty);
        let mut axis = row_shape;
        while axis.ty != Ty::VOID {
            let b = self.extent(axis);
            self.emit(Op::Binary { to: offset, op: BinaryOp::Mul, ty: Prim::I64, a: offset, b });
            axis = self.only_field(axis, REST);
        }
        let (first, row) = (self.element(data, offset, wide), self.slot(ty));
        let [data, is_view, shape] =
            [DATA, IS_VIEW, SHAPE].map(|field| self.part(row, ty, VariantId::ONLY, field));
        self.borrow_into(data, first);
        let yes = self.scalar(true.into(), Prim::Bool);
        self.copy(is_view, yes);
        self.read_into(shape, row_shape);
        Place {
            ty,
            path: None,
            may_be_unset: false,
            base: Base::Variable(row, self.span),
            offset: 0,
        }
    }

    /// The address of the first element and the extents, given a reference of type `ty`.
    pub fn memref_parts(&mut self, reference: Slot, ty: Ty, memref: &Memref) -> Vec<Slot> {
        let number = |this: &mut Self, it: u64| this.scalar(Prim::I64.wrap(it.into()), Prim::I64);
        let mut parts = vec![reference];
        if memref.is_dense {
            let tensor = Place::behind(reference, ty.pointee().expect("it is a reference"));
            let (data, mut axis) = (self.only_field(tensor, DATA), self.only_field(tensor, SHAPE));
            parts[0] = self.read(data);
            while axis.ty != Ty::VOID {
                parts.push(self.extent(axis));
                axis = self.only_field(axis, REST);
            }
        } else {
            parts.extend(memref.extents.iter().flatten().map(|&extent| number(self, extent)));
        }
        parts[0] = self.in_full(parts[0], ty);
        if memref.is_flat {
            let count = parts.drain(1..).fold(number(self, 1), |a, b| {
                let to = self.slot(Ty::prim(Prim::I64));
                self.emit(Op::Binary { to, op: BinaryOp::Mul, ty: Prim::I64, a, b });
                to
            });
            parts.push(count);
        }
        parts
    }

    fn only_field(&mut self, whole: Place, index: u32) -> Place {
        self.field(whole, VariantId::ONLY, index)
    }

    /// That of the first axis of a shape, as an `i64`.
    fn extent(&mut self, shape: Place) -> Slot {
        let first = self.routines.solver.decls.first_axis(shape.ty);
        if let (Some(fixed), _) = first.expect("the IR is verified") {
            return self.scalar(Prim::I64.wrap(fixed.length().into()), Prim::I64);
        }
        let (to, extent) = (self.slot(Ty::prim(Prim::I64)), self.only_field(shape, EXTENT));
        let extent = self.read(extent);
        self.cast(to, Ty::prim(Prim::I64), extent, Ty::I32);
        to
    }

    /// The place's own slot, if it is in the frame.
    pub fn in_frame(&self, place: Place) -> Option<Slot> {
        let Base::Variable(whole, _) = place.base else { return None };
        Some(whole.part(place.offset, self.routines.size(place.ty)))
    }

    /// A slot that holds the place's value for as long as nothing changes the place.
    pub fn read(&mut self, place: Place) -> Slot {
        self.in_frame(place).unwrap_or_else(|| {
            let to = self.slot(place.ty);
            self.read_into(to, place);
            to
        })
    }

    pub fn read_into(&mut self, to: Slot, place: Place) {
        match self.in_frame(place) {
            Some(from) => self.copy(to, from),
            None if to.size == 0 => {}
            None => {
                let must_be_set = place.ty.is_scalar() && !place.may_be_unset;
                let from = self.address(place);
                self.emit(Op::Load { to, from, must_be_set });
            }
        }
    }

    /// [`Self::read_into`], for a value that leaves the place if it has something to drop.
    pub fn take_into(&mut self, to: Slot, place: Place) {
        self.read_into(to, place);
        self.mark(place, false);
    }

    pub fn write(&mut self, place: Place, from: Slot) {
        match self.in_frame(place) {
            Some(to) => self.copy(to, from),
            None if from.size == 0 => {}
            None => {
                let to = self.address(place);
                self.emit(Op::Store { to, from });
            }
        }
    }

    pub fn borrow_into(&mut self, to: Slot, place: Place) {
        let from = self.address(place);
        self.emit(Op::Offset { to, from });
    }

    pub fn borrow(&mut self, place: Place) -> Slot {
        let to = self.slot(Ty::ERASED);
        self.borrow_into(to, place);
        to
    }

    fn address(&mut self, place: Place) -> Address {
        let pointer = match place.base {
            Base::Pointer(pointer) => pointer,
            Base::Variable(variable, declared_at) => {
                let known = self.addresses.get(&variable).copied();
                let pointer = known.unwrap_or_else(|| self.slot(Ty::prim(ADDRESS)));
                self.addresses.insert(variable, pointer);
                self.emit(Op::Borrow { pointer, variable, declared_at });
                pointer
            }
        };
        Address { pointer, offset: place.offset }
    }

    /// The number of the variant that is in `place`, as a `u32`.
    pub fn tag_into(&mut self, to: Slot, place: Place) {
        let Some(tag) = self.routines.layout(place.ty).tag else {
            let only = self.scalar(Scalar::ZERO, Prim::U32);
            return self.copy(to, only);
        };
        let offset =
            place.offset.saturating_add(tag.patterns.offset.try_into().unwrap_or(u32::MAX));
        let pattern = self.read(Place { ty: Ty::prim(tag.patterns.ty), offset, ..place });
        self.emit(Op::Variant { to, pattern, tag: tag.into() });
    }

    pub fn tag(&mut self, place: Place) -> Slot {
        let to = self.slot(Ty::prim(Prim::U32));
        self.tag_into(to, place);
        to
    }
}
