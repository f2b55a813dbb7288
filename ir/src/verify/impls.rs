//! Checks that an impl's members can stand in for its trait's, as `monomorphize` makes them do.

use super::declarations::is_broken;
use super::{Check, Locate, Located, Rule, require};
use crate::EntitySet;
use crate::decls::{Decls, FnId, FnKind, ImplDecl};
use crate::traits::{Solver, TraitRef};
use crate::ty::{Ty, TyKind};

pub fn check(decls: &Decls, bodies: &EntitySet<FnId>) -> Located {
    let impls = decls.impls.values().filter_map(|decl| Some((decl, decl.of_trait?)));
    for (decl, _) in impls.clone() {
        let Some(name) = decl.undecided_parameter() else { continue };
        let message = format!("nothing in this impl's header decides `{name}`");
        return Err(Rule::ImplParameters.broken(message)).at(decl.span);
    }
    for (decl, of_trait) in impls {
        is_complete(decls, decl, of_trait).at(decl.span)?;
        for &function in decl.functions.iter().filter(|&&it| !is_broken(decls, it, bodies)) {
            member(decls, decl, function, bodies)
                .at(decls.functions[function].span)
                .map_err(|violation| violation.inside(decls.show(function)))?;
        }
    }
    Ok(())
}

fn is_complete(decls: &Decls, decl: &ImplDecl, of_trait: TraitRef) -> Check {
    let (solver, declared) = (Solver::new(decls, &decl.bounds), &decls.traits[of_trait.id]);
    let shown = decls.show(of_trait);
    for &assoc in &declared.assocs {
        let given = decl.types.iter().find(|(given, _)| *given == assoc);
        let has_meaning = given.is_some_and(|&(_, ty)| !solver.normalize(ty).has_errors());
        let name = decls.assocs[assoc].name;
        require!(ImplComplete, has_meaning, "this impl of `{shown}` gives no type for `{name}`")?;
    }
    for member in declared.functions.iter().map(|&member| &decls.functions[member]) {
        let is_required = matches!(member.kind, FnKind::Required | FnKind::RequiredConst);
        let is_met = !is_required || decls.member(&decl.functions, member.name).is_some();
        require!(ImplComplete, is_met, "this impl of `{shown}` lacks `{}`", member.name)?;
    }
    declared.implied.iter().try_for_each(|bound| {
        let needed = bound.predicate.substitute(&of_trait.args);
        require!(ImplComplete, solver.satisfies(needed), "`{shown}` needs `{}`", decls.show(needed))
    })
}

fn member(decls: &Decls, owner: &ImplDecl, function: FnId, bodies: &EntitySet<FnId>) -> Check {
    let decl = &decls.functions[function];
    let Some(declared) = decls.declaration_in_trait(function) else {
        let message = format!("the trait has no `{}` with these type parameters", decl.name);
        return Err(Rule::ImplMember.broken(message));
    };
    if is_broken(decls, declared.function, bodies) {
        return Ok(());
    }
    let solver = Solver::for_member(decls, owner, declared);
    let signatures = [decl.signature.map(|ty| solver.normalize(ty)), solver.signature(declared)];
    let [found, wanted] = signatures.map(|signature| Ty::new(TyKind::FnPtr(signature)));
    let (shown, in_trait) = (decls.show(found), decls.show(wanted));
    require!(ImplMember, found == wanted, "it is a `{shown}`, but the trait's is a `{in_trait}`")?;
    // A dump may leave out the impls that only a function with no body would ask for.
    decl.bounds.iter().filter(|_| bodies.contains(function)).try_for_each(|bound| {
        let (holds, shown) = (solver.satisfies(bound.predicate), decls.show(bound.predicate));
        require!(ImplMember, holds, "it needs `{shown}`, which the trait's does not")
    })
}
