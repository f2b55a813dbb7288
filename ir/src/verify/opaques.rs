//! Checks the `impl Trait` results of functions, until `reveal-opaques` replaces them.

use super::rules::Rules;
use super::types::Binder;
use super::{Locate, Located, require};
use crate::core::Body;
use crate::decls::{Decls, Def, FnId};
use crate::ty::Ty;
use crate::{EntitySet, Lang};

pub fn types(decls: &Decls, bodies: &EntitySet<FnId>) -> Located {
    decls.opaques.iter().try_for_each(|(id, decl)| {
        // Which closures there are is checked with the body.
        let binder = Binder::new(decls, &decls.functions[decl.parent].generics, usize::MAX);
        let has_body = bodies.contains(decl.parent);
        let message = if has_body { "lacks its real type" } else { "has a real type, but no body" };
        require!(Opaque, has_body == decl.real.is_some(), "`{}` {message}", decls.show(id))
            .and(binder.all(decl.real))
            .and(if has_body { binder.bounds(&decl.promises) } else { Ok(()) })
            .at(decl.span)
    })
}

pub fn keep_their_promises(rules: &Rules, function: FnId, body: &Body) -> Located {
    let decls = rules.decls;
    for decl in decls.opaques_of(function).map(|id| &decls.opaques[id]) {
        let rules = rules.clone().for_core(function, body.closures.as_values_slice());
        decl.real.map_or(Ok(()), |real| rules.ty(real)).at(decl.span)?;
        for promise in &decl.promises {
            let real = |id| decls.opaques[id].real.unwrap_or(Ty::ERROR);
            let promise = promise.predicate.map(|ty| Decls::unveil(ty, &real));
            // Whether a closure is `Copy` is for `reveal-opaques` to tell the user.
            let is_copy =
                promise.as_trait().is_some_and(|it| decls.is_lang(Def::Trait(it.id), Lang::Copy));
            let is_kept = is_copy || rules.solver.satisfies(promise);
            require!(Opaque, is_kept, "it promises `{}`", decls.show(promise)).at(decl.span)?;
        }
    }
    Ok(())
}

pub fn are_revealed(decls: &Decls) -> Located {
    decls
        .opaques
        .values()
        .try_for_each(|decl| require!(Opaque, false, "Cfg has no `impl Trait`").at(decl.span))
}
