//! The syntax that Core and Cfg share: variables, constants, calls, fields and constructors.
//!
//! Both texts say enough to work out every type from the leaves up. A binary operator has a space
//! on each side and a list of type arguments has none before it, so `<` is never ambiguous.
//!
//! A dump is how one looks at broken IR, so nothing here trusts an id or a type. What makes no
//! sense is printed with a `?`.

use std::fmt::{self, Display};

use super::names::{Name, Names, is_reserved};
use crate::core::LabelId;
use crate::decls::{Callee, Decls, Def, Shape, VariantDecl, VariantId};
use crate::inline_mlir::InlineMlir;
use crate::names::separated;
use crate::prim::{Constant, Prim, Scalar};
use crate::program::Local;
use crate::tree::{ExprId, LocalId};
use crate::ty::{Mutability, Ty, TyKind};
use crate::{EntityRef, EntitySet, PrimaryMap, Symbol};

/// Appends formatted text to a [`Printer`].
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {
        std::fmt::Write::write_fmt($printer.out, format_args!($($format)*))
            .expect("a string has room for anything")
    };
}
pub(super) use put;

/// Prints one function, whose body is a `B`.
pub struct Printer<'a, B> {
    pub decls: &'a Decls,
    pub body: &'a B,
    pub out: &'a mut String,
    pub locals: &'a PrimaryMap<LocalId, Local>,
    pub labels: Names<LabelId>,
    /// The expressions that are being printed, in case one contains itself.
    pub open: EntitySet<ExprId>,
    variables: Names<LocalId>,
    depth: usize,
}

