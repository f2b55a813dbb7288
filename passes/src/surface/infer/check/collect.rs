//! `collect()` makes a `Vec` where nothing asks for another collection.

use vx_ir::decls::Def;
use vx_ir::traits::Predicate;
use vx_ir::ty::Ty;

use super::Checker;
use crate::pass::prelude::*;
use crate::surface::unify::is_open;

impl Checker<'_> {
    /// Decides the collections that are still open: just `only`, or else all of them.
    pub(super) fn default_collections(&mut self, only: Option<Ty>) {
        let Some(&Def::Adt(vec)) = self.decls.lang.get(&Lang::Vec) else { return };
        let from_iterator = self.decls.lang_trait(Lang::FromIterator);
        let waiting = self.obligations.pending.iter().filter_map(|it| match it.predicate {
            Predicate::Holds(goal) if goal.id == from_iterator => Some(goal.args),
            _ => None,
        });
        for args in waiting.collect::<Vec<_>>() {
            let (collection, item) = (self.unknowns.shallow(args[0]), args[1]);
            if is_open(collection) && only.is_none_or(|only| only == collection) {
                self.unknowns.assume_equal(collection, Ty::adt(vec, [item]));
                self.solve();
            }
        }
    }
}
