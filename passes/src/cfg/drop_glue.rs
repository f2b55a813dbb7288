//! Turns each `drop` into a call of a function that is written here for its type.
//!
//! ```vx-before
//! drop!(pair)
//! ```
//! ```vx-after
//! let _6: &mut Pair = &mut pair
//! drop_in_place<Pair>(move _6)
//! ```
//!
//! That function, the *glue*, calls the type's own `drop` if it has one, and then drops the fields
//! in the order of their declaration; for an enum, those of the variant that it holds. A `Box` drops
//! its contents first, since its own `drop` frees them. Where the type turns out to own nothing, as
//! a `T` that became `i32` does, the `drop` just goes.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use vx_ir::cfg::{Body, Operand, Place, Program, Rvalue, Step, Terminator};
use vx_ir::decls::{Callee, Decls, FnDecl, FnId, Owner};
use vx_ir::ownership::Ownership;
use vx_ir::prim::{BinaryOp, Prim};
use vx_ir::traits::Solver;
use vx_ir::ty::{Mutability, Signature, Ty, TyKind};

use super::rebuild::{Writer, box_contents, fields_to_drop};
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "drop-glue",
    role: Role::Required,
    // Calling a closure by value may leave it to be dropped.
    requires: &[Fact::Monomorphic, Fact::ExactDrops, Fact::NoCallables],
    ensures: &[Fact::NoDrops],
    source: include_str!("drop_glue.rs"),
    run: Run::CfgProgram(run),
};

struct Glue<'a> {
    decls: &'a Decls,
    types: Ownership<'a>,
    instances: FxHashMap<Callee, FnId>,
    /// The glue for each type, in the order of the ids that they will get.
    functions: IndexMap<Ty, FnId, FxBuildHasher>,
}

fn run(program: &mut Program, cx: &mut Cx) {
    let decls = &*program.decls;
    let (types, instances) = (Ownership::new(Solver::new(decls, &[])), decls.instances());
    let mut glue = Glue { decls, types, instances, functions: IndexMap::default() };
    // Not in the order of their ids, which differ in a program that was read from a dump.
    let mut functions: Vec<_> = program.functions().map(|(id, _)| id).collect();
    decls.sort_functions(&mut functions);
    for id in functions {
        let body = program.bodies[id].as_mut().expect("only those with bodies were listed");
        if body.statements().any(|statement| matches!(statement.value, Rvalue::Drop(_))) {
            glue.replace_drops(Arc::make_mut(body));
        }
    }
    let mut made = Vec::new();
    while let Some((&ty, _)) = glue.functions.get_index(made.len()) {
        made.push(glue.function_for(ty));
    }
    cx.counts.push(("glue functions", made.len()));
    for (decl, body) in made {
        let id = Arc::make_mut(&mut program.decls).functions.push(decl);
        program.bodies[id] = Some(Arc::new(body));
    }
}

impl Glue<'_> {
    fn replace_drops(&mut self, body: &mut Body) {
        for block in body.blocks.keys() {
            let (mut writer, old) = Writer::reopen(body, block);
            for statement in old.statements {
                writer.origin = statement.origin;
                match statement.value {
                    Rvalue::Drop(place) => {
                        let ty = writer.body.place_type(&place, self.decls);
                        self.drop(&mut writer, place, ty);
                    }
                    _ => writer.keep(statement),
                }
            }
            writer.close(old.terminator, old.origin);
        }
    }

    fn drop(&mut self, writer: &mut Writer, place: Place, ty: Ty) {
        if self.types.needs_drop(ty) {
            let next = FnId::new(self.decls.functions.len() + self.functions.len());
            writer.call_on((*self.functions.entry(ty).or_insert(next)).into(), place, ty);
        }
    }

    fn function_for(&mut self, ty: Ty) -> (FnDecl, Body) {
        let decls = self.decls;
        let generic = decls.lang_fn(Lang::drop_in_place);
        let FnDecl { name, module, span, .. } = decls.functions[generic];
        // The glue for a program's own type is shown with the program.
        let (module, span) = decls.adt_of(ty).map_or((module, span), |adt| (adt.module, adt.span));
        let signature =
            Signature { params: [ty.reference(Mutability::Mut)].into(), result: Ty::VOID };
        let of = Callee { function: generic, args: [ty].into() };

        let mut body =
            Body { param_count: 1, locals: Default::default(), blocks: Default::default() };
        let value =
            Place::from(body.add_temporary(signature.params[0], span.into())).then(Step::Deref);
        let current = body.add_block(span.into());
        let mut writer = Writer { body: &mut body, current, origin: span.into() };
        if let Some(contents) = decls.boxed(ty) {
            self.drop(&mut writer, box_contents(value.clone()), contents);
        }
        if let Some(own) = decls.own_drop(ty) {
            let own = self.types.solver.dispatch(own);
            writer.call_on(
                self.instances.get(&own).map_or(own, |&it| it.into()),
                value.clone(),
                ty,
            );
        }
        if let TyKind::Array(element, length) = ty.kind() {
            self.drop_elements(&mut writer, &value, element, length.length());
        }
        let (fields, is_enum) =
            (fields_to_drop(ty, &mut self.types), decls.adt_of(ty).is_some_and(|it| it.is_enum()));
        writer.for_live_fields(&value, is_enum, &fields, |writer, field, ty| {
            self.drop(writer, field, ty)
        });
        writer.close(Terminator::Return(Operand::VOID), span.into());
        (FnDecl::synthetic(name, module, span, Owner::Instance(of), signature), body)
    }

    fn drop_elements(&mut self, writer: &mut Writer, array: &Place, element: Ty, length: u64) {
        let (number, counter) =
            (|n: u64| Operand::scalar(Prim::U64.wrap(n.into()), Prim::U64), Ty::prim(Prim::U64));
        let index = writer.compute(Rvalue::Use(number(0)), counter);
        let [test, each, after] = [(); 3].map(|()| writer.new_block());
        writer.end(Terminator::goto(test), test);
        let remains = writer.compute(
            Rvalue::Binary(BinaryOp::Lt, Operand::Copy(index.clone()), number(length)),
            Ty::BOOL,
        );
        writer.end(Terminator::If(Operand::Copy(remains), each, after), each);
        self.drop(writer, array.clone().then(Step::Index(index.local)), element);
        writer.push(
            Some(index.clone()),
            Rvalue::Binary(BinaryOp::Add, Operand::Copy(index), number(1)),
            counter,
        );
        writer.end(Terminator::goto(test), after);
    }
}
