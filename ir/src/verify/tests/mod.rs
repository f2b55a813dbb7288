//! Each test builds a program that is right, breaks one rule, and expects that rule to be named.
//! Every broken program is also printed, since that is when a dump is most needed.

mod cfg;
mod core;

use std::sync::Arc;

use crate::decls::*;
use crate::program::{Local, Program};
use crate::source::FileId;
use crate::ty::{Signature, Ty};
use crate::{EntityRef, EntitySet, Span};

fn span() -> Span {
    Span { file: FileId::new(0), start: 0, end: 0 }
}

fn local(name: Option<&str>, ty: Ty) -> Local {
    Local { name: name.map(Into::into), ty, mutable: false, origin: span().into() }
}

fn empty_program<B>() -> Program<B> {
    let mut decls = Decls::default();
    let (path, package, sees) = ("test".into(), Package::Program, EntitySet::new());
    decls.modules.push(ModuleDecl { path, package, file: span().file, sees });
    Program::new(Arc::new(decls))
}

fn decls<B>(program: &mut Program<B>) -> &mut Decls {
    Arc::make_mut(&mut program.decls)
}

fn body<B: Clone>(program: &mut Program<B>, function: FnId) -> &mut B {
    Arc::make_mut(program.bodies[function].as_mut().expect("the test gave it a body"))
}

fn declare<B>(
    program: &mut Program<B>,
    name: &str,
    generics: &[&str],
    params: &[Ty],
    result: Ty,
) -> FnId {
    decls(program).functions.push(FnDecl {
        name: name.into(),
        module: ModuleId::new(0),
        span: span(),
        owner: Owner::Module,
        kind: FnKind::Defined,
        linkage: Linkage::Internal,
        visibility: Visibility::Private,
        is_unsafe: false,
        has_self: false,
        generics: generics.iter().map(|&name| name.into()).collect(),
        bounds: Vec::new(),
        signature: Signature { params: params.into(), result },
    })
}

#[track_caller]
fn assert_refused(outcome: Result<(), super::Violation>, reason: &str) {
    let message = outcome.expect_err(reason).to_string();
    assert!(message.contains(reason), "expected `{reason}`, found: {message}");
}
