//! Checks the declarations of a typed program. The checks of its bodies rely on them.

use rustc_hash::FxHashSet;

use super::types::{Binder, arity};
use super::{Check, Locate, Located, closures, exists, finite, impls, lang, opaques, require};
use crate::EntitySet;
use crate::decls::{AdtDecl, AdtKind, Decls, FnDecl, FnId, FnKind, Intrinsic, Linkage, Owner};
use crate::prim::Prim;
use crate::traits::Predicate;
use crate::ty::{Mutability, Signature, Ty, TyKind, Tys};

/// `bodies` are the functions that have one.
pub fn check(decls: &Decls, bodies: &EntitySet<FnId>) -> Located {
    // Each step may ask the solver about what those before it have checked.
    lang::traits(decls)?;
    types(decls, bodies)?;
    opaques::types(decls, bodies)?;
    finite::check(decls)?;
    impls::check(decls, bodies)?;
    closures::structs(decls)?;
    lang::signatures(decls)?;
    let mut exported = FxHashSet::default();
    decls.functions.iter().try_for_each(|(id, decl)| {
        let is_new = decl.linkage != Linkage::Exported || exported.insert(decl.name);
        require!(Foreign, is_new, "another function is exported as `{}`", decl.name)
            .and_then(|()| function(decls, id, bodies))
            .at(decl.span)
            .map_err(|violation| violation.inside(decls.show(id)))
    })
}

/// A mistake in the signature of a function counts only if the program reaches it.
pub fn is_broken(decls: &Decls, function: FnId, bodies: &EntitySet<FnId>) -> bool {
    let FnDecl { signature, bounds, kind, .. } = &decls.functions[function];
    let bounded = bounds.iter().flat_map(|bound| bound.predicate.types());
    matches!(kind, FnKind::Defined | FnKind::Const)
        && !bodies.contains(function)
        && bounded.chain(signature.params).chain([signature.result]).any(Ty::has_errors)
}

/// Checks every type that a declaration mentions.
fn types(decls: &Decls, bodies: &EntitySet<FnId>) -> Located {
    let binder = |generics| Binder::new(decls, generics, 0);
    for decl in decls.traits.values() {
        let binder = binder(&decl.generics);
        binder.all(decl.defaults.iter().copied().flatten()).at(decl.span)?;
        binder.bounds(&decl.implied).at(decl.span)?;
    }
    for decl in decls.impls.values() {
        let binder = binder(&decl.generics);
        binder.all(decl.types.iter().map(|&(_, ty)| ty).chain([decl.self_ty])).at(decl.span)?;
        decl.of_trait.map_or(Ok(()), |it| binder.predicate(Predicate::Holds(it))).at(decl.span)?;
        binder.bounds(&decl.bounds).at(decl.span)?;
    }
    for (id, decl) in &decls.functions {
        let inherits = decls.inherited_generics(id) <= decl.generics.len();
        require!(Exists, inherits, "`{}` lacks the generics of its trait or impl", decl.name)
            .at(decl.span)?;
        let binder = binder(&decl.generics);
        if let Owner::Instance(of) = decl.owner {
            let generic = exists(decls.functions.get(of.function), "a function").at(decl.span)?;
            arity(generic.name, generic.generics.len(), of.args.len())
                .and(binder.arguments(&generic.generics, &generic.bounds, of.args))
                .at(decl.span)?;
        }
        if !is_broken(decls, id, bodies) {
            let checked = binder.signature(decl.signature).and(binder.bounds(&decl.bounds));
            checked.at(decl.span).map_err(|violation| violation.inside(decls.show(id)))?;
        }
    }
    decls.adts.iter().try_for_each(|(id, decl)| {
        adt(decls, decl).at(decl.span).map_err(|violation| violation.inside(decls.show(id)))
    })
}

fn adt(decls: &Decls, decl: &AdtDecl) -> Check {
    let binder = Binder::new(decls, &decl.generics, 0);
    require!(Exists, decl.is_enum() || decl.variants.len() == 1, "a struct has one variant")?;
    binder.all(decl.variants.values().flat_map(|it| &it.fields).map(|field| field.ty))?;
    if let AdtKind::Closure(closure) = decl.kind {
        binder.signature(closure.signature)?;
    }
    binder.bounds(&decl.bounds)
}

/// Checks what a function's kind and linkage ask of it.
fn function(decls: &Decls, id: FnId, bodies: &EntitySet<FnId>) -> Check {
    let decl = &decls.functions[id];
    let params = decl.signature.params;
    let shown = |signature| decls.show(Ty::new(TyKind::FnPtr(signature)));
    if decl.linkage != Linkage::Internal {
        require!(
            Linkage,
            decl.generics.is_empty(),
            "it is `kept`, `kernel` or `extern`, but generic"
        )?;
        require!(Linkage, bodies.contains(id), "it is `kept`, but has no body")?;
    }
    if decl.linkage == Linkage::Exported || decl.kind == FnKind::Foreign {
        require!(Foreign, decl.suits_c(), "C has no `{}`", shown(decl.signature))?;
    }
    if decls.main == Some(id) {
        require!(Main, decl.suits_main(), "no program starts at a `{}`", shown(decl.signature))?;
    }
    require!(Const, !decl.is_const() || params.is_empty(), "this const has parameters")?;
    match decl.kind {
        FnKind::Hook(provider) => {
            let target = exists(decls.functions.get(provider), "a hook's function")?;
            let is_plain = target.kind == FnKind::Defined && target.generics.is_empty();
            let fits = is_plain && decl.generics.is_empty() && target.signature == decl.signature;
            require!(Hook, fits, "`{}` is not a `{}`", decls.show(provider), shown(decl.signature))
        }
        FnKind::Intrinsic(intrinsic) => {
            let generics = Tys::identity(&decl.generics);
            let fits =
                matches!(generics[..], [only] if signature_of(intrinsic, only) == decl.signature);
            require!(Intrinsic, fits, "the intrinsic is not a `{}`", shown(decl.signature))
        }
        _ => Ok(()),
    }
}

fn signature_of(intrinsic: Intrinsic, ty: Ty) -> Signature {
    let [shared, unique] = [Mutability::Shared, Mutability::Mut].map(|it| ty.pointer(it));
    let (params, result): (&[Ty], _) = match intrinsic {
        Intrinsic::SizeOf | Intrinsic::AlignOf => (&[], Ty::prim(Prim::I64)),
        Intrinsic::Global => (&[], unique),
        Intrinsic::HasDrop | Intrinsic::IsDense | Intrinsic::OnGpu => (&[], Ty::BOOL),
        Intrinsic::BlockMemory => (&[Ty::I32], unique),
        Intrinsic::LanesPerBlock => (&[Ty::I32], Ty::VOID),
        Intrinsic::KernelCode => (&[], Ty::TEXT),
        Intrinsic::Unset | Intrinsic::Undefined => (&[], ty),
        Intrinsic::ReadRaw | Intrinsic::VolatileLoad => (&[shared], ty),
        Intrinsic::WriteRaw | Intrinsic::VolatileStore => (&[unique, ty], Ty::VOID),
        Intrinsic::DropInPlace => (&[unique], Ty::VOID),
        Intrinsic::Leak => (&[ty], Ty::VOID),
    };
    Signature { params: params.into(), result }
}
