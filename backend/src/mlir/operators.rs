//! Operators and casts, each computing what `vx_ir::prim` defines.
//!
//! Integers wrap, so no operation says `nsw` or `nuw`, and none carries a fast-math flag.

use std::cmp::Ordering;

use melior::dialect::arith::{CmpfPredicate, CmpiPredicate};
use vx_ir::prim::{BinaryOp, Prim, UnaryOp};

use super::builder::{Builder, Value};
use super::halves;

pub fn unary<'c>(build: &Builder<'c>, op: UnaryOp, prim: Prim, a: Value<'c>) -> Value<'c> {
    match op {
        UnaryOp::Neg if prim.is_half() => halves::negate(build, a, prim),
        UnaryOp::Neg if prim.is_float() => build.arithmetic("llvm.fneg", &[a]),
        UnaryOp::Neg => build.arithmetic("llvm.sub", &[build.integer(0, prim), a]),
        UnaryOp::Not => build.arithmetic("llvm.xor", &[a, build.constant(prim.wrap(!0), prim)]),
    }
}

/// A shift's count is below the width.
pub fn binary<'c>(
    build: &Builder<'c>,
    op: BinaryOp,
    prim: Prim,
    a: Value<'c>,
    b: Value<'c>,
) -> Value<'c> {
    use BinaryOp::*;
    use {CmpfPredicate as F, CmpiPredicate as I};

    if prim.is_half() {
        let [a, b] = [a, b].map(|it| halves::widen(build, it, prim));
        let wide = binary(build, op, Prim::F32, a, b);
        return if op.is_comparison() {
            wide
        } else {
            halves::narrow(build, wide, Prim::F32, prim)
        };
    }
    let by_type = |signed, unsigned, float| {
        let integer = if prim.is_signed() { signed } else { unsigned };
        build.arithmetic(if prim.is_float() { float } else { integer }, &[a, b])
    };
    // The `llvm` dialect numbers its predicates as `arith` does.
    let compare = |signed: I, unsigned: I, float: F| {
        let integer = if prim.is_signed() { signed } else { unsigned };
        let (name, predicate) = if prim.is_float() {
            ("llvm.fcmp", float as u64)
        } else {
            ("llvm.icmp", integer as u64)
        };
        build.value(
            name,
            &[a, b],
            &[("predicate", build.number(predicate))],
            build.prim(Prim::Bool),
        )
    };
    match op {
        Add => by_type("llvm.add", "llvm.add", "llvm.fadd"),
        Sub => by_type("llvm.sub", "llvm.sub", "llvm.fsub"),
        Mul => by_type("llvm.mul", "llvm.mul", "llvm.fmul"),
        Div => by_type("llvm.sdiv", "llvm.udiv", "llvm.fdiv"),
        Rem => by_type("llvm.srem", "llvm.urem", "llvm.frem"),
        BitAnd => build.arithmetic("llvm.and", &[a, b]),
        BitOr => build.arithmetic("llvm.or", &[a, b]),
        BitXor => build.arithmetic("llvm.xor", &[a, b]),
        Shl => build.arithmetic("llvm.shl", &[a, b]),
        Shr if prim.is_signed() => build.arithmetic("llvm.ashr", &[a, b]),
        Shr => build.arithmetic("llvm.lshr", &[a, b]),
        Rotate => build.arithmetic("llvm.intr.fshl", &[a, a, b]),
        // With a NaN, an "ordered" predicate is false and an "unordered" one is true.
        Eq => compare(I::Eq, I::Eq, F::Oeq),
        Ne => compare(I::Ne, I::Ne, F::Une),
        Lt => compare(I::Slt, I::Ult, F::Olt),
        Le => compare(I::Sle, I::Ule, F::Ole),
        Gt => compare(I::Sgt, I::Ugt, F::Ogt),
        Ge => compare(I::Sge, I::Uge, F::Oge),
    }
}

pub fn cast<'c>(build: &Builder<'c>, value: Value<'c>, from: Prim, to: Prim) -> Value<'c> {
    let ty = build.prim(to);
    let name = match (from.is_float(), to.is_float(), to.bits().cmp(&from.bits())) {
        _ if from == to => return value,
        _ if from.is_half() => {
            return cast(build, halves::widen(build, value, from), Prim::F32, to);
        }
        _ if to.is_half() => return halves::narrow(build, value, from, to),
        (true, false, _) => return saturate(build, value, to),
        (false, true, _) if from.is_signed() => "llvm.sitofp",
        (false, true, _) => "llvm.uitofp",
        (_, _, Ordering::Equal) => return value,
        (true, true, Ordering::Less) => "llvm.fptrunc",
        (true, true, Ordering::Greater) => "llvm.fpext",
        (false, false, Ordering::Less) => "llvm.trunc",
        (false, false, Ordering::Greater) if from.is_signed() => "llvm.sext",
        (false, false, Ordering::Greater) => "llvm.zext",
    };
    build.convert(name, value, ty)
}

fn saturate<'c>(build: &Builder<'c>, float: Value<'c>, to: Prim) -> Value<'c> {
    let name = if to.is_signed() { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    let integer = build.convert_by_intrinsic(name, float, build.prim(to));
    match to {
        Prim::Usize => {
            build.arithmetic("llvm.intr.umin", &[integer, build.constant(to.max_value(), to)])
        }
        _ => integer,
    }
}

/// A cast in which `None` stands for a pointer or reference.
pub fn cast_or_address<'c>(
    build: &Builder<'c>,
    value: Value<'c>,
    from: Option<Prim>,
    to: Option<Prim>,
) -> Value<'c> {
    match (from, to) {
        (Some(from), Some(to)) => cast(build, value, from, to),
        (Some(from), None) => {
            build.convert("llvm.inttoptr", cast(build, value, from, build.word), build.pointer)
        }
        (None, Some(to)) => build.convert("llvm.ptrtoint", value, build.prim(to)),
        (None, None) => value,
    }
}
