//! Checks the declarations of a typed program, and that each lifted lambda matches its struct.

use rustc_hash::FxHashSet;

use super::types::Binder;
use super::{Check, Locate, Located, require};
use crate::core::{Body, ExprKind};
use crate::decls::{AdtDecl, AdtId, AdtKind, ClosureDecl, Decls, FnId, Owner};
use crate::traits::{Predicate, Solver};
use crate::ty::{Signature, Ty, TyKind, Tys};

pub fn check(decls: &Decls) -> Located {
    let binder = |generics| Binder::new(decls, generics, 0);
    for decl in decls.traits.values() {
        let mut binder = binder(&decl.generics);
        binder.all(decl.defaults.iter().copied().flatten()).at(decl.span)?;
        binder.bounds(&decl.implied).at(decl.span)?;
    }
    for decl in decls.impls.values() {
        let mut binder = binder(&decl.generics);
        binder.all(decl.types.iter().map(|&(_, ty)| ty).chain([decl.self_ty])).at(decl.span)?;
        decl.of_trait.map_or(Ok(()), |it| binder.predicate(Predicate::Holds(it))).at(decl.span)?;
        binder.bounds(&decl.bounds).at(decl.span)?;
    }
    for (id, decl) in &decls.functions {
        let inherits = decls.inherited_generics(id) <= decl.generics.len();
        require!(inherits, "`{}` lacks the generics of its trait or impl", decl.name)
            .at(decl.span)?;
        let mut binder = binder(&decl.generics);
        let checked = binder.signature(decl.signature).and_then(|()| binder.bounds(&decl.bounds));
        checked.at(decl.span).map_err(|violation| violation.inside(decls.show(id)))?;
    }
    for (id, decl) in &decls.adts {
        let checked = adt(decls, id, decl);
        checked
            .map_err(|message| format!("in the type `{}`: {message}", decl.name))
            .at(decl.span)?;
    }
    Ok(())
}

fn adt(decls: &Decls, id: AdtId, decl: &AdtDecl) -> Check {
    let mut binder = Binder::new(decls, &decl.generics, 0);
    require!(decl.is_enum() || decl.variants.len() == 1, "a struct has one variant")?;
    binder.all(decl.variants.values().flat_map(|it| &it.fields).map(|field| field.ty))?;
    binder.bounds(&decl.bounds)?;

    let AdtKind::Closure(closure) = decl.kind else { return Ok(()) };
    binder.signature(closure.signature)?;
    let Some(lambda) = closure.lambda else { return Ok(()) };
    let lambda = decls.functions.get(lambda).ok_or("its lambda does not exist")?;
    require!(lambda.generics == decl.generics, "its lambda has other generics than it has")?;

    let own_type = Ty::adt(id, Tys::identity(&decl.generics));
    let solver = Solver::new(decls, &lambda.bounds);
    let normalized = |signature: Signature| signature.map(|ty| solver.normalize(ty));
    let wanted = normalized(lambda_signature(own_type, closure, closure.signature));
    let shown = decls.show(Ty::new(TyKind::FnPtr(wanted)));
    require!(normalized(lambda.signature) == wanted, "its lambda is not a `{shown}`")
}

/// The signature of the code of a closure of type `ty`, which is called with `call`.
pub fn lambda_signature(ty: Ty, closure: ClosureDecl, call: Signature) -> Signature {
    let environment = closure.kind.borrow().map_or(ty, |mutability| ty.reference(mutability));
    Signature { params: [environment].into_iter().chain(call.params).collect(), ..call }
}

/// A lifted lambda quantifies over exactly the type parameters that it uses. One too few is an
/// unbound variable, which [`Binder`] finds. One too many makes instances that differ in nothing.
pub fn lambda_uses_its_generics(decls: &Decls, function: FnId, body: &Body) -> Located {
    let decl = &decls.functions[function];
    if decl.generics.is_empty() || !matches!(decl.owner, Owner::Function(_)) {
        return Ok(());
    }
    let Some(&first) = decl.signature.params.first() else { return Ok(()) };
    let own_type = first.pointee().unwrap_or(first);
    let Some(AdtKind::Closure(closure)) = decls.adt_of(own_type).map(|adt| adt.kind) else {
        return Ok(());
    };
    if closure.lambda != Some(function) {
        return Ok(());
    }

    // The struct's own argument list names every parameter, so it proves nothing.
    let mut seen = FxHashSet::from_iter([own_type]);
    let mut pending = vec![decl.signature.result];
    pending.extend(decl.signature.params);
    pending.extend(decls.field_types(own_type, crate::decls::VariantId::ONLY));
    let mut words = FxHashSet::default();
    for (_, expr) in body.exprs.iter() {
        expr.clone().map_types(&mut |ty| {
            pending.push(ty);
            ty
        });
        if let ExprKind::Mlir(block, _) = &expr.kind {
            words.extend(block.words());
        }
    }
    while let Some(ty) = pending.pop() {
        if ty.has_params() && seen.insert(ty) {
            pending.extend(ty.kind().children());
        }
    }
    decl.generics.iter().enumerate().try_for_each(|(index, &name)| {
        let is_used = seen.contains(&Ty::param(index, name)) || words.contains(name.as_str());
        require!(is_used, "the lambda binds `{name}`, but does not use it").at(decl.span)
    })
}
