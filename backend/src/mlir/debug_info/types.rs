//! Describes types to a debugger.

use melior::ir::Attribute;
use rustc_hash::FxHashMap;
use vx_ir::EntityRef;
use vx_ir::decls::{AdtId, Decls, VariantId};
use vx_ir::layout::{Layouts, Tag};
use vx_ir::ty::{Ty, TyKind};

use super::dwarf::Dwarf;

/// A type that is behind more pointers is only named. `Nest<T>` can point to a `Nest<(T, T)>`.
const MAX_POINTERS: usize = 6;

pub struct Types<'c> {
    dwarf: Dwarf<'c>,
    decls: &'c Decls,
    /// Not the unit's: a type that is only pointed to may be too large, and that is no error.
    layouts: Layouts<'c>,
    /// `None` while a type is being described.
    known: FxHashMap<Ty, Option<Attribute<'c>>>,
    pointers: usize,
}

impl<'c> Types<'c> {
    pub fn new(dwarf: Dwarf<'c>, decls: &'c Decls, layouts: Layouts<'c>) -> Types<'c> {
        Types { dwarf, decls, layouts, known: FxHashMap::default(), pointers: 0 }
    }

    pub fn of(&mut self, ty: Ty) -> Attribute<'c> {
        if let Some(&Some(known)) = self.known.get(&ty) {
            return known;
        }
        let (dwarf, name) = (self.dwarf, self.decls.show(ty).to_string());
        let is_adt = matches!(ty.kind(), TyKind::Adt(..));
        if is_adt && (self.pointers > MAX_POINTERS || self.known.insert(ty, None).is_some()) {
            return dwarf.declaration(&name);
        }
        let size = self.layouts.of(ty).size;
        let described = match ty.kind() {
            TyKind::Prim(prim) => dwarf.number(prim, size),
            TyKind::Ref(_, to) | TyKind::Ptr(_, to) => {
                self.pointers += 1;
                let to = self.of(to);
                self.pointers -= 1;
                dwarf.pointer(&name, Some(to), size)
            }
            TyKind::FnPtr(_) => dwarf.pointer(&name, None, size),
            TyKind::Array(element, length) => dwarf.array(self.of(element), length.length(), size),
            TyKind::Never => dwarf.structure(&name, &[], size),
            TyKind::Adt(adt, _) if self.decls.adts[adt].is_enum() => {
                dwarf.structure(&name, &self.variants(ty, adt), size)
            }
            _ => dwarf.structure(&name, &self.fields(ty, VariantId::ONLY), size),
        };
        self.known.insert(ty, Some(described));
        described
    }

    /// A debugger shows fields named `__0`, `__1` and so on as a tuple.
    fn fields(&mut self, ty: Ty, variant: VariantId) -> Vec<Attribute<'c>> {
        let (layout, types) = (self.layouts.of(ty), self.decls.field_types(ty, variant));
        let field = |((index, field), &offset)| {
            let name = self.decls.field_name(ty, variant, index);
            let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "__" } else { "" };
            self.field(&format!("{prefix}{name}"), field, offset)
        };
        (0..).zip(types).zip(layout.offsets(variant)).map(field).collect()
    }

    fn field(&mut self, name: &str, ty: Ty, offset: u64) -> Attribute<'c> {
        self.dwarf.field(name, self.of(ty), self.layouts.of(ty).size, offset)
    }

    /// MLIR cannot say which variant a tag stands for. So an enum is its tag, and then each variant
    /// that has fields, all in the same bytes.
    fn variants(&mut self, ty: Ty, adt: AdtId) -> Vec<Attribute<'c>> {
        let (decls, layout) = (self.decls, self.layouts.of(ty));
        let mut parts = Vec::from_iter(layout.tag.map(|Tag { patterns, first_variant, host }| {
            // A tag that hides in a variant's spare patterns says how to read it: `None_at_0`.
            let first = decls.adts[adt].variants[first_variant].name;
            let name = host.map_or("tag".into(), |_| format!("{first}_at_{}", patterns.first));
            self.field(&name, Ty::prim(patterns.ty), patterns.offset)
        }));
        for (index, variant) in decls.adts[adt].variants.values().enumerate() {
            let fields = self.fields(ty, VariantId::new(index));
            if !fields.is_empty() {
                let payload = self.dwarf.structure(&variant.name, &fields, layout.size);
                parts.push(self.dwarf.field(&variant.name, payload, layout.size, 0));
            }
        }
        parts
    }
}
