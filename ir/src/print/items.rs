//! The outline of a Core or Cfg dump: declarations, then functions with their headers.

use std::fmt::{self, Display};

use super::Filter;
use super::printer::{Printer, put};
use crate::Symbol;
use crate::decls::{
    AdtDecl, AdtId, AdtKind, Decls, FnDecl, FnId, FnKind, ImplDecl, Linkage, Owner, Shape, TraitId,
    VariantDecl, Visibility,
};
use crate::names::separated;
use crate::program::Program;
use crate::traits::{Bound, Predicate, TraitRef};
use crate::tree::LocalId;
use crate::ty::{Signature, Ty, Tys};

/// The text of a program, with a blank line between its items. `function` prints one body.
pub fn program<B>(
    program: &Program<B>,
    filter: &Filter,
    function: impl Fn(FnId, &B, &mut String),
) -> String {
    let decls = &*program.decls;
    let mut items =
        if filter.function.is_none() { declarations(decls, filter) } else { Vec::new() };

    let is_shown = |&(id, _): &(FnId, _)| decls.functions.is_valid(id) && filter.shows(decls, id);
    let mut functions: Vec<_> = program.functions().filter(is_shown).collect();
    functions.sort_by_cached_key(|&(id, _)| position(decls, id));
    items.extend(functions.into_iter().map(|(id, body)| {
        let mut text = String::new();
        function(id, body, &mut text);
        text
    }));

    items.iter_mut().for_each(|item| item.push('\n'));
    items.join("\n")
}

/// Instances stand where their generic function did, and lambdas follow their parent. So `lift`
/// and `monomorphize` show up in a diff as local changes.
fn position(decls: &Decls, function: FnId) -> Vec<(bool, FnId)> {
    let (mut path, is_lambda) = match decls.functions[function].owner {
        Owner::Instance(of) => (position(decls, of.function), false),
        Owner::Function(parent) => (position(decls, parent), true),
        Owner::Module | Owner::Trait(_) | Owner::Impl(_) => (Vec::new(), false),
    };
    path.push((is_lambda, function));
    path
}

impl<B> Printer<'_, B> {
    /// All of a function up to its opening brace.
    pub fn header(&mut self, function: FnId, params: impl IntoIterator<Item = LocalId>) {
        let (decls, decl) = (self.decls, &self.decls.functions[function]);
        let own = decl.generics.get(decls.inherited_generics(function)..).unwrap_or_default();
        put!(self, "{} {}{}", keywords(decls, decl), decls.show(function), generics(own));
        self.binders(params);
        put!(self, " -> {}", decls.show(decl.signature.result));
        if decl.bounds.is_empty() {
            self.text(" ");
        } else {
            put!(self, "\n {}\n", where_clause(decls, &decl.bounds));
        }
    }
}

/// The words before a function's name, such as `pub unsafe fn`.
fn keywords(decls: &Decls, decl: &FnDecl) -> String {
    let has_own_visibility = match decl.owner {
        Owner::Module => true,
        Owner::Impl(id) => decls.impls[id].of_trait.is_none(),
        Owner::Trait(_) | Owner::Function(_) | Owner::Instance(_) => false,
    };
    let words = [
        (has_own_visibility && decl.visibility == Visibility::Public, "pub"),
        (has_own_visibility && decl.visibility == Visibility::Package, "pub(package)"),
        (decl.linkage == Linkage::Kept, "kept"),
        (decl.is_unsafe, "unsafe"),
        (decl.linkage == Linkage::Exported || decl.kind == FnKind::Foreign, "extern"),
        (matches!(decl.kind, FnKind::Hook(_)), "hook"),
        (matches!(decl.kind, FnKind::Intrinsic(_)), "intrinsic"),
        (true, if decl.is_const() { "const" } else { "fn" }),
    ];
    separated(" ", words.iter().filter(|(applies, _)| *applies).map(|(_, word)| word)).to_string()
}

fn declarations(decls: &Decls, filter: &Filter) -> Vec<String> {
    let shows = |module| filter.library || !decls.is_library(module);
    let adts = decls.adts.iter().filter(|(_, decl)| shows(decl.module));
    let traits = decls.traits.iter().filter(|(_, decl)| shows(decl.module));
    // The names of its functions say all there is to say of a plain `impl Type`.
    let impls = (decls.impls.values()).filter(|decl| {
        shows(decl.module) && (decl.of_trait.is_some() || !decl.generics.is_empty())
    });
    let externals = decls.functions.iter().filter(|(_, decl)| {
        let is_external =
            matches!(decl.kind, FnKind::Foreign | FnKind::Hook(_) | FnKind::Intrinsic(_));
        shows(decl.module) && is_external
    });

    let mut items: Vec<_> = adts.map(|(id, decl)| adt(decls, id, decl)).collect();
    items.extend(traits.map(|(id, _)| trait_(decls, id)));
    items.extend(impls.map(|decl| impl_(decls, decl)));
    items.extend(decls.opaques.iter().filter_map(|(id, decl)| {
        let parent = &decls.functions[decl.parent];
        let real = decls.show(decl.real.filter(|_| shows(parent.module))?);
        let (params, promises) = (generics(&parent.generics), where_clause(decls, &decl.promises));
        Some(format!("opaque {}{params} = {real}{promises};", decls.show(id)))
    }));
    items.extend(externals.map(|(id, decl)| match decl.kind {
        FnKind::Hook(provider) => {
            format!("{} = {};", prototype(decls, id, decls.show(id), &[]), decls.show(provider))
        }
        _ => format!("{};", prototype(decls, id, decls.show(id), &[])),
    }));
    items
}