impl<'a, B> Printer<'a, B> {
    pub fn new(
        decls: &'a Decls,
        body: &'a B,
        locals: &'a PrimaryMap<LocalId, Local>,
        out: &'a mut String,
    ) -> Self {
        let (labels, variables, open) = (Names::new(), Names::new(), EntitySet::new());
        Printer { decls, body, out, locals, labels, open, variables, depth: 0 }
    }

    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.depth));
    }

    pub fn indented(&mut self, inside: impl FnOnce(&mut Self)) {
        self.depth += 1;
        inside(self);
        self.depth -= 1;
    }

    /// Braces around the lines that `inside` starts, or `{}` if it starts none.
    pub fn braces(&mut self, inside: impl FnOnce(&mut Self)) {
        self.text("{");
        let before = self.out.len();
        self.indented(inside);
        if self.out.len() > before {
            self.new_line();
        }
        self.text("}");
    }

    /// `items` with commas between them, inside `open` and `close`.
    pub fn list<T>(
        &mut self,
        (open, close): (&str, &str),
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        self.text(open);
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " });
            each(self, item);
        }
        self.text(close);
    }

    fn name(&mut self, local: LocalId) -> Option<Name> {
        let items = &self.decls.items_by_name;
        let is_type = |name: Symbol| {
            items.get(&name).is_some_and(|all| all.iter().any(|(_, it)| matches!(it, Def::Adt(_))))
        };
        let written = self.locals.get(local)?.name;
        Some(self.variables.of(local, written, |name| is_reserved(&name) || is_type(name)))
    }

    pub fn local(&mut self, local: LocalId) {
        match self.name(local) {
            Some(name) => put!(self, "{name}"),
            None => put!(self, "?local{}", local.index()),
        }
    }

    /// `mut `, if the variable was declared so.
    pub fn mutability(&mut self, local: LocalId) {
        if self.locals.get(local).is_some_and(|local| local.mutable) {
            self.text("mut ");
        }
    }

    /// `mut x: i32`.
    pub fn binder(&mut self, local: LocalId) {
        self.mutability(local);
        self.local(local);
        if let Some(local) = self.locals.get(local) {
            put!(self, ": {}", self.decls.show(local.ty));
        }
    }

    pub fn binders(&mut self, locals: impl IntoIterator<Item = LocalId>) {
        self.list(("(", ")"), locals, Self::binder);
    }

    pub fn borrow(&mut self, mutability: Mutability) {
        self.text(if mutability == Mutability::Mut { "&mut " } else { "&" });
    }

    pub fn callee(&mut self, callee: Callee) {
        let decls = self.decls;
        match decls.functions.get(callee.function) {
            Some(decl) if decl.generics.len() == callee.args.len() => {
                put!(self, "{}", decls.show(callee));
            }
            Some(decl) => put!(self, "?{}<{}>", decl.name, decls.show_list(&callee.args)),
            None => put!(self, "?function{}", callee.function.index()),
        }
    }

    pub fn constant(&mut self, constant: &Constant, ty: Ty) {
        match (constant, ty.as_prim(), Constant::table_element(ty)) {
            (Constant::Void, ..) if ty == Ty::VOID => self.text("()"),
            (Constant::Text(text), ..) if ty == Ty::TEXT => put!(self, "{:?}", text.as_str()),
            (Constant::Scalar(value), Some(prim), _) => put!(self, "{}", literal(*value, prim)),
            (Constant::Table(values), _, Some((prim, _))) => {
                let values = separated(", ", values.iter().map(|&value| literal(value, prim)));
                put!(self, "table!({prim}, [{values}])");
            }
            _ => put!(self, "(?{constant:?}: {})", self.decls.show(ty)),
        }
    }

    fn variant(&self, ty: Ty, variant: VariantId) -> Option<&'a VariantDecl> {
        let TyKind::Adt(adt, _) = ty.kind() else { return None };
        self.decls.adts.get(adt)?.variants.get(variant)
    }

    fn field_name(&mut self, ty: Ty, variant: VariantId, index: u32) {
        match self.decls.field_type_checked(ty, variant, index) {
            Some(_) => put!(self, "{}", self.decls.field_name(ty, variant, index)),
            None => put!(self, "?{index}"),
        }
    }

    /// `.x`, or `.Some.0` on an enum.
    pub fn field(&mut self, base: Ty, variant: VariantId, index: u32) {
        if let Some(decl) = self.variant(base, variant).filter(|_| self.decls.is_enum(base)) {
            put!(self, ".{}", decl.name);
        }
        self.text(".");
        self.field_name(base, variant, index);
    }

    /// A struct, tuple, array or variant as Vx writes it, whether as a value or as a pattern. Where
    /// that would lose the type or the order of the fields, it is `<Type> { field: value }`.
    pub fn construct<T>(
        &mut self,
        ty: Ty,
        variant: VariantId,
        fields: impl Iterator<Item = (u32, T)> + Clone,
        mut each: impl FnMut(&mut Self, T),
    ) {
        let count = fields.clone().count();
        let in_order = fields.clone().map(|(index, _)| index).eq(0..count as u32);
        let decl = self.variant(ty, variant);
        if let Some(decl) = decl {
            put!(self, "{}", self.decls.show(ty));
            if self.decls.is_enum(ty) {
                put!(self, "::{}", decl.name);
            }
        }
        let brackets = match (ty.kind(), decl.map(|decl| decl.shape)) {
            _ if !in_order => None,
            (_, Some(Shape::Unit)) if count == 0 => Some(("", "")),
            (TyKind::Tuple(_), _) if count == 1 => Some(("(", ",)")),
            (TyKind::Tuple(_), _) | (_, Some(Shape::Positional)) => Some(("(", ")")),
            (TyKind::Array(..), _) if count > 0 => Some(("[", "]")),
            _ => None,
        };
        if let Some(brackets) = brackets {
            return self.list(brackets, fields.map(|(_, field)| field), each);
        }
        if decl.is_none() {
            put!(self, "<{}>", self.decls.show(ty));
        }
        let brackets = if count == 0 { (" {", "}") } else { (" { ", " }") };
        self.list(brackets, fields, |this, (index, field)| {
            match ty.kind() {
                TyKind::Array(..) => put!(this, "{index}"),
                _ => this.field_name(ty, variant, index),
            }
            this.text(": ");
            each(this, field);
        });
    }

    /// `[value; n]`.
    pub fn repeat(&mut self, ty: Ty, value: impl FnOnce(&mut Self)) {
        self.text("[");
        value(self);
        match ty.kind() {
            TyKind::Array(_, length) => put!(self, "; {length}]"),
            _ => self.text("; ?]"),
        }
    }

    pub fn mlir<T>(
        &mut self,
        block: &InlineMlir,
        ty: Ty,
        operands: impl Iterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        self.list(("mlir!(inputs: (", ")"), operands.enumerate(), |this, (index, operand)| {
            let input = block.inputs.get(index);
            put!(this, "%{} = ", input.map_or("?", |input| &input.name));
            each(this, operand);
            put!(this, ": {}", input.map_or("?", |input| &input.ty));
        });
        let dialects: Vec<_> = block.dialects.iter().map(|name| name.as_str()).collect();
        put!(self, ", returns: {}, dialects: {dialects:?}) ", self.decls.show(ty));

        let lines = block.body.lines().filter(|line| !line.trim().is_empty());
        let indentation = |line: &str| line.bytes().take_while(u8::is_ascii_whitespace).count();
        let margin = lines.clone().map(indentation).min().unwrap_or(0);
        self.braces(|this| {
            for line in lines {
                this.new_line();
                this.text(line[margin..].trim_end());
            }
        });
    }
}

/// `7u8`, `-0.5f32` or `true`. A float that has no digits is given by its bits.
pub fn literal(value: Scalar, ty: Prim) -> impl Display {
    fmt::from_fn(move |f| match ty {
        Prim::Bool => write!(f, "{}", value.show(ty)),
        _ if ty.is_float() && !value.float(ty).is_finite() => {
            write!(f, "bits!({ty}, {:#x})", value.bits())
        }
        _ => write!(f, "{}{ty}", value.show(ty)),
    })
}

/// Whether the constant's [`literal`] starts with a minus sign.
pub fn is_negative(constant: &Constant, ty: Ty) -> bool {
    let (Constant::Scalar(value), Some(prim)) = (constant, ty.as_prim()) else { return false };
    (prim.is_signed() || prim.is_float()) && value.signed(prim) < 0
}
