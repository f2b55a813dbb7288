use std::sync::Arc;

use super::{assert_refused, body, declare, decls, empty_program, local, span};
use crate::core::ExprKind::*;
use crate::core::{self, Body, ExprId, ExprKind, LocalId, Pat, PatKind, Program};
use crate::decls::*;
use crate::prim::{self, BinaryOp, LogicOp, Prim};
use crate::print::{self, Filter};
use crate::traits::{Predicate, TraitRef};
use crate::tree::Tree;
use crate::ty::{Mutability, Signature, Ty, Tys};
use crate::{EntityRef, Fact, PrimaryMap, verify};

impl Body {
    fn add(&mut self, kind: ExprKind, ty: Ty) -> ExprId {
        self.exprs.add(span(), kind.of(ty))
    }

    fn number(&mut self, value: u128) -> ExprId {
        self.add(Constant(prim::Constant::Scalar(Prim::I32.wrap(value))), Ty::I32)
    }

    fn boolean(&mut self) -> ExprId {
        self.add(Constant(prim::Constant::Scalar(true.into())), Ty::BOOL)
    }

    fn read(&mut self, local: LocalId) -> ExprId {
        self.add(Local(local), self.locals[local].ty)
    }

    fn variable(&mut self, name: &str, ty: Ty) -> LocalId {
        self.locals.push(local(Some(name), ty))
    }

    /// `{ let local = value; rest }`.
    fn bind(&mut self, local: LocalId, value: ExprId, rest: ExprId) -> ExprId {
        let kind = PatKind::Bind { local, by_ref: None, inner: None };
        let pat = Pat { kind, ty: self.locals[local].ty, span: span() };
        let statement = self.add(Let(Box::new(pat), value), Ty::VOID);
        self.add(Block(vec![statement], Some(rest)), self.exprs[rest].ty)
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        self.add(Binary(op, left, right), self.exprs[left].ty)
    }
}

fn define(program: &mut Program, function: FnId, root: impl FnOnce(&mut Body) -> ExprId) {
    let mut body = Body {
        params: Vec::new(),
        locals: PrimaryMap::new(),
        labels: PrimaryMap::new(),
        closures: PrimaryMap::new(),
        exprs: Tree::default(),
        root: ExprId::new(0),
    };
    let types = program.decls.functions[function].signature.params;
    body.params = types.into_iter().map(|ty| body.variable("x", ty)).collect();
    body.root = root(&mut body);
    program.bodies[function] = Some(Arc::new(body));
}

/// `fn f(x: i32) -> i32`.
fn function(root: impl FnOnce(&mut Body) -> ExprId) -> Program {
    let mut program = empty_program();
    let f = declare(&mut program, "f", &[], &[Ty::I32], Ty::I32);
    define(&mut program, f, root);
    program
}

fn check(program: &Program) -> Result<(), verify::Violation> {
    assert_ne!(print::core(program, &Filter::default()), "");
    verify::core(program, &[])
}

fn param(index: usize, name: &str) -> Ty {
    Ty::param(index, name.into())
}

/// The struct of a closure of `parent` that captures nothing and has type `Fn(ty) -> ty`.
fn closure_struct(program: &mut Program, parent: FnId, generics: &[&str], ty: Ty) -> Ty {
    let signature = Signature { params: [ty].into(), result: ty };
    let kind =
        AdtKind::Closure(ClosureDecl { parent, kind: CallKind::Fn, signature, lambda: None });
    let (name, generics): (_, Vec<_>) =
        ("closure#0".into(), generics.iter().map(|&it| it.into()).collect());
    let variant =
        VariantDecl { name, span: span(), shape: Shape::Named, fields: vec![], discriminant: 0 };
    let (args, variants) = (Tys::identity(&generics), [variant].into_iter().collect());
    let module = ModuleId::new(0);
    let decl = AdtDecl { name, module, span: span(), kind, generics, bounds: vec![], variants };
    Ty::adt(decls(program).adts.push(decl), args)
}

/// `|x: ty| x`, lifted out of `fn map<T, U>` with these generics. Also the lambda's id.
fn lifted(generics: &[&str], ty: Ty) -> (Program, FnId) {
    let mut program = empty_program();
    let parent = declare(&mut program, "map", &["T", "U"], &[], Ty::VOID);
    let environment =
        closure_struct(&mut program, parent, generics, ty).reference(Mutability::Shared);
    let lambda = declare(&mut program, "lambda#0", generics, &[environment, ty], ty);
    decls(&mut program).functions[lambda].owner = Owner::Function(parent);
    if let AdtKind::Closure(closure) = &mut decls(&mut program).adts[AdtId::new(0)].kind {
        closure.lambda = Some(lambda);
    }
    define(&mut program, lambda, |ir| ir.read(ir.params[1]));
    (program, lambda)
}

