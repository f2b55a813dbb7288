//! Prints patterns and literals.

use super::Writer;
use crate::surface::{Binding, Literal, Param, Pat, PatKind, TypeKind};
use crate::ty::Mutability;

impl Writer {
    pub(super) fn pat(&mut self, pat: &Pat) -> &mut Self {
        self.at(pat.span);
        match &pat.kind {
            PatKind::Wildcard => self.text("_"),
            PatKind::Rest => self.text(".."),
            PatKind::Binding(binding) => self.binding(binding),
            PatKind::Literal { negative, literal } => {
                self.text_if(*negative, "-").literal(*literal)
            }
            PatKind::Range { start, end, inclusive } => {
                self.optional("", start.as_deref(), Self::pat).text("..").text_if(*inclusive, "=");
                self.optional("", end.as_deref(), Self::pat)
            }
            PatKind::Path(path) => self.path(path),
            PatKind::Variant(path, all) => self.path(path).arguments(all, Self::pat),
            PatKind::Struct(path, fields, false) if fields.is_empty() => {
                self.path(path).text(" {}")
            }
            PatKind::Struct(path, fields, has_rest) => {
                self.path(path).text(" { ");
                self.separated(", ", fields, |out, (name, pat)| {
                    out.name(*name).text(" : ").pat(pat)
                });
                self.text_if(*has_rest && !fields.is_empty(), ", ")
                    .text_if(*has_rest, "..")
                    .text(" }")
            }
            PatKind::Tuple(all) => self.tuple(all, Self::pat),
            // `&mut x` would be another pattern.
            PatKind::Ref(Mutability::Shared, inner)
                if matches!(inner.kind, PatKind::Binding(Binding { mutable: true, .. })) =>
            {
                self.text("&").at(inner.span).text("(").pat(inner).text(")")
            }
            PatKind::Ref(mutability, inner) => self.borrow(*mutability).single_pat(inner),
            PatKind::Or(all) => self.separated(" | ", all, Self::single_pat),
        }
    }

    /// A pattern where a bare `|` would mean something else.
    fn single_pat(&mut self, pat: &Pat) -> &mut Self {
        let is_or = matches!(pat.kind, PatKind::Or(_));
        self.at(pat.span).text_if(is_or, "(").pat(pat).text_if(is_or, ")")
    }

    fn binding(&mut self, binding: &Binding) -> &mut Self {
        self.text_if(binding.by_ref.is_some(), "ref ");
        self.text_if(binding.mutable || binding.by_ref == Some(Mutability::Mut), "mut ");
        match binding.local {
            Some(local) => self.at(binding.name.span).local(local),
            None => self.name(binding.name),
        };
        self.optional(" @ ", binding.inner.as_deref(), Self::single_pat)
    }

    pub(super) fn param(&mut self, param: &Param) -> &mut Self {
        self.single_pat(&param.pat).text(" : ").ty(&param.ty)
    }

    pub(super) fn closure_param(&mut self, param: &Param) -> &mut Self {
        match param.ty.kind {
            TypeKind::Hole => self.single_pat(&param.pat),
            _ => self.param(param),
        }
    }

    pub(super) fn literal(&mut self, literal: Literal) -> &mut Self {
        match literal {
            Literal::Bool(value) => self.show(value),
            Literal::Integer(value, suffix) => {
                self.show(value.bits()).optional("", suffix, Self::show)
            }
            Literal::Float(digits, suffix) => self.text(&digits).optional("", suffix, Self::show),
            // Vx has Rust's escapes.
            Literal::Text(text) => self.show(format_args!("{:?}", text.as_str())),
        }
    }
}
