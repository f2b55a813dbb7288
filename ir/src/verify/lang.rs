//! Checks the library items that the solver and the passes name by identity.

use strum::VariantArray;

use super::{Locate, Located, Rule, require};
use crate::decls::{CallKind, Decls, Def, FnId};
use crate::prim::{BinaryOp, UnaryOp};
use crate::ty::{Mutability, Signature, Ty, TyKind, Tys};
use crate::{EntitySet, Lang, Span};

fn are_declared(decls: &Decls, items: &[Lang]) -> Located {
    let file = decls.modules[decls.entry_module()].file;
    // There is no place for what is missing, but the library's first item is near enough.
    let library = decls.traits.values().find(|it| decls.is_library(it.module));
    let top = library.map_or(Span { file, start: 0, end: 0 }, |it| it.span);
    items.iter().try_for_each(|lang| {
        require!(LangItem, decls.lang.contains_key(lang), "there is no `lang` item `{lang}`")
            .at(top)
    })
}

/// Each trait that the solver may be asked about, with the number of its generics.
fn shapes() -> impl Iterator<Item = (Lang, usize)> {
    let calls = [CallKind::Fn, CallKind::FnMut, CallKind::FnOnce].map(|kind| (kind.lang(), 2));
    let plain = [Lang::Copy, Lang::Drop, Lang::Numeric, Lang::Floating].map(|lang| (lang, 1));
    calls
        .into_iter()
        .chain(plain)
        .chain([(Lang::Const, 2)])
        .chain(operators().map(|it| (it.lang, it.generics)))
}

/// The method that an operator stands for.
struct Operator {
    lang: Lang,
    method: &'static str,
    generics: usize,
    is_comparison: bool,
}

fn operators() -> impl Iterator<Item = Operator> {
    let operator = |(lang, method), generics, is_comparison| Operator {
        lang,
        method,
        generics,
        is_comparison,
    };
    let unary = [UnaryOp::Neg, UnaryOp::Not].map(|op| operator(op.method(), 1, false));
    let binary = BinaryOp::in_source().map(move |op| {
        operator(op.method(), if op.is_comparison() { 1 } else { 2 }, op.is_comparison())
    });
    unary.into_iter().chain(binary)
}

/// Checks as much as it takes to spell a bound or to ask the solver.
pub fn traits(decls: &Decls) -> Located {
    are_declared(decls, &Lang::TRAITS)?;
    shapes().try_for_each(|(lang, generics)| {
        let Some(&def) = decls.lang.get(&lang) else { return Ok(()) };
        let decl = if let Def::Trait(id) = def { Some(&decls.traits[id]) } else { None };
        let fits = decl.is_some_and(|decl| decl.generics.len() == generics);
        let has_output = lang != Lang::FnOnce || decl.is_some_and(|it| it.assocs.len() == 1);
        require!(LangItem, fits && has_output, "`{lang}` is not the trait that the compiler knows")
            .at(decls.span_of(def))
    })
}