#[test]
fn a_lifted_lambda_may_use_the_type_variables_that_it_binds() {
    let (program, _) = lifted(&["U"], param(0, "U"));
    assert_eq!(check(&program), Ok(()));
    assert_eq!(
        print::core(&program, &Filter::default()),
        "closure map::closure#0<U> {}: Fn(U) -> U = map::lambda#0;

fn map::lambda#0<U>(x: &map::closure#0<U>, x#2: U) -> U {
  x#2
}
"
    );
}

#[test]
fn a_lifted_lambda_may_not_mention_a_type_variable_that_it_does_not_bind() {
    let unbound = "in `map::lambda#0`: the type variable `U` is not bound here";
    // It has no generics at all; it kept its parent's number for `U`; it binds another name there.
    assert_refused(check(&lifted(&[], param(1, "U")).0), unbound);
    assert_refused(check(&lifted(&["U"], param(1, "U")).0), unbound);
    assert_refused(check(&lifted(&["T"], param(0, "U")).0), unbound);

    // The signature is closed, and only the body has it.
    let (mut program, lambda) = lifted(&[], Ty::I32);
    define(&mut program, lambda, |ir| {
        let (zero, x) = (ir.number(0), ir.read(ir.params[1]));
        let pointer = ir.add(Cast(zero), param(1, "U").pointer(Mutability::Mut));
        ir.add(Block(vec![pointer], Some(x)), Ty::I32)
    });
    assert_refused(check(&program), unbound);
}

#[test]
fn a_lifted_lambda_binds_no_more_than_it_uses() {
    assert_refused(check(&lifted(&["T", "U"], param(1, "U")).0), "binds `T`, but does not use it");
}

#[test]
fn a_lifted_lambda_has_the_generics_of_its_struct() {
    let (mut program, lambda) = lifted(&["U"], param(0, "U"));
    decls(&mut program).functions[lambda].generics.push("V".into());
    assert_refused(check(&program), "its lambda has other generics");
}

#[test]
fn a_lambda_is_closed() {
    let with_body = |which: usize| {
        let mut program = function(|ir| ir.number(0));
        let ty = closure_struct(&mut program, FnId::new(0), &[], Ty::I32);
        define(&mut program, FnId::new(0), |ir| {
            let own = [("env", ty.reference(Mutability::Shared)), ("y", Ty::I32)];
            let params = own.map(|(name, ty)| ir.variable(name, ty)).to_vec();
            let body = ir.read([params[1], ir.params[0]][which]);
            let environment = ir.add(Construct(VariantId::ONLY, vec![]), ty);
            let lambda = ir.add(Lambda(Box::new(core::Lambda { params, body, environment })), ty);
            let one = ir.number(1);
            ir.add(Invoke(lambda, vec![one]), Ty::I32)
        });
        program
    };
    assert_eq!(check(&with_body(0)), Ok(()));
    assert_refused(check(&with_body(1)), "a lambda uses the outer variable `x`");
    assert_refused(verify::core(&with_body(0), &[Fact::NoLambdas]), "no nested functions");
}

#[test]
fn a_call_carries_its_type_arguments_and_meets_its_signature() {
    let calling = |args: &[Ty]| {
        let mut program = function(|ir| ir.number(0));
        let id = declare(&mut program, "id", &["T"], &[param(0, "T")], param(0, "T"));
        define(&mut program, id, |ir| ir.read(ir.params[0]));
        define(&mut program, FnId::new(0), |ir| {
            let one = ir.number(1);
            ir.add(Call(Callee { function: id, args: args.into() }, vec![one]), Ty::I32)
        });
        program
    };
    assert_eq!(check(&calling(&[Ty::I32])), Ok(()));
    assert_refused(check(&calling(&[])), "`id` has 1 type parameters, but is given 0");
    assert_refused(
        check(&calling(&[Ty::BOOL])),
        "an argument has type `i32`, but should have `bool`",
    );
    assert_refused(check(&calling(&[Ty::HOLE])), "never inferred");

    let (mut program, id) = (calling(&[Ty::I32]), FnId::new(1));
    let shape = decls(&mut program).traits.push(TraitDecl {
        name: "Shape".into(),
        module: ModuleId::new(0),
        span: span(),
        generics: vec!["Self".into()],
        defaults: vec![None],
        implied: vec![],
        assocs: vec![],
        functions: vec![],
        impls: vec![],
    });
    let bound = Predicate::Holds(TraitRef { id: shape, args: [param(0, "T")].into() });
    decls(&mut program).functions[id].bounds.push(bound.into());
    assert_refused(check(&program), "`id<i32>` needs `i32: Shape`");
    program.bodies[id] = None;
    assert_refused(check(&program), "`id<i32>` is used, but has no body");
}

