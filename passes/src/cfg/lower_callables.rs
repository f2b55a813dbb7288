//! Turns each call of a value into a call of a function, or through a function pointer.
//!
//! ```vx-before
//! let _1: i32 = _0.call(2i32)
//! ```
//! ```vx-after
//! let _1: i32 = main::lambda#0(_0, 2i32)
//! ```
//!
//! Now that types are known, the type of a closure names its lambda, so the call is direct and can
//! be inlined. A `|A| -> R` hides the type of what it calls. It is a pointer to that callable, and a
//! pointer to a *thunk*: a small function that knows the type and makes the call.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vx_ir::cfg::{Body, Operand, Place, Program, Rvalue, Statement, Step, Terminator};
use vx_ir::decls::{AdtKind, Callee, Decls, FnDecl, FnId, Owner, VariantId};
use vx_ir::ty::{Mutability, Ty, TyKind};
use vx_ir::{Origin, PrimaryMap};

use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "lower-callables",
    role: Role::Required,
    requires: &[Fact::Monomorphic],
    ensures: &[Fact::NoCallables],
    source: include_str!("lower_callables.rs"),
    run: Run::CfgProgram(run),
};

struct Lowerer<'a> {
    decls: &'a mut Decls,
    instances: FxHashMap<Callee, FnId>,
    thunks: Vec<(FnId, Body)>,
    /// The statements of the current block, so far.
    done: Vec<Statement>,
}

fn run(program: &mut Program, _: &mut Cx) {
    let decls = Arc::make_mut(&mut program.decls);
    let instances = decls.instances();
    let mut lowerer = Lowerer { decls, instances, thunks: Vec::new(), done: Vec::new() };
    let has_callables = |body: &Body| {
        body.statements().any(|it| matches!(it.value, Rvalue::Invoke(..) | Rvalue::Erase(_)))
    };
    for (function, body) in program.bodies.iter_mut() {
        if let Some(body) = body.as_mut().filter(|body| has_callables(body)) {
            lowerer.lower(function, Arc::make_mut(body));
        }
    }
    for (thunk, body) in lowerer.thunks {
        program.bodies[thunk] = Some(Arc::new(body));
    }
}

