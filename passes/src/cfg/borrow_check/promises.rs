//! Holds code to the signatures that generic callers trust.
//!
//! A result that is declared as a type parameter or an associated type is taken not to borrow the
//! parameters declared `&` or `&mut`. That is a promise, and whatever stands behind the signature
//! must keep it: the method of an impl, or a closure that is passed for an `Fn` bound.
//!
//! Nor may such a closure store a parameter that the bound declares `&` or `&mut`: the generic code
//! is free to lend it a variable of its own.

use vx_ir::cfg::{Body, Rvalue};
use vx_ir::decls::{Callee, Decls, FnId};
use vx_ir::traits::Predicate;
use vx_ir::ty::{Signature, Ty, TyKind};
use vx_ir::{Code, Diagnostic};

use super::Summaries;
use super::calls::is_lent;
use super::loans::Source;
use super::shapes::Shapes;

pub(super) fn broken_in(
    function: FnId,
    body: &Body,
    summaries: &Summaries,
    shapes: &mut Shapes,
) -> Vec<Diagnostic> {
    let decls = shapes.decls;
    let mut errors = Vec::new();
    let broken = |span, what: &str, promised: Ty| {
        let headline =
            format!("{what} may return a borrow of its `&` parameter, which is not allowed here");
        let why =
            format!("its callers take the `{}` to be free of that parameter", decls.show(promised));
        (Diagnostic::new(Code::Outlives, span, headline), why)
    };
    if let Some(declared) =
        summaries.results[function].as_ref().and(decls.declaration_in_trait(function))
    {
        let (decl, promised) = (&decls.functions[function], &decls.functions[declared.function]);
        // Too little is known of raw pointers to check the library's iterators.
        let borrows = |index: usize, shapes: &mut Shapes| {
            returns_argument(function, index, summaries)
                && !shapes.has_raw_pointer(decl.signature.params[index])
        };
        if breaks(promised.signature, shapes, borrows) {
            let (error, why) =
                broken(decl.span, &format!("`{}`", decl.name), promised.signature.result);
            errors.push(error.secondary(promised.span, why));
        }
    }
    for statement in body.statements() {
        let (Rvalue::Call(callee, _) | Rvalue::Function(callee)) = statement.value else {
            continue;
        };
        for (callable, promised) in callables_of(callee, shapes) {
            let borrows = |index: usize, shapes: &mut Shapes| match (
                decls.lambda_of(callable),
                callable.without_references().kind(),
            ) {
                (Some(lambda), _) => returns_argument(lambda.function, index + 1, summaries),
                (_, TyKind::FnPtr(it) | TyKind::DynFn(it)) => {
                    let lent = it.params[index].pointee().unwrap_or(Ty::VOID);
                    shapes
                        .slots(it.result)
                        .iter()
                        .any(|&slot| shapes.may_point_into(slot, lent, true))
                }
                _ => false,
            };
            if breaks(promised, shapes, borrows) {
                let (error, why) =
                    broken(statement.origin.span, "what is passed here", promised.result);
                errors.push(error.secondary(decls.functions[callee.function].span, why));
            }
            let keeps = |lambda: FnId| {
                let mut lent =
                    (0..promised.params.len()).filter(|&it| is_lent(promised.params[it]));
                lent.any(|it| summaries.stores[lambda].0.contains(&Source::Argument(it as u32 + 1)))
            };
            if lambdas_behind(callable, body, decls).any(keeps) {
                let headline =
                    "the closure that is passed here stores a borrow of its `&` parameter";
                let why = "this may lend it a value that lasts only for that call";
                let error = Diagnostic::new(Code::Outlives, statement.origin.span, headline);
                errors.push(error.secondary(decls.functions[callee.function].span, why));
            }
        }
    }
    errors
}

/// The code of a closure, or of each that `body` turns into a `|A| -> R` of this type.
fn lambdas_behind(callable: Ty, body: &Body, decls: &Decls) -> impl Iterator<Item = FnId> {
    let is_erased = matches!(callable.kind(), TyKind::DynFn(_));
    let statements = is_erased.then(|| body.statements()).into_iter().flatten();
    let erased = statements.filter_map(move |statement| match &statement.value {
        Rvalue::Erase(closure) if statement.ty == callable => {
            Some(body.operand_type(closure, decls))
        }
        _ => None,
    });
    erased.chain([callable]).filter_map(|ty| Some(decls.lambda_of(ty)?.function))
}

/// Whether the result `borrows` some parameter that `promised` says it does not.
fn breaks(
    promised: Signature,
    shapes: &mut Shapes,
    borrows: impl Fn(usize, &mut Shapes) -> bool,
) -> bool {
    let mut lent = (0..promised.params.len()).filter(|&index| is_lent(promised.params[index]));
    promised.result.has_params()
        && !shapes.names_a_reference(promised.result)
        && lent.any(|index| borrows(index, shapes))
}

fn returns_argument(function: FnId, index: usize, summaries: &Summaries) -> bool {
    summaries.results[function]
        .iter()
        .flat_map(|it| it.iter())
        .any(|source| source == Source::Argument(index as u32))
}

/// The type of each callable that a generic function is given, and how the function declares it.
fn callables_of(callee: Callee, shapes: &Shapes) -> Vec<(Ty, Signature)> {
    let decl = &shapes.decls.functions[callee.function];
    let by_bound = decl.bounds.iter().filter_map(|bound| match bound.predicate {
        Predicate::Equals(assoc, args, result) if assoc == shapes.decls.call_output() => {
            let TyKind::Tuple(params) = args[1].kind() else { return None };
            Some((args[0], Signature { params, result }))
        }
        _ => None,
    });
    let by_type = decl.signature.params.into_iter().filter_map(|ty| match ty.kind() {
        TyKind::FnPtr(signature) | TyKind::DynFn(signature) => Some((ty, signature)),
        _ => None,
    });
    by_bound
        .chain(by_type)
        .map(|(ty, signature)| (ty.substitute(&callee.args), signature))
        .collect()
}
