//! What `monomorphize` does about the numbers in an instance: it puts in the values of const
//! parameters, and refuses the numbers that turned out to make no sense.

use rustc_hash::FxHashSet;
use vx_ir::cfg::{Body, Operand, Rvalue};
use vx_ir::decls::Decls;
use vx_ir::ty::{Ty, TyKind};

use crate::pass::prelude::*;
use crate::surface::scope::{bad_length, undefined_number};

pub fn put_in(body: &mut Body, decls: &Decls) -> Result<(), Diagnostic> {
    let mut checked = FxHashSet::default();
    for statement in body.statements_mut() {
        let (span, callee) = (statement.origin.span, statement.value.callee());
        for ty in callee.into_iter().flat_map(|it| it.args).chain([statement.ty]) {
            check(ty, decls, span, &mut checked)?;
        }
        if let Some((number, ty)) = callee.and_then(|it| decls.const_argument(it)) {
            let value = number.as_value(ty).ok_or_else(|| {
                let headline =
                    format!("the const argument {} does not fit in `{ty}`", decls.show(number));
                Diagnostic::new(Code::LiteralOutOfRange, span, headline)
            })?;
            statement.value = Rvalue::Use(Operand::scalar(value, ty));
        }
    }
    Ok(())
}

fn check(ty: Ty, decls: &Decls, span: Span, checked: &mut FxHashSet<Ty>) -> Result<(), Diagnostic> {
    if !ty.has_numbers() || !checked.insert(ty) {
        return Ok(());
    }
    let error = match ty.kind() {
        // What is behind a pointer is checked where it is made. It may go on for ever.
        TyKind::Ref(..) | TyKind::Ptr(..) | TyKind::FnPtr(_) | TyKind::DynFn(_) => return Ok(()),
        TyKind::Array(_, length) => bad_length(length, span),
        _ => undefined_number(ty, decls, span),
    };
    error.map_or(Ok(()), Err)?;
    ty.kind()
        .children()
        .chain(decls.part_types(ty))
        .try_for_each(|part| check(part, decls, span, checked))
}
