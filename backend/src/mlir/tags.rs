//! Reads and writes the tag of an enum, as [`vx_ir::layout::Tag`] defines it.

use vx_ir::cfg::Place;
use vx_ir::decls::VariantId;
use vx_ir::layout::{Patterns, Tag};
use vx_ir::prim::{BinaryOp, Prim, Scalar};
use vx_ir::ty::Ty;

use super::abi::Repr;
use super::builder::{Builder, Value};
use super::function::Function;
use super::operators;

impl<'c> Function<'_, 'c> {
    /// The number of the variant, as a `u32`.
    pub fn tag(&mut self, place: &Place) -> Value<'c> {
        let ty = self.body.place_type(place, self.items.decls);
        let Some(Tag { patterns, first_variant, host }) = self.items.layouts.of(ty).tag else {
            return self.items.build.integer(0, Prim::U32);
        };
        let mut found = self.read(place, ty).expect("a type with a tag has a size");
        let (repr, build) = (self.items.repr(ty), &self.items.build);
        if repr == Repr::Memory {
            let held = if patterns.is_pointer { build.pointer } else { build.prim(patterns.ty) };
            found = build.load(build.offset(found, patterns.offset), held);
        }
        let Some(host) = host else { return operators::cast(build, found, patterns.ty, Prim::U32) };

        let number = |variant: VariantId| build.integer(variant.as_u32().into(), Prim::U32);
        let apply = |op, a, b| operators::binary(build, op, patterns.ty, a, b);
        let first = pattern(build, patterns, patterns.ty.wrap(patterns.first.into()));
        let (is_guest, guest) = if patterns.count == 1 {
            (apply(BinaryOp::Eq, found, first), number(first_variant))
        } else {
            let position = apply(BinaryOp::Sub, found, first);
            let wide = operators::cast(build, position, patterns.ty, Prim::U32);
            let is_guest =
                apply(BinaryOp::Lt, position, build.integer(patterns.count, patterns.ty));
            (is_guest, build.arithmetic("llvm.add", &[wide, number(first_variant)]))
        };
        build.value("llvm.select", &[is_guest, guest, number(host)], &[], build.prim(Prim::U32))
    }

    /// What marks a `ty` as this variant, if anything does, and where in it that goes.
    pub fn tag_of(&mut self, ty: Ty, variant: VariantId) -> Option<(Value<'c>, u64)> {
        let tag = self.items.layouts.of(ty).tag?;
        Some((pattern(&self.items.build, tag.patterns, tag.pattern(variant)?), tag.patterns.offset))
    }
}

fn pattern<'c>(build: &Builder<'c>, patterns: Patterns, number: Scalar) -> Value<'c> {
    match patterns.is_pointer {
        true => build.value("llvm.mlir.zero", &[], &[], build.pointer),
        false => build.constant(number, patterns.ty),
    }
}
