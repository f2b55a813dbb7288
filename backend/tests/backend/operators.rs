//! Machine code must compute what `vx_ir::prim` defines.

use strum::VariantArray;
use vx_ir::cfg::{Operand, Place, Rvalue, Step, Terminator};
use vx_ir::decls::FnId;
use vx_ir::prim::{self, BinaryOp, Prim, Scalar, UnaryOp};
use vx_ir::ty::{Mutability, Ty};

use crate::support::{Function, Program, copy, int, param};

fn edge_values(ty: Prim) -> Vec<Scalar> {
    let mut values = if ty.is_float() {
        [0.0, -0.0, 1.5, -300.75, 1e19, 3e38, f64::NEG_INFINITY, f64::NAN].map(|it| ty.float(it))
    } else {
        let [zero, one, seven, past_width, all, alternate] =
            [0, 1, 7, u128::from(ty.bits()) + 3, !0, !0 / 3].map(|bits| ty.wrap(bits));
        [zero, one, seven, past_width, all, alternate, ty.min_value(), ty.max_value()]
    }
    .to_vec();
    values.sort();
    values.dedup();
    values
}

/// One call whose result is known.
struct Case {
    function: FnId,
    arguments: Vec<Operand>,
    expected: Scalar,
    result: Prim,
}

impl Case {
    fn check(&self, f: &mut Function) {
        let ty = Ty::prim(self.result);
        let actual = f.bind(ty, Rvalue::Call(self.function.into(), self.arguments.clone()));
        if !self.result.is_float() {
            return f.check(copy(actual), Operand::scalar(self.expected, self.result));
        }
        if self.expected.float(self.result).is_nan() {
            let is_nan = f.bind(Ty::BOOL, Rvalue::Binary(BinaryOp::Ne, copy(actual), copy(actual)));
            return f.check(copy(is_nan), Operand::scalar(true.into(), Prim::Bool));
        }
        // As bits, because `0.0 == -0.0`.
        let bits = match self.result.bits() {
            16 => Prim::U16,
            32 => Prim::U32,
            _ => Prim::U64,
        };
        let shared = Mutability::Shared;
        let address = f.bind(ty.reference(shared), Rvalue::Borrow(shared, actual.into()));
        let cast = f.bind(Ty::prim(bits).pointer(shared), Rvalue::Cast(copy(address)));
        f.check(copy(Place::from(cast).then(Step::Deref)), Operand::scalar(self.expected, bits));
    }
}

/// Tries each operation that `add` lists for a type on the edge values of that type.
fn agree(add: impl Fn(&mut Program, Prim, &mut Vec<Case>)) {
    for &ty in Prim::VARIANTS {
        let (mut program, mut cases) = (Program::new(""), Vec::new());
        add(&mut program, ty, &mut cases);
        program.main(|f| cases.iter().for_each(|case| case.check(f)));
        for status in program.statuses() {
            let Some(case) = (status as usize).checked_sub(1).map(|it| &cases[it]) else {
                continue;
            };
            let name = program.decls.functions[case.function].name;
            panic!("`{name}` of {:?} is not {}", case.arguments, case.expected.show(case.result));
        }
    }
}

fn define(program: &mut Program, name: &str, params: &[Prim], to: Prim, value: Rvalue) -> FnId {
    let params: Vec<_> = params.iter().map(|&it| Ty::prim(it)).collect();
    program.define(name, &params, Ty::prim(to), |f| copy(f.bind(Ty::prim(to), value)))
}

#[test]
fn binary_operators_agree_with_their_definition() {
    agree(|program, ty, cases| {
        for &op in BinaryOp::VARIANTS.iter().filter(|op| op.accepts(ty)) {
            let result = if op.is_comparison() { Prim::Bool } else { ty };
            let value = Rvalue::Binary(op, copy(param(0)), copy(param(1)));
            let function = define(program, &format!("{op:?}"), &[ty, ty], result, value);
            for a in edge_values(ty) {
                for b in edge_values(ty) {
                    let Ok(expected) = op.apply(ty, a, b) else { continue };
                    let arguments = vec![Operand::scalar(a, ty), Operand::scalar(b, ty)];
                    cases.push(Case { function, arguments, expected, result });
                }
            }
        }
    });
}

#[test]
fn casts_and_unary_operators_agree_with_their_definition() {
    agree(|program, ty, cases| {
        let mut add = |name: String, result, value, apply: &dyn Fn(Scalar) -> Option<Scalar>| {
            let function = define(program, &name, &[ty], result, value);
            cases.extend(edge_values(ty).into_iter().filter_map(|a| {
                let arguments = vec![Operand::scalar(a, ty)];
                Some(Case { function, arguments, expected: apply(a)?, result })
            }));
        };
        for &to in Prim::VARIANTS {
            add(format!("as {to}"), to, Rvalue::Cast(copy(param(0))), &|a| {
                prim::cast(a, ty, to).ok()
            });
        }
        for op in [UnaryOp::Neg, UnaryOp::Not].into_iter().filter(|op| op.accepts(ty)) {
            add(op.to_string(), ty, Rvalue::Unary(op, copy(param(0))), &|a| Some(op.apply(ty, a)));
        }
    });
}

#[test]
fn a_switch_tells_all_values_of_its_type_apart() {
    agree(|program, ty, cases| {
        if ty.is_float() {
            return;
        }
        let values = edge_values(ty);
        let function = program.define("position", &[Ty::prim(ty)], Ty::I32, |f| {
            let arms: Vec<_> = values[1..].iter().map(|&value| (value, f.new_block())).collect();
            let other = f.new_block();
            let mut terminator = Terminator::Switch(copy(param(0)), arms.clone(), other);
            for (position, (_, block)) in (1..).zip(arms) {
                f.end(terminator, block);
                terminator = Terminator::Return(int(position));
            }
            f.end(terminator, other);
            int(0)
        });
        cases.extend((0..).zip(values).map(|(position, value)| {
            let (arguments, result) = (vec![Operand::scalar(value, ty)], Prim::I32);
            Case { function, arguments, expected: result.wrap(position), result }
        }));
    });
}
