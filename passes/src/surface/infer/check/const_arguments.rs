//! The arguments for const parameters, and equations between the numbers in types.

use vx_ir::decls::FnDecl;
use vx_ir::surface::Type;
use vx_ir::ty::{Ty, TyKind};

use super::Checker;
use crate::pass::prelude::*;
use crate::surface::scope::{not_a_number, not_a_type};

impl Checker<'_> {
    /// The type or number that is written for the parameter at `index` of a function.
    pub(super) fn written_argument(&mut self, written: &Type, of: &FnDecl, index: usize) -> Ty {
        let argument = self.written(written);
        let is_number = match argument.kind() {
            TyKind::Var(..) | TyKind::Error => return argument,
            TyKind::Number(_) | TyKind::Arithmetic(..) => true,
            _ => self.decls.const_type(self.solver.assumed_traits(), argument).is_some(),
        };
        match (self.decls.takes_number(&of.generics, &of.bounds, index), is_number) {
            (true, false) => self.report(not_a_number(written.span)),
            (false, true) => self.report(not_a_type(written.span)),
            _ => argument,
        }
    }

    /// Tries again the equations that had too many unknowns, and blames `span` for a false one.
    pub(super) fn solve_equations(&mut self, span: Span) {
        for (a, b) in std::mem::take(&mut self.unknowns.postponed) {
            if !self.unknowns.unify(a, b) {
                let headline = format!(
                    "a length or const argument would have to be both {} and {}",
                    self.show(a),
                    self.show(b)
                );
                self.report(Diagnostic::new(Code::ArgumentType, span, headline));
            }
        }
    }
}
