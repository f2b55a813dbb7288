//! The fields of a type, with its arguments filled in.

use smallvec::SmallVec;

use super::{Decls, FieldDecl, VariantId};
use crate::Symbol;
use crate::traits::Solver;
use crate::ty::{Ty, TyKind, Tys};

impl Decls {
    /// The types of the fields of one variant of a struct, enum, tuple or `|A| -> R`. Any other
    /// type has none.
    pub fn field_types(&self, ty: Ty, variant: VariantId) -> SmallVec<[Ty; 8]> {
        match ty.kind() {
            TyKind::Adt(adt, args) => {
                let fields = &self.adts[adt].variants[variant].fields;
                fields.iter().map(|field| self.field_at(field, args)).collect()
            }
            TyKind::Tuple(elements) => elements.into_iter().collect(),
            TyKind::DynFn(signature) => [Ty::ERASED, signature.with_environment()][..].into(),
            _ => SmallVec::new(),
        }
    }

    /// The fields of all the variants of a struct, enum or tuple, each with its variant and its number.
    pub fn all_fields(&self, ty: Ty) -> impl Iterator<Item = (VariantId, u32, Ty)> {
        let variants = self.adt_of(ty).map_or(1, |adt| adt.variants.len() as u32);
        (0..variants).map(VariantId::from_u32).flat_map(move |variant| {
            (0..).zip(self.field_types(ty, variant)).map(move |(index, ty)| (variant, index, ty))
        })
    }

    /// What a closure captures may have an associated type, which `args` may decide.
    fn field_at(&self, field: &FieldDecl, args: Tys) -> Ty {
        match field.ty.substitute(&args) {
            ty if field.ty.has_assocs() => Solver::new(self, &[]).normalize(ty),
            ty => ty,
        }
    }

    /// One of [`Decls::field_types`].
    pub fn field_type(&self, ty: Ty, variant: VariantId, index: u32) -> Option<Ty> {
        match ty.kind() {
            TyKind::Adt(adt, args) => {
                let field = self.adts[adt].variants.get(variant)?.fields.get(index as usize)?;
                Some(self.field_at(field, args))
            }
            _ => self.field_types(ty, variant).get(index as usize).copied(),
        }
    }

    /// The name of one of [`Decls::field_types`].
    pub fn field_name(&self, ty: Ty, variant: VariantId, index: u32) -> Symbol {
        match ty.kind() {
            TyKind::Adt(adt, _) => self.adts[adt].variants[variant].fields[index as usize].name,
            TyKind::DynFn(_) => ["env", "func"][index as usize].into(),
            _ => index.to_string().into(),
        }
    }
}