impl Lowerer<'_> {
    fn lower(&mut self, function: FnId, body: &mut Body) {
        let first_thunk = self.thunks.len();
        for block in body.blocks.keys() {
            for mut statement in std::mem::take(&mut body.blocks[block].statements) {
                let (origin, mut left_over) = (statement.origin, None);
                statement.value = match statement.value {
                    Rvalue::Invoke(callable, args) => {
                        left_over =
                            self.left_over(body, &callable).filter(|_| statement.ty != Ty::NEVER);
                        self.call(body, callable, args, statement.origin)
                    }
                    Rvalue::Erase(callable) => {
                        let name = format!("thunk#{}", self.thunks.len() - first_thunk).into();
                        self.erase(body, callable, statement.ty, (function, name), statement.origin)
                    }
                    other => other,
                };
                self.done.push(statement);
                self.done.extend(left_over.map(|value| Statement {
                    target: None,
                    value,
                    ty: Ty::VOID,
                    origin,
                }));
            }
            body.blocks[block].statements = std::mem::take(&mut self.done);
        }
    }

    /// Generic code gives an `FnOnce` away by calling it. If its lambda only borrows it, it is still
    /// there to be dropped.
    fn left_over(&self, body: &Body, callable: &Operand) -> Option<Rvalue> {
        let Operand::Move(place) = callable else { return None };
        let AdtKind::Closure(closure) = self.decls.adt_of(body.place_type(place, self.decls))?.kind
        else {
            return None;
        };
        closure.kind.borrow().map(|_| Rvalue::Drop(place.clone()))
    }

    fn compute(&mut self, body: &mut Body, value: Rvalue, ty: Ty, origin: Origin) -> Place {
        let target: Place = body.add_temporary(ty, origin).into();
        self.done.push(Statement { target: Some(target.clone()), value, ty, origin });
        target
    }

    fn call(
        &mut self,
        body: &mut Body,
        callable: Operand,
        mut args: Vec<Operand>,
        origin: Origin,
    ) -> Rvalue {
        let given = body.operand_type(&callable, self.decls);
        let (mut place, mut ty) =
            (callable.place().expect("no constant is callable").clone(), given);
        while let TyKind::Ref(_, target) = ty.kind() {
            (place, ty) = (place.then(Step::Deref), target);
        }
        match (ty.kind(), self.decls.adt_of(ty).map(|adt| adt.kind)) {
            (TyKind::DynFn(_), _) => {
                let [env, func] = [0, 1].map(|index| {
                    Operand::Copy(place.clone().then(Step::Field(VariantId::ONLY, index)))
                });
                args.insert(0, env);
                Rvalue::Invoke(func, args)
            }
            (_, Some(AdtKind::Closure(closure))) => {
                let env = match closure.kind.borrow() {
                    None => Operand::Move(place),
                    Some(mutability) if given == ty.reference(mutability) => callable,
                    Some(mutability) => {
                        // The call gets a copy, and what it changes must not reach the original.
                        if given == ty && matches!(callable, Operand::Copy(_)) {
                            place = self.compute(body, Rvalue::Use(callable), ty, origin);
                        }
                        let borrowed = self.compute(
                            body,
                            Rvalue::Borrow(mutability, place),
                            ty.reference(mutability),
                            origin,
                        );
                        if mutability == Mutability::Mut {
                            Operand::Move(borrowed)
                        } else {
                            Operand::Copy(borrowed)
                        }
                    }
                };
                args.insert(0, env);
                let lambda = self.decls.lambda_of(ty).expect("`lift` ran");
                Rvalue::Call(
                    self.instances.get(&lambda).map_or(lambda, |&instance| instance.into()),
                    args,
                )
            }
            _ => Rvalue::Invoke(Operand::Copy(place), args),
        }
    }

    fn erase(
        &mut self,
        body: &mut Body,
        callable: Operand,
        erased: Ty,
        name: (FnId, Symbol),
        origin: Origin,
    ) -> Rvalue {
        let func_ty = self.decls.field_types(erased, VariantId::ONLY)[1];
        let thunk = self.thunk(body.operand_type(&callable, self.decls), func_ty, name, origin);
        let env = self.compute(body, Rvalue::Cast(callable), Ty::ERASED, origin);
        let func = self.compute(body, Rvalue::Function(thunk.into()), func_ty, origin);
        Rvalue::Construct(VariantId::ONLY, vec![Operand::Copy(env), Operand::Copy(func)])
    }

    /// `fn thunk(env, args..) { (env as Reference)(args..) }`.
    fn thunk(
        &mut self,
        reference: Ty,
        func_ty: Ty,
        (parent, name): (FnId, Symbol),
        origin: Origin,
    ) -> FnId {
        let TyKind::FnPtr(signature) = func_ty.kind() else {
            unreachable!("`func` is a function pointer")
        };
        let mut body = Body {
            param_count: signature.params.len(),
            locals: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
        };
        let solver = vx_ir::traits::Solver::new(self.decls, &[]);
        let param = |ty: Ty| Operand::read(body.add_temporary(ty, origin).into(), ty, &solver);
        let mut args: Vec<Operand> = signature.params.into_iter().map(param).collect();

        let outer = std::mem::take(&mut self.done);
        let callable = self.compute(&mut body, Rvalue::Cast(args.remove(0)), reference, origin);
        let call = self.call(&mut body, Operand::Copy(callable), args, origin);
        let result = self.compute(&mut body, call, signature.result, origin);
        let entry = body.add_block(origin);
        body.blocks[entry].statements = std::mem::replace(&mut self.done, outer);
        if signature.result != Ty::NEVER {
            let solver = vx_ir::traits::Solver::new(self.decls, &[]);
            body.blocks[entry].terminator =
                Terminator::Return(Operand::read(result, signature.result, &solver));
        }

        let module = self.decls.functions[parent].module;
        let thunk = self.decls.functions.push(FnDecl::synthetic(
            name,
            module,
            origin.span,
            Owner::Function(parent),
            signature,
        ));
        self.thunks.push((thunk, body));
        thunk
    }
}
