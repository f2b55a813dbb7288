//! Prints declarations, and the headers of functions. Core and Cfg share them.

use std::fmt::Display;
use std::sync::LazyLock;

use super::needed::{Need, Needed};
use super::printer::{Page, Printer, put};
use crate::decls::{
    AdtId, AdtKind, Decls, Def, FieldDecl, FnDecl, FnId, FnKind, ImplId, Linkage, ModuleId, Owner,
};
use crate::decls::{OpaqueId, Package, Shape, TraitId, VariantDecl, Visibility};
use crate::listing::Listing;
use crate::names::separated;
use crate::program::Local;
use crate::traits::{Bound, Predicate, TraitRef};
use crate::tree::LocalId;
use crate::ty::{Signature, Tys};
use crate::{Lang, PrimaryMap, Span, Symbol};

static NO_LOCALS: LazyLock<PrimaryMap<LocalId, Local>> = LazyLock::new(PrimaryMap::new);

impl<'a> Page<'a> {
    /// The text of a declaration that has these generics.
    fn item(
        &self,
        span: Span,
        generics: &'a [Symbol],
        print: impl Fn(&mut Printer<'a, ()>),
    ) -> Listing {
        let mut printer = Printer::new(self, generics, &(), &NO_LOCALS);
        printer.mark(span.into());
        print(&mut printer);
        printer.finish()
    }

    pub fn module(&self, id: ModuleId) -> Listing {
        let package = match self.decls.modules[id].package {
            Package::Library => "library ",
            Package::Named(_) => "package ",
            Package::Program => "",
        };
        let mut text = format!("{package}module {};", self.decls.module_path(id));
        let mut marks = self.marks.clone();
        marks.module(self.decls.modules[id].file);
        marks.end_line(&mut text);
        text.into()
    }

    pub fn adt(&self, id: AdtId) -> Listing {
        let decl = &self.decls.adts[id];
        self.item(decl.span, &decl.generics, |out| {
            let keyword = match decl.kind {
                AdtKind::Struct => "struct",
                AdtKind::Enum => "enum",
                AdtKind::Closure(_) => "closure",
            };
            out.lang(Def::Adt(id), decl.name);
            put!(out, "{keyword} {}", self.decls.show(id));
            out.generics(&decl.generics);
            if decl.is_enum() {
                out.where_clause(&decl.bounds);
                return out.variants(decl.variants.values());
            }
            decl.variants.values().for_each(|variant| out.fields(variant));
            if let AdtKind::Closure(closure) = decl.kind {
                put!(out, ": {}", closure.kind);
                out.signature(closure.signature);
                closure.lambda.into_iter().for_each(|it| put!(out, " = {}", self.decls.show(it)));
            }
            out.where_clause(&decl.bounds);
            if !out.out.ends_with('}') {
                out.text(";");
            }
        })
    }

    /// A function that has a default is printed apart, like any other.
    pub fn trait_(&self, id: TraitId, needed: &Needed) -> Listing {
        let (decls, decl) = (self.decls, &self.decls.traits[id]);
        let is_listed = |&member: &FnId| {
            matches!(decls.functions[member].kind, FnKind::Required | FnKind::RequiredConst)
                && needed.has(Need::Function(member))
        };
        self.item(decl.span, &decl.generics, |out| {
            out.lang(Def::Trait(id), decl.name);
            put!(out, "trait {}", decls.show(id));
            let params = decl.generics.iter().zip(&decl.defaults).skip(1);
            let params = params.map(|(name, default)| match *default {
                Some(ty) => format!("{name} = {}", out.speller.show(ty)),
                None => name.to_string(),
            });
            out.generics(&params.collect::<Vec<_>>());
            out.where_clause(&decl.implied);
            out.text(" ");
            out.braces(|out| {
                for &assoc in &decl.assocs {
                    out.new_line();
                    put!(out, "type {};", decls.assocs[assoc].name);
                }
                for member in decl.functions.iter().copied().filter(is_listed) {
                    out.new_line();
                    out.speller = decls.speller(&decls.functions[member].generics);
                    out.mark(decls.functions[member].span.into());
                    out.prototype(member, decls.functions[member].name);
                }
            });
        })
    }

    pub fn impl_(&self, id: ImplId, of_trait: TraitRef) -> Listing {
        let decl = &self.decls.impls[id];
        self.item(decl.span, &decl.generics, |out| {
            out.text("impl");
            out.generics(&decl.generics);
            put!(out, " {} for {}", out.speller.show(of_trait), out.speller.show(decl.self_ty));
            out.where_clause(&decl.bounds);
            out.text(" ");
            out.braces(|out| {
                for &(assoc, ty) in &decl.types {
                    out.new_line();
                    put!(out, "type {} = {};", self.decls.assocs[assoc].name, out.speller.show(ty));
                }
            });
        })
    }

    pub fn opaque(&self, id: OpaqueId) -> Listing {
        let decl = &self.decls.opaques[id];
        let generics = &self.decls.functions[decl.parent].generics;
        self.item(decl.span, generics, |out| {
            put!(out, "opaque {}", self.decls.show(id));
            out.generics(generics);
            decl.real.into_iter().for_each(|real| put!(out, " = {}", out.speller.show(real)));
            out.where_clause(&decl.promises);
            out.text(";");
        })
    }

    pub fn prototype(&self, id: FnId) -> Listing {
        let decl = &self.decls.functions[id];
        self.item(decl.span, &decl.generics, |out| out.prototype(id, self.decls.show(id)))
    }
}

impl<B> Printer<'_, B> {
    /// All of a function up to its opening brace.
    pub fn header(&mut self, function: FnId, params: impl IntoIterator<Item = LocalId>) {
        let decl = &self.decls.functions[function];
        self.mark(decl.span.into());
        self.function_name(function, self.decls.show(function));
        self.binders(params);
        put!(self, " -> {}", self.speller.show(decl.signature.result));
        match &written_bounds(self.decls, decl)[..] {
            [] => self.text(" "),
            bounds => {
                self.new_line();
                self.text(" ");
                self.where_clause(bounds);
                self.new_line();
            }
        }
    }

