//! Prints items.

use super::Writer;
use super::expr::Body;
use crate::decls::{Shape, Visibility};
use crate::surface::*;

impl Writer {
    /// Prints an item with these of its functions, and with its associated types if `whole`.
    pub(super) fn item(&mut self, item: &Item, functions: &[&Function], whole: bool) -> &mut Self {
        match item {
            Item::Function(function) if function.kind == FunctionKind::Foreign => {
                self.text("extern ").braces(|out| out.line().function(function, true))
            }
            Item::Function(function) => {
                self.function(function, true);
                self
            }
            Item::Adt(adt) => self.adt(adt),
            Item::Alias(alias) => {
                self.text("type ").name(alias.name).generic_params(&alias.generics);
                self.text(" = ").ty(&alias.ty).text(";")
            }
            Item::Trait(header, _) => {
                let Trait { name, attributes, generics, supertraits, types } = &**header;
                self.attributes(attributes).text("trait ").name(*name).generic_params(generics);
                self.bounds(supertraits).where_clauses(generics).text(" ").braces(|out| {
                    for (name, bounds) in types.iter().filter(|_| whole) {
                        out.line().text("type ").name(*name).bounds(bounds).text(";");
                    }
                    functions.iter().for_each(|it| out.blank_line().function(it, false));
                })
            }
            Item::Impl(header, _) => {
                let Impl { span, generics, of_trait, self_ty, types } = &**header;
                self.at(*span).text("impl").generic_params(generics).text(" ");
                self.optional("", of_trait.as_ref(), |out, path| out.path(path).text(" for "));
                self.ty(self_ty).where_clauses(generics).text(" ").braces(|out| {
                    for (name, ty) in types.iter().filter(|_| whole) {
                        out.line().text("type ").name(*name).text(" = ").ty(ty).text(";");
                    }
                    functions
                        .iter()
                        .for_each(|it| out.blank_line().function(it, of_trait.is_none()));
                })
            }
            Item::Site(decl) => self.site_decl(decl),
            Item::MacroRules(definition) => {
                self.text("macro_rules ").name(definition.name).text(" ").braces(|out| {
                    for (pattern, template) in &definition.rules {
                        out.line().tokens("(", pattern, ") => ").tokens("{", template, "};");
                    }
                })
            }
            Item::MacroCall(call) => self.macro_call(call).text(";"),
        }
    }

    pub(super) fn macro_call(&mut self, call: &MacroCall) -> &mut Self {
        self.at(call.span).name(call.name).tokens("!(", &call.tokens, ")")
    }

    fn attributes(&mut self, attributes: &Attributes) -> &mut Self {
        let Attributes { derive, test, should_panic, lang, hook, intrinsic } = attributes;
        if !derive.is_empty() {
            self.text("#[derive").arguments(derive.iter().copied(), Self::name).text("]").line();
        }
        for (is_set, name) in
            [(test, "test"), (lang, "lang"), (hook, "hook"), (intrinsic, "intrinsic")]
        {
            if *is_set {
                self.text("#[").text(name).text("]").line();
            }
        }
        if let Some(message) = *should_panic {
            self.text("#[should_panic");
            if !message.is_empty() {
                self.text("(expected = ").literal(Literal::Text(message)).text(")");
            }
            self.text("]").line();
        }
        self
    }

    /// The functions of a trait, and of an impl of one, have no visibility to show.
    fn function(&mut self, function: &Function, has_visibility: bool) {
        let start = self.text.len();
        self.function_text(function, has_visibility);
        self.functions.push(start..self.text.len());
    }

    fn function_text(&mut self, function: &Function, has_visibility: bool) {
        let Function { name, kind, generics, result, .. } = function;
        self.name_locals(function);
        for error in function.errors.iter().filter(|it| it.is_error()) {
            self.at(error.span).text("#[error(").text(error.code.text()).text(", ");
            self.literal(Literal::Text(error.headline.as_str().into())).text(")]").line();
        }
        self.attributes(&function.attributes);
        let body = Body::of(function);
        if *kind == FunctionKind::Const {
            self.text("const ").name(*name).optional(" : ", result.as_ref(), Self::ty);
            self.optional(" = ", function.body, |out, value| body.expr(out, value)).text(";");
            return;
        }
        self.text(match function.visibility {
            Visibility::Public if has_visibility => "pub ",
            Visibility::Package if has_visibility => "pkg ",
            _ => "",
        });
        self.text(match (kind, function.is_unsafe) {
            (FunctionKind::Foreign, false) => "safe ",
            (FunctionKind::Foreign, true) | (_, false) => "",
            (_, true) => "unsafe ",
        });
        self.text_if(*kind == FunctionKind::Exported, "extern ");
        self.text("fn ").name(*name).generic_params(generics).text("(");
        if let Some(Receiver { name, borrow, mutable }) = function.receiver {
            self.optional("", borrow, Self::borrow).text_if(mutable, "mut ").name(name);
            self.text_if(!function.params.is_empty(), ", ");
        }
        self.separated(", ", &function.params, Self::param).text(")");
        self.optional(" on ", function.on.as_deref(), Self::ty);
        self.optional(" -> ", result.as_ref(), Self::ty).where_clauses(generics);
        match function.body {
            Some(block) => body.block(self.text(" "), block),
            None => self.text(";"),
        };
    }

    fn adt(&mut self, adt: &Adt) -> &mut Self {
        let Adt { name, attributes, is_enum, generics, variants } = adt;
        self.attributes(attributes).text(if *is_enum { "enum " } else { "struct " });
        self.name(*name).generic_params(generics);
        match &variants[..] {
            _ if *is_enum => self.where_clauses(generics).text(" ").braces(|out| {
                for variant in variants {
                    out.line().name(variant.name).fields(variant);
                    out.optional(" = ", variant.discriminant, Self::show).text(",");
                }
            }),
            [only] if only.shape == Shape::Named => self.where_clauses(generics).fields(only),
            _ => self.fields(&variants[0]).where_clauses(generics).text(";"),
        }
    }

    fn fields(&mut self, variant: &Variant) -> &mut Self {
        match variant.shape {
            Shape::Unit => self,
            Shape::Positional => self.arguments(&variant.fields, |out, (_, ty)| out.ty(ty)),
            Shape::Named => self.text(" ").braces(|out| {
                for (name, ty) in &variant.fields {
                    out.line().text_if(variant.unsafe_fields.contains(&name.name), "unsafe ");
                    out.name(*name).text(" : ").ty(ty).text(",");
                }
            }),
        }
    }
}
