//! `impl Trait` in the result of the function that is being checked.
//!
//! Inside the function each is an unknown like any other, which must keep the promises made for it.

use vx_ir::Origin;
use vx_ir::decls::{Decls, FnId, OpaqueId};
use vx_ir::ty::Ty;

use super::Checker;

impl Checker<'_> {
    /// The result type, as the body sees it.
    pub(super) fn open_result(&mut self, function: FnId, result: Ty) -> Ty {
        let reals: Vec<_> = self.decls.opaques_of(function).map(|id| (id, self.fresh())).collect();
        let real = |id: OpaqueId| {
            let own = reals.iter().find(|(own, _)| *own == id);
            own.expect("a signature can name only its own `impl Trait` types").1
        };
        for &(id, _) in &reals {
            let decl = &self.decls.opaques[id];
            for promise in &decl.promises {
                let promise = promise.predicate.map(|ty| Decls::unveil(ty, &real));
                self.require(promise, Origin::from(decl.span).into());
            }
        }
        let result = Decls::unveil(result, &real);
        self.reals = reals;
        result
    }
}
