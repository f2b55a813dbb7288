//! Gives every item a declaration: a name, an id and its types.
//!
//! Items may come in any order and refer to each other, so this takes two steps. The first gives
//! each item an id and files it under its name. With all names known, the second works out the
//! types in fields, bounds and signatures. From here on, a body can be checked knowing nothing of
//! other bodies, which is what lets functions be compiled in parallel.
//!
//! The syntax tree does not change. The first dump that shows declarations is `infer`'s.

mod functions;
mod integer_consts;
mod names;
mod opaques;
mod types;

use std::sync::Arc;

use vx_ir::decls::{AdtId, AliasId, ImplId, TraitId};
use vx_ir::machine::Machine;
use vx_ir::surface::{self, Program};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "declare",
    role: Role::Required,
    requires: &[Fact::NoMacros, Fact::NoDerives, Fact::NoReceiverShorthand, Fact::NoImplTrait],
    ensures: &[Fact::Declared],
    source: include_str!("mod.rs"),
    run: Run::SurfaceProgram(run),
};

/// The syntax that each id stands for.
#[derive(Default)]
struct Syntax<'a> {
    adts: vx_ir::PrimaryMap<AdtId, &'a surface::Adt>,
    aliases: vx_ir::PrimaryMap<AliasId, (vx_ir::decls::ModuleId, &'a surface::Alias)>,
    traits: vx_ir::PrimaryMap<TraitId, &'a surface::Trait>,
    impls: vx_ir::PrimaryMap<ImplId, &'a surface::Impl>,
    functions: Vec<&'a surface::Function>,
}

fn run(program: &mut Program, cx: &mut Cx) {
    let (mut decls, syntax) = names::declare(program, cx);
    decls.target = cx.config.target;
    match Machine::declared(program.sites().cloned().collect()) {
        Ok(machine) => decls.machine = machine,
        // Only a dump can have got past `machine` like this.
        Err(errors) => return cx.diagnostics.extend(errors),
    }
    integer_consts::evaluate(&mut decls, &syntax);
    types::declare(&mut decls, &syntax, cx);
    let errors_by_function = functions::declare(&mut decls, &syntax, cx);
    for (function, errors) in program.functions_mut().zip(errors_by_function) {
        if !errors.is_empty() {
            Arc::make_mut(function).errors.extend(errors);
        }
    }
    program.decls = Arc::new(decls);
}