    /// A function whose body is not here.
    fn prototype(&mut self, function: FnId, name: impl Display) {
        let decl = &self.decls.functions[function];
        self.function_name(function, name);
        self.signature(decl.signature);
        self.where_clause(&written_bounds(self.decls, decl));
        if let FnKind::Hook(provider) = decl.kind {
            put!(self, " = {}", self.decls.show(provider));
        }
        self.text(";");
    }

    /// `pub unsafe fn<A, B> Pair<A, B>::map<C>`. The impl's generics follow `fn`, as they would
    /// follow `impl`.
    fn function_name(&mut self, function: FnId, name: impl Display) {
        let (decls, decl) = (self.decls, &self.decls.functions[function]);
        let has_own_visibility = match decl.owner {
            Owner::Module => true,
            Owner::Impl(id) => decls.impls[id].of_trait.is_none(),
            Owner::Trait(_) | Owner::Function(_) | Owner::Instance(_) => false,
        };
        let words = [
            (decls.tests.contains(function), "test "),
            (has_own_visibility && decl.visibility == Visibility::Public, "pub "),
            (has_own_visibility && decl.visibility == Visibility::Package, "pkg "),
            (decl.linkage == Linkage::Kept, "kept "),
            (decl.linkage == Linkage::Kernel, "kernel "),
            (decl.is_unsafe, "unsafe "),
            (decl.linkage == Linkage::Exported || decl.kind == FnKind::Foreign, "extern "),
            (matches!(decl.kind, FnKind::Hook(_)), "hook "),
            (matches!(decl.kind, FnKind::Intrinsic(_)), "intrinsic "),
            (matches!(decl.owner, Owner::Instance(_)), "instance "),
            (true, if decl.is_const() { "const" } else { "fn" }),
        ];
        self.lang(Def::Function(function), decl.name);
        words.into_iter().filter(|it| it.0).for_each(|(_, word)| self.text(word));

        let inherited = decls.inherited_generics(function).min(decl.generics.len());
        let (inherited, own) = decl.generics.split_at(inherited);
        if let Owner::Impl(_) = decl.owner {
            self.generics(inherited);
        }
        put!(self, " {name}");
        self.generics(own);
    }

    fn lang(&mut self, def: Def, name: Symbol) {
        if name.parse::<Lang>().is_ok_and(|lang| self.decls.is_lang(def, lang)) {
            self.text("lang ");
        }
    }

    fn generics(&mut self, names: &[impl Display]) {
        if !names.is_empty() {
            put!(self, "<{}>", separated(", ", names.iter()));
        }
    }

    fn signature(&mut self, Signature { params, result }: Signature) {
        put!(self, "({}) -> {}", self.speller.list(&params), self.speller.show(result));
    }

    fn where_clause(&mut self, bounds: &[Bound]) {
        if !bounds.is_empty() {
            put!(self, " where {}", self.speller.bounds(bounds));
        }
    }

    fn variants<'v>(&mut self, variants: impl Iterator<Item = &'v VariantDecl>) {
        self.text(" ");
        self.braces(|out| {
            let mut expected = 0;
            for variant in variants {
                out.new_line();
                out.mark(variant.span.into());
                out.text(&variant.name);
                out.fields(variant);
                if variant.discriminant != expected {
                    put!(out, " = {}", variant.discriminant);
                }
                expected = variant.discriminant.wrapping_add(1);
                out.text(",");
            }
        });
    }

    fn fields(&mut self, variant: &VariantDecl) {
        let brackets = match variant.shape {
            Shape::Unit => ("", ""),
            Shape::Positional => ("(", ")"),
            Shape::Named if variant.fields.is_empty() => (" {", "}"),
            Shape::Named => (" { ", " }"),
        };
        let field = |out: &mut Self, field: &FieldDecl| {
            out.text(if field.is_unsafe { "unsafe " } else { "" });
            if variant.shape == Shape::Named {
                put!(out, "{}: ", field.name);
            }
            put!(out, "{}", out.speller.show(field.ty));
        };
        let in_a_row = |out: &mut Self| out.list(brackets, &variant.fields, field);
        if variant.shape != Shape::Named || self.fits(in_a_row) {
            return in_a_row(self);
        }
        self.lines((" {", "}"), &variant.fields, field);
    }
}

/// A function of a trait does not say that `Self` implements the trait.
fn written_bounds(decls: &Decls, decl: &FnDecl) -> Vec<Bound> {
    let given = match decl.owner {
        Owner::Trait(id) => Some(TraitRef { id, args: Tys::identity(&decls.traits[id].generics) }),
        _ => None,
    };
    let is_written = |bound: &Bound| Some(bound.predicate) != given.map(Predicate::Holds);
    decl.bounds.iter().copied().filter(is_written).collect()
}
