//! Checks that a closure's struct and its code agree, before `lift` and after.

use rustc_hash::FxHashSet;

use super::{Check, Locate, Located, exists, require};
use crate::core::{Body, ExprKind, Program};
use crate::decls::{AdtDecl, AdtId, AdtKind, ClosureDecl, Decls, FnId, Owner, VariantId};
use crate::traits::Solver;
use crate::ty::{Head, Signature, Ty, TyKind, Tys};
use crate::{EntityRef, EntitySet};

fn all(decls: &Decls) -> impl Iterator<Item = (AdtId, &AdtDecl, ClosureDecl)> {
    decls.adts.iter().filter_map(|(id, decl)| match decl.kind {
        AdtKind::Closure(closure) => Some((id, decl, closure)),
        _ => None,
    })
}

pub fn structs(decls: &Decls) -> Located {
    all(decls).try_for_each(|(id, decl, closure)| {
        let checked = closure.lambda.map_or(Ok(()), |it| matches_lambda(decls, id, closure, it));
        checked.at(decl.span).map_err(|violation| violation.inside(decls.show(id)))
    })
}

/// Once there are no nested functions, every struct must say where its code went.
pub fn are_lifted(decls: &Decls) -> Located {
    all(decls).try_for_each(|(id, decl, closure)| {
        require!(ClosureCode, closure.lambda.is_some(), "`{}` names no lambda", decls.show(id))
            .at(decl.span)
    })
}

fn matches_lambda(decls: &Decls, id: AdtId, closure: ClosureDecl, lambda: FnId) -> Check {
    let (decl, lambda) = (&decls.adts[id], exists(decls.functions.get(lambda), "its lambda")?);
    let has_generics = lambda.generics == decl.generics;
    require!(ClosureCode, has_generics, "its lambda has other generics than it has")?;

    let solver = Solver::new(decls, &decl.bounds);
    let normalized = |signature: Signature| signature.map(|ty| solver.normalize(ty));
    let own_type = Ty::adt(id, Tys::identity(&decl.generics));
    let wanted = normalized(lambda_signature(own_type, closure, closure.signature));
    let shown = decls.show(Ty::new(TyKind::FnPtr(wanted)));
    require!(ClosureCode, normalized(lambda.signature) == wanted, "its lambda is not a `{shown}`")?;
    lambda.bounds.iter().try_for_each(|bound| {
        let holds = decl.bounds.contains(bound) || solver.satisfies(bound.predicate);
        require!(ClosureCode, holds, "only its lambda needs `{}`", decls.show(bound.predicate))
    })
}

/// The signature of the code of a closure of type `ty`, which is called with `call`.
pub fn lambda_signature(ty: Ty, closure: ClosureDecl, call: Signature) -> Signature {
    let environment = closure.kind.borrow().map_or(ty, |mutability| ty.reference(mutability));
    Signature { params: [environment].into_iter().chain(call.params).collect(), ..call }
}

/// Each closure type, and each struct that `function` has still to lift, has its code just once.
pub fn have_their_code(decls: &Decls, function: FnId, body: &Body) -> Located {
    let (mut closures, mut lambdas) = (EntitySet::new(), FxHashSet::default());
    for (id, expr) in body.exprs.iter() {
        match (&expr.kind, expr.ty.kind()) {
            (ExprKind::Closure(closure), _) => {
                let is_new = closures.insert(closure.id);
                require!(ClosureType, is_new, "there are two of `closure#{}`", closure.id.index())
            }
            (ExprKind::Lambda(_), TyKind::Adt(adt, _)) => {
                let is_own = matches!(decls.adts[adt].kind,
                    AdtKind::Closure(it) if it.parent == function && it.lambda.is_none());
                let is_new = is_own && lambdas.insert(adt);
                require!(ClosureCode, is_new, "the code of `{}` is elsewhere", decls.show(adt))
            }
            _ => Ok(()),
        }
        .at(body.exprs.span(id))?;
    }
    body.closures.keys().try_for_each(|id| {
        require!(ClosureType, closures.contains(id), "there is no `closure#{}`", id.index())
            .at(decls.functions[function].span)
    })
}

/// Before `lift`, the code of each struct is in its parent.
pub fn await_lifting(program: &Program) -> Located {
    let exprs = program.functions().flat_map(|(_, body)| body.exprs.iter());
    let lambdas = exprs.filter(|(_, expr)| matches!(expr.kind, ExprKind::Lambda(_)));
    let heads: FxHashSet<_> = lambdas.filter_map(|(_, expr)| expr.ty.head()).collect();
    all(&program.decls).try_for_each(|(id, decl, closure)| {
        let has_code = closure.lambda.is_some() || heads.contains(&Head::Adt(id));
        require!(ClosureCode, has_code, "`{}` has no code", program.decls.show(id)).at(decl.span)
    })
}

/// A lifted lambda quantifies over exactly the type parameters that it uses. One too few is an
/// unbound variable, which the check of types finds. One too many makes instances that differ in nothing.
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
    pending.extend(decls.field_types(own_type, VariantId::ONLY));
    // The `U` of `F : Fn() -> U` is needed to say what `F` is.
    pending.extend(decl.bounds.iter().flat_map(|bound| bound.predicate.types().skip(1)));
    let mut words = FxHashSet::default();
    for (_, expr) in body.exprs.iter() {
        expr.for_each_type(&mut |ty| pending.push(ty));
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
        require!(LambdaGenerics, is_used, "the lambda binds `{name}`, but does not use it")
            .at(decl.span)
    })
}
