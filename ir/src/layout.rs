//! How values lie in memory. This is the one computation of sizes, alignments and offsets.
//!
//! A struct or tuple is laid out as C would: fields in order, each at the next multiple of its
//! alignment. An enum starts with its tag, and the fields of each variant follow in the same way.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::decls::{Decls, VariantId};
use crate::prim::Prim;
use crate::ty::{Ty, TyKind};
use crate::{Code, Diagnostic, EntityRef, Span};

/// A variable of more bytes than this is on the heap. See the pass `large-frames`.
pub const MAX_ON_STACK: u64 = 128 << 10;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Layout {
    /// In bytes. It is a multiple of `align`, and so also the distance between array elements.
    pub size: u64,
    pub align: u64,
    /// The integer at offset 0 that holds the number of the variant, if there are several.
    pub tag: Option<Prim>,
    offsets_by_variant: Vec<SmallVec<[u64; 4]>>,
}

impl Layout {
    fn without_fields(size: u64, align: u64) -> Layout {
        Layout { size, align, tag: None, offsets_by_variant: Vec::new() }
    }

    /// Where each of [`Decls::field_types`] starts.
    pub fn offsets(&self, variant: VariantId) -> &[u64] {
        &self.offsets_by_variant[variant.index()]
    }
}

/// The layouts of one program's types on one target, each computed once.
pub struct Layouts<'a> {
    decls: &'a Decls,
    pointer_bytes: u64,
    known: FxHashMap<Ty, Rc<Layout>>,
    first_too_large: Option<Ty>,
}

impl<'a> Layouts<'a> {
    pub fn new(decls: &'a Decls, pointer_bytes: u64) -> Layouts<'a> {
        Layouts { decls, pointer_bytes, known: FxHashMap::default(), first_too_large: None }
    }

    /// For the target that the program is built for.
    pub fn on_target(decls: &'a Decls) -> Layouts<'a> {
        Layouts::new(decls, decls.target.pointer_bytes())
    }

    /// The layout of a type that has no type variables. One that is too large is cut down to the
    /// limit, so call [`Layouts::check`] before relying on the answer.
    pub fn of(&mut self, ty: Ty) -> Rc<Layout> {
        if let Some(known) = self.known.get(&ty) {
            return known.clone();
        }
        let mut layout = self.compute(ty);
        if layout.size > self.max_size() {
            layout.size = self.max_size();
            self.first_too_large.get_or_insert(ty);
        }
        self.known.entry(ty).or_insert(Rc::new(layout)).clone()
    }

    /// Fails, and blames `span`, if a type that was asked about is too large.
    pub fn check(&self, span: Span) -> Result<(), Diagnostic> {
        let Some(ty) = self.first_too_large else { return Ok(()) };
        let headline = format!("the type `{}` is too large", self.decls.show(ty));
        let limit = format!("a value can take at most 2^{} bytes", self.max_size().ilog2());
        Err(Diagnostic::new(Code::PastLimit, span, headline).note(limit))
    }

    fn max_size(&self) -> u64 {
        1 << (self.pointer_bytes * 8 - 2).min(40)
    }

    fn compute(&mut self, ty: Ty) -> Layout {
        match ty.kind() {
            TyKind::Never => Layout::without_fields(0, 1),
            TyKind::Prim(prim) => self.of_prim(prim),
            TyKind::Ref(..) | TyKind::Ptr(..) | TyKind::FnPtr(_) => {
                Layout::without_fields(self.pointer_bytes, self.pointer_bytes)
            }
            TyKind::Array(element, length) => {
                let element = self.of(element);
                Layout::without_fields(element.size.saturating_mul(length.length()), element.align)
            }
            TyKind::Tuple(_) | TyKind::DynFn(_) => self.of_variants(ty, 1),
            TyKind::Adt(adt, _) => self.of_variants(ty, self.decls.adts[adt].variants.len()),
            _ => panic!("`{}` has no layout: it is not a concrete type", self.decls.show(ty)),
        }
    }

    /// C aligns a number to its size, up to two pointers.
    fn of_prim(&self, prim: Prim) -> Layout {
        let size = u64::from(prim.bits().div_ceil(8));
        Layout::without_fields(size, size.min(2 * self.pointer_bytes))
    }

    fn of_variants(&mut self, ty: Ty, count: usize) -> Layout {
        let tag = match count {
            0..=1 => None,
            2..=0x100 => Some(Prim::U8),
            0x101..=0x1_0000 => Some(Prim::U16),
            _ => Some(Prim::U32),
        };
        let start = tag.map_or(Layout::without_fields(0, 1), |tag| self.of_prim(tag));
        let mut whole = Layout { tag, ..start.clone() };
        for variant in (0..count).map(VariantId::new) {
            let (mut end, mut offsets) = (start.size, SmallVec::new());
            for field in self.decls.field_types(ty, variant) {
                let field = self.of(field);
                let offset = end.min(self.max_size()).next_multiple_of(field.align);
                offsets.push(offset);
                end = offset + field.size;
                whole.size = whole.size.max(end);
                whole.align = whole.align.max(field.align);
            }
            whole.offsets_by_variant.push(offsets);
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        whole
    }
}