fn adt(decls: &Decls, id: AdtId, decl: &AdtDecl) -> String {
    let name = format!("{}{}", decls.show(id), generics(&decl.generics));
    let bounds = where_clause(decls, &decl.bounds);
    let all_fields = separated("", decl.variants.values().map(|variant| fields(decls, variant)));
    match decl.kind {
        AdtKind::Struct => format!("struct {name}{all_fields}{bounds};"),
        AdtKind::Closure(closure) => {
            let call = format!("{}{}", closure.kind, signature(decls, closure.signature));
            let lambda = closure.lambda.map(|lambda| format!(" = {}", decls.show(lambda)));
            format!("closure {name}{all_fields}: {call}{}{bounds};", lambda.unwrap_or_default())
        }
        AdtKind::Enum => {
            let mut expected = 0;
            let variants = decl.variants.values().map(|variant| {
                let is_written = variant.discriminant != expected;
                expected = variant.discriminant.wrapping_add(1);
                let value = is_written.then(|| format!(" = {}", variant.discriminant));
                format!("{}{}{},", variant.name, fields(decls, variant), value.unwrap_or_default())
            });
            format!("enum {name}{bounds} {}", members(variants))
        }
    }
}

fn fields(decls: &Decls, variant: &VariantDecl) -> impl Display {
    let types = variant.fields.iter().map(|field| decls.show(field.ty));
    let named =
        variant.fields.iter().map(|field| format!("{}: {}", field.name, decls.show(field.ty)));
    fmt::from_fn(move |f| match variant.shape {
        Shape::Unit => Ok(()),
        Shape::Positional => write!(f, "({})", separated(", ", types.clone())),
        Shape::Named if variant.fields.is_empty() => f.write_str(" {}"),
        Shape::Named => write!(f, " {{ {} }}", separated(", ", named.clone())),
    })
}

fn trait_(decls: &Decls, id: TraitId) -> String {
    let decl = &decls.traits[id];
    let with_default = |(name, default): (&Symbol, &Option<Ty>)| match *default {
        Some(ty) => format!("{name} = {}", decls.show(ty)),
        None => name.to_string(),
    };
    let params: Vec<_> =
        decl.generics.iter().zip(&decl.defaults).skip(1).map(with_default).collect();
    let args = Tys::identity(&decl.generics);
    let given = [Predicate::Holds(TraitRef { id, args }).into()];

    let types = decl.assocs.iter().map(|&assoc| format!("type {};", decls.assocs[assoc].name));
    let functions = decl.functions.iter().map(|&function| {
        let FnDecl { name, kind, .. } = decls.functions[function];
        let default = if matches!(kind, FnKind::Defined | FnKind::Const) { "default " } else { "" };
        format!("{default}{};", prototype(decls, function, name, &given))
    });
    let (name, implied) = (decls.show(id), where_clause(decls, &decl.implied));
    format!("trait {name}{}{implied} {}", generics(&params), members(types.chain(functions)))
}

fn impl_(decls: &Decls, decl: &ImplDecl) -> String {
    let of_trait = decl.of_trait.map(|it| format!("{} for ", decls.show(it))).unwrap_or_default();
    let types = (decl.types.iter())
        .map(|&(assoc, ty)| format!("type {} = {};", decls.assocs[assoc].name, decls.show(ty)));
    let (self_ty, bounds) = (decls.show(decl.self_ty), where_clause(decls, &decl.bounds));
    format!("impl{} {of_trait}{self_ty}{bounds} {}", generics(&decl.generics), members(types))
}

/// The header of a function whose body is not here, without the bounds that are `given` around it.
fn prototype(decls: &Decls, function: FnId, name: impl Display, given: &[Bound]) -> String {
    let decl = &decls.functions[function];
    let own = decl.generics.get(decls.inherited_generics(function)..).unwrap_or_default();
    let bounds: Vec<_> = decl.bounds.iter().copied().filter(|it| !given.contains(it)).collect();
    let (signature, bounds) = (signature(decls, decl.signature), where_clause(decls, &bounds));
    format!("{} {name}{}{signature}{bounds}", keywords(decls, decl), generics(own))
}

fn signature(decls: &Decls, Signature { params, result }: Signature) -> String {
    format!("({}) -> {}", decls.show_list(&params), decls.show(result))
}

fn generics(names: &[impl Display]) -> String {
    if names.is_empty() { String::new() } else { format!("<{}>", separated(", ", names.iter())) }
}

fn where_clause(decls: &Decls, bounds: &[Bound]) -> String {
    match decls.show_bounds(bounds).join(", ") {
        none if none.is_empty() => none,
        clauses => format!(" where {clauses}"),
    }
}

/// `lines` in braces, one to a line.
fn members(lines: impl Iterator<Item = String>) -> String {
    let inside: String = lines.map(|line| format!("\n  {line}")).collect();
    if inside.is_empty() { "{}".into() } else { format!("{{{inside}\n}}") }
}