/// Checks the functions that passes write calls to.
pub fn signatures(decls: &Decls) -> Located {
    are_declared(decls, &Lang::RUNTIME).and(are_declared(decls, &[Lang::drop_in_place]))?;
    let has = |function: FnId, generics: usize, params: &[Ty], result: Option<Ty>| {
        let decl = &decls.functions[function];
        let wanted =
            Signature { params: params.into(), result: result.unwrap_or(decl.signature.result) };
        let shown = decls.show(Ty::new(TyKind::FnPtr(wanted)));
        let fits = decl.generics.len() == generics && decl.signature == wanted;
        require!(LangItem, fits, "`{}` should be a `{shown}`", decls.show(function)).at(decl.span)
    };
    let compares = |function: FnId| {
        let first = Tys::identity(&decls.functions[function].generics).first().copied();
        let operand = first.unwrap_or(Ty::HOLE).reference(Mutability::Shared);
        has(function, 1, &[operand; 2], Some(Ty::BOOL))
    };

    for (lang, def) in Lang::VARIANTS.iter().filter_map(|it| Some((*it, *decls.lang.get(it)?))) {
        let Def::Function(id) = def else {
            let is_function = lang.to_string().starts_with(char::is_lowercase);
            require!(LangItem, !is_function, "`{lang}` is not a function").at(decls.span_of(def))?;
            continue;
        };
        match lang {
            Lang::fail => has(id, 0, &[Ty::TEXT, Ty::TEXT, Ty::I32], Some(Ty::NEVER)),
            Lang::text_equal => has(id, 0, &[Ty::TEXT; 2], Some(Ty::BOOL)),
            Lang::before_main | Lang::after_main | Lang::flush_output => {
                has(id, 0, &[], Some(Ty::VOID))
            }
            Lang::partial_lt | Lang::partial_le | Lang::partial_gt | Lang::partial_ge => {
                compares(id)
            }
            _ => Ok(()),
        }?;
    }
    let drop = &decls.traits[decls.lang_trait(Lang::Drop)];
    let first = drop.functions.first().ok_or_else(|| Rule::LangItem.broken("`Drop` has no `drop`"));
    let dropped = Tys::identity(&drop.generics)[0].reference(Mutability::Mut);
    has(*first.at(drop.span)?, 1, &[dropped], Some(Ty::VOID))?;
    have_their_fields(decls)?;
    operators().try_for_each(|operator| {
        let Some(&Def::Trait(id)) = decls.lang.get(&operator.lang) else { return Ok(()) };
        match decls.member(&decls.traits[id].functions, operator.method.into()) {
            None => Ok(()),
            Some(method) if operator.is_comparison => compares(method),
            Some(method) => {
                has(method, operator.generics, &Tys::identity(&decls.traits[id].generics), None)
            }
        }
    })
}

/// Checks the structs whose fields the passes reach by number.
fn have_their_fields(decls: &Decls) -> Located {
    let has = |lang, described: &str, expected: fn(&[Ty]) -> Option<Vec<Ty>>| {
        let Some(&Def::Adt(id)) = decls.lang.get(&lang) else { return Ok(()) };
        let (decl, args) = (&decls.adts[id], Tys::identity(&decls.adts[id].generics));
        let fits =
            expected(&args).is_some_and(|it| it[..] == decls.part_types(Ty::adt(id, args))[..]);
        require!(LangItem, fits && !decl.is_enum(), "a {described}").at(decl.span)
    };
    has(Lang::Box, "`Box<T>` has one field, a `*mut T`", |args| match *args {
        [held] => Some(vec![held.pointer(Mutability::Mut)]),
        _ => None,
    })?;
    has(Lang::Dense, "`Dense<T, S, M>` has a `*mut T`, a `bool` and an `S`", |args| match *args {
        [element, shape, _] => Some(vec![element.pointer(Mutability::Mut), Ty::BOOL, shape]),
        _ => None,
    })?;
    has(Lang::FixedAxis, "`FixedAxis<N, Rest>` has one field, a `Rest`", |args| match *args {
        [_, rest] => Some(vec![rest]),
        _ => None,
    })?;
    has(Lang::RunTimeAxis, "`RunTimeAxis<Rest>` has a `Rest` and an `i32`", |args| match *args {
        [rest] => Some(vec![rest, Ty::I32]),
        _ => None,
    })
}

/// The runtime's functions have their bodies for as long as a pass may add a call of one.
pub fn runtime_is_whole(decls: &Decls, bodies: &EntitySet<FnId>) -> Located {
    Lang::RUNTIME.into_iter().map(|lang| decls.lang_fn(lang)).try_for_each(|function| {
        let is_there = bodies.contains(function) || decls.is_in_prelude(function);
        require!(
            HasBody,
            is_there,
            "`{}` is part of the runtime, but has no body",
            decls.show(function)
        )
        .at(decls.functions[function].span)
    })
}
