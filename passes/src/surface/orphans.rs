//! Refuses an impl of someone else's trait for someone else's type.
//!
//! If any package could write `impl Neg for bool`, two of them could, and a program that used both
//! would have to pick one. So an impl lives in the package of its trait, or of one of the types in
//! its header. Then whoever adds an impl can see every impl that it might overlap.
//!
//! This is Rust's orphan rule (RFC 2451, "Re-rebalancing coherence"). As there, a bare type
//! parameter may not come before the first of the package's own types, since it stands for other
//! packages' types too.

use vx_ir::decls::{Decls, ImplDecl, Package};
use vx_ir::surface::Program;
use vx_ir::traits::TraitRef;
use vx_ir::ty::TyKind;

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "orphans",
    role: Role::Required,
    requires: &[Fact::Declared],
    ensures: &[],
    source: include_str!("orphans.rs"),
    run: Run::SurfaceProgram(run),
};

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = &*program.decls;
    for decl in decls.impls.values() {
        if let Some(of_trait) = decl.of_trait
            && is_orphan(decls, decl, of_trait)
        {
            let (name, ty) = (decls.show(of_trait), decls.show(decl.self_ty));
            let owner = match decls.modules[decl.module].package {
                Package::Named(_) => "package",
                Package::Program | Package::Library => "program",
            };
            let headline = format!("this {owner} cannot implement `{name}` for `{ty}`");
            cx.report(
                Diagnostic::new(Code::OrphanImpl, decl.span, headline)
                    .label(format!("neither the trait nor the type is the {owner}'s own"))
                    .help(format!(
                        "wrap `{ty}` in a struct of your own, and implement the trait for that"
                    ))
                    .contained(),
            );
        }
    }
}

fn is_orphan(decls: &Decls, decl: &ImplDecl, of_trait: TraitRef) -> bool {
    let is_own = |module| decls.modules[module].package == decls.modules[decl.module].package;
    if is_own(decls.traits[of_trait.id].module) {
        return false;
    }
    for mut ty in of_trait.args {
        while let TyKind::Ref(_, target) = ty.kind() {
            ty = target;
        }
        match ty.kind() {
            TyKind::Adt(adt, _) if is_own(decls.adts[adt].module) => return false,
            TyKind::Param(_) => return true,
            _ => {}
        }
    }
    true
}
