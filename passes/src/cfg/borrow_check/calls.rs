//! What a call does with the loans in its arguments: which it returns, and which it stores.

use vx_ir::cfg::{Operand, Rvalue, Statement};
use vx_ir::decls::{FnId, Owner};
use vx_ir::ty::{Signature, Ty, TyKind};

use super::flow::{Flow, State};
use super::loans::{Holds, Source, Sources};

struct Argument {
    holds: Holds,
    /// As the callee's signature has it, in the callee's type parameters.
    declared: Ty,
    actual: Ty,
}

impl Argument {
    /// What the callee can hand on in the guise of a type parameter. That is never the `&` of a
    /// parameter that is declared as one, which is why two results of `next(&mut self)` can coexist.
    fn contents(&self) -> Sources {
        if is_lent(self.declared) { self.holds.deep.clone() } else { self.holds.all() }
    }
}

pub(super) fn is_lent(declared: Ty) -> bool {
    matches!(declared.kind(), TyKind::Ref(..))
}

impl Flow<'_, '_> {
    /// Applies the call's stores to `state`, and gives what its result holds.
    pub(super) fn call(&mut self, statement: &Statement, state: &mut State) -> Holds {
        let (signature, summarised, operands) = self.callee_of(&statement.value);
        let argument = |(operand, declared): (&Operand, Ty)| Argument {
            holds: self.operand(operand, state),
            declared,
            actual: self.body.operand_type(operand, self.decls),
        };
        let args: Vec<Argument> =
            operands.into_iter().zip(signature.params).map(argument).collect();
        if args.iter().filter(|arg| arg.holds != Holds::default()).count() > 1 {
            (0..args.len()).for_each(|target| self.stores(&args, target, state));
        }
        if !self.shapes.can_borrow(statement.ty) {
            return Holds::default();
        }

        let mut result = Holds::default();
        if let Some(summary) = summarised.and_then(|function| self.summaries[function].as_ref()) {
            let passed = |sources: &Sources| {
                sources.0.iter().fold(Sources::default(), |all, source| match *source {
                    Source::Argument(index) => all.with(&args[index as usize].holds.direct),
                    Source::BehindArgument(index) => all.with(&args[index as usize].holds.deep),
                    Source::Loan(_) => unreachable!("a summary speaks only of arguments"),
                })
            };
            result = Holds { direct: passed(&summary.direct), deep: passed(&summary.deep) };
        } else {
            let may_point_in = self.shapes.names_a_reference(signature.result);
            for arg in &args {
                let direct = if may_point_in { arg.holds.all() } else { arg.contents() };
                result.add(&Holds { direct, deep: arg.contents() });
            }
        }
        self.fitting(result, statement.ty)
    }

    /// The declared signature, the function whose body runs if that is known, and the operands.
    fn callee_of<'v>(&self, call: &'v Rvalue) -> (Signature, Option<FnId>, Vec<&'v Operand>) {
        let decls = self.decls;
        match call {
            Rvalue::Call(callee, args) => {
                // A trait's default body says nothing about the impls that replace it.
                let decl = &decls.functions[callee.function];
                let is_final = !matches!(decl.owner, Owner::Trait(_));
                (decl.signature, is_final.then_some(callee.function), args.iter().collect())
            }
            Rvalue::Invoke(callable, args) => {
                let (ty, operands) = (
                    self.body.operand_type(callable, decls),
                    [callable].into_iter().chain(args).collect(),
                );
                match decls.lambda_of(ty) {
                    Some(lambda) if self.solver.signature(lambda).params[0] == ty => (
                        decls.functions[lambda.function].signature,
                        Some(lambda.function),
                        operands,
                    ),
                    _ => {
                        let (_, signature) =
                            self.solver.callable(ty).expect("a verified callee can be called");
                        let params = [ty].into_iter().chain(signature.params).collect();
                        (Signature { params, ..signature }, None, operands)
                    }
                }
            }
            _ => unreachable!("only calls are sent here"),
        }
    }

    /// The callee may put a reference from any other argument wherever its type fits in this one.
    fn stores(&mut self, args: &[Argument], target: usize, state: &mut State) {
        let slots = self.shapes.writable_slots(args[target].actual);
        if slots.is_empty() {
            return;
        }
        let declared_slots = self.shapes.writable_slots(args[target].declared);
        let mut stored = Sources::default();
        for arg in args.iter().enumerate().filter(|it| it.0 != target).map(|it| it.1) {
            if self.shapes.is_only_formatted(arg.actual, args[target].actual) {
                continue;
            }
            if is_lent(arg.declared)
                && declared_slots.iter().any(|&slot| self.shapes.fits(arg.declared, slot))
            {
                stored.add(&arg.holds.direct);
            }
            let inside =
                arg.actual.pointee().filter(|_| is_lent(arg.declared)).unwrap_or(arg.actual);
            let offered = self.shapes.all_slots(inside);
            if offered
                .iter()
                .any(|&offered| slots.iter().any(|&slot| self.shapes.fits(offered, slot)))
            {
                stored.add(&arg.contents());
            }
        }
        let holder = args[target].actual.pointee().unwrap_or(args[target].actual);
        let stored = self.fitting(Holds::any_of(stored), holder);
        self.store(&args[target].holds, &stored, state);
    }
}