#[test]
fn expressions_form_a_tree() {
    let shared = function(|ir| {
        let one = ir.number(1);
        ir.binary(BinaryOp::Add, one, one)
    });
    assert_refused(check(&shared), "two parents");
    let cyclic = function(|ir| ir.add(Cast(ExprId::new(0)), Ty::I32));
    assert_refused(check(&cyclic), "two parents");
    let dangling = function(|ir| ir.add(Cast(ExprId::new(9)), Ty::I32));
    assert_refused(check(&dangling), "does not exist");

    let mut stray = function(|ir| [ir.number(1), ir.number(2)][1]);
    assert_refused(check(&stray), "was not discarded");
    body(&mut stray, FnId::new(0)).exprs.discard(ExprId::new(0));
    assert_eq!(check(&stray), Ok(()));
}

#[test]
fn a_variable_may_be_bound_in_two_scopes_but_not_used_outside_them() {
    let scoped = |right: fn(&mut Body, ExprId, LocalId) -> ExprId| {
        function(|ir| {
            let y = ir.variable("y", Ty::I32);
            let (one, read) = (ir.number(1), ir.read(y));
            let left = ir.bind(y, one, read);
            let right = right(ir, left, y);
            ir.binary(BinaryOp::Add, left, right)
        })
    };
    assert_eq!(check(&scoped(|ir, left, _| ir.exprs.duplicate(left))), Ok(()));
    assert_refused(check(&scoped(|ir, _, y| ir.read(y))), "`y` is not in scope");
    let nested = scoped(|ir, left, y| {
        let (two, inner) = (ir.number(2), ir.exprs.duplicate(left));
        ir.bind(y, two, inner)
    });
    assert_refused(check(&nested), "`y` is bound inside its own scope");
}

#[test]
fn a_break_is_inside_its_loop_and_has_its_type() {
    let looping = |value: fn(&mut Body) -> ExprId, is_inside: bool| {
        function(|ir| {
            let (label, value) = (ir.labels.push("outer".into()), value(ir));
            let leave = ir.add(Break(label, Some(value)), Ty::NEVER);
            if is_inside { ir.add(Loop(label, leave), Ty::I32) } else { leave }
        })
    };
    assert_eq!(check(&looping(|ir| ir.number(1), true)), Ok(()));
    assert_refused(check(&looping(|ir| ir.number(1), false)), "`'outer` is not in scope");
    assert_refused(check(&looping(Body::boolean, true)), "the value of a `break` has type `bool`");
}

#[test]
fn only_a_branch_that_finishes_must_have_the_type_of_its_if() {
    let choosing = |otherwise: fn(&mut Body) -> ExprId| {
        function(|ir| {
            let (test, yes, statement) = (ir.boolean(), ir.number(1), otherwise(ir));
            let no = ir.add(Block(vec![statement], None), Ty::VOID);
            ir.add(If(test, yes, Some(no)), Ty::I32)
        })
    };
    let leaves = choosing(|ir| {
        let two = ir.number(2);
        ir.add(Return(Some(two)), Ty::NEVER)
    });
    assert_eq!(check(&leaves), Ok(()));
    assert_refused(check(&choosing(|ir| ir.number(2))), "a branch has type `void`");

    let liar = function(|ir| ir.add(Block(vec![], None), Ty::NEVER));
    assert_refused(check(&liar), "has type `!`, but should have `void`");
}

#[test]
fn operators_have_operands_of_one_type() {
    let mixed = function(|ir| {
        let (one, yes) = (ir.number(1), ir.boolean());
        ir.binary(BinaryOp::Add, one, yes)
    });
    assert_refused(check(&mixed), "`+` does not apply to `i32, bool`");
}

#[test]
fn a_fact_is_checked_only_once_it_is_claimed() {
    let program = function(|ir| {
        let (left, right) = (ir.boolean(), ir.boolean());
        let both = ir.add(Logic(LogicOp::And, left, right), Ty::BOOL);
        ir.add(Cast(both), Ty::I32)
    });
    assert_eq!(verify::core(&program, &[Fact::NoWhile, Fact::NoPatterns]), Ok(()));
    assert_refused(verify::core(&program, &[Fact::NoLogicOperators]), "no `&&` or `||`");
}

#[test]
fn a_dump_has_the_parentheses_and_types_that_it_needs_and_no_more() {
    let program = function(|ir| {
        let [a, b, c, d] = [1, 2, 3, 4].map(|value| ir.number(value));
        let (sum, difference) = (ir.binary(BinaryOp::Add, a, b), ir.binary(BinaryOp::Sub, c, d));
        let value = ir.binary(BinaryOp::Sub, sum, difference);
        let leave = ir.add(Return(Some(value)), Ty::NEVER);
        let (ty, x) = (Ty::tuple([Ty::BOOL]), ir.read(ir.params[0]));
        let (tuple, jump) =
            (ir.add(Construct(VariantId::ONLY, vec![(0, leave)]), ty), ir.variable("jump", ty));
        ir.bind(jump, tuple, x)
    });
    assert_eq!(
        print::core(&program, &Filter::default()),
        "fn f(x: i32) -> i32 {
  let jump#1: (bool,) = ((return 1i32 + 2i32 - (3i32 - 4i32),): (bool,));
  x
}
"
    );
}
