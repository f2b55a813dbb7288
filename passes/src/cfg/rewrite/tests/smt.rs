//! What terms and rules mean in SMT-LIB, and how z3 is asked.

use std::collections::BTreeMap;
use std::process::Command;

use indexmap::IndexSet;
use rayon::prelude::*;
use vx_ir::prim::{BinaryOp, Prim, Scalar, UnaryOp};

use super::parts;
use crate::cfg::rewrite::pattern::{Bound, Pattern, Rule, Types, Variable};
use crate::cfg::rewrite::term::{Op, Term};

/// How much z3 may do for one question, in its own count of steps. Unlike a time, that is the same on
/// every run and every machine.
const RESOURCE_LIMIT: u32 = 600_000;

/// Polynomials are multiplied out first: as circuits, even `a * (b + c)` on 16 bits is too hard. Then
/// each case is solved alone.
const FOR_BITS: &str = "(then (using-params simplify :som true) (or-else split-clause skip) \
                        simplify solve-eqs qfbv)";

/// A `bool` is one bit. SMT-LIB's floats are IEEE's, with one NaN.
#[derive(Clone, Copy, PartialEq)]
pub enum Floats {
    Ieee,
    /// The 16-bit ones have 8 bits, and the others a few more.
    Tiny,
    Real,
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub floats: Floats,
    /// Whether `a << n` is written as `a * (1 << n)`, which suits a rule about products.
    pub shifts_multiply: bool,
}

fn bits(value: u128, ty: Prim) -> String {
    format!("(_ bv{} {})", ty.wrap(value).bits(), ty.bits())
}

fn bit(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

impl Meaning {
    pub const PLAIN: Meaning = Meaning { floats: Floats::Ieee, shifts_multiply: false };

    /// The bits of the exponent and of the significand.
    fn format(self, ty: Prim) -> String {
        let exponent = ty.float(f64::INFINITY).bits().count_ones();
        match (self.floats, ty) {
            (Floats::Tiny, Prim::F16) => "3 5".into(),
            (Floats::Tiny, Prim::Bf16) => "4 4".into(),
            (Floats::Tiny, Prim::F32) => "4 7".into(),
            (Floats::Tiny, _) => "5 8".into(),
            _ => format!("{exponent} {}", ty.bits() - exponent),
        }
    }

    fn sort(self, ty: Prim) -> String {
        match ty.is_float() {
            true if self.floats == Floats::Real => "Real".into(),
            true => format!("(_ FloatingPoint {})", self.format(ty)),
            false => format!("(_ BitVec {})", ty.bits()),
        }
    }

    pub fn constant(self, value: Scalar, ty: Prim) -> String {
        match ty.is_float() {
            true if self.floats == Floats::Real => format!("{:?}", value.float(ty)),
            true if self.floats == Floats::Tiny => {
                format!(
                    "((_ to_fp {}) RNE {})",
                    self.format(ty),
                    Meaning::PLAIN.constant(value, ty)
                )
            }
            true => format!("((_ to_fp {}) {})", self.format(ty), bits(value.bits(), ty)),
            false => bits(value.bits(), ty),
        }
    }

    /// The term's value. What it needs in order not to trap is added to `needs`.
    pub fn term(self, term: &Term, operands: &[String], needs: &mut Vec<String>) -> String {
        let (ty, width) = (term.operand_ty, term.operand_ty.bits());
        match (term.op, operands) {
            (Op::Constant(value), _) => self.constant(value, ty),
            (Op::Select, [p, a, b]) => format!("(ite (= {p} #b1) {a} {b})"),
            (Op::Binary(op), [a, b]) if ty.is_float() => self.on_floats(op, a, b, needs),
            (Op::Binary(BinaryOp::Shl), [a, b]) if self.shifts_multiply => {
                format!("(bvmul {a} {})", on_integers(BinaryOp::Shl, ty, &bits(1, ty), b, needs))
            }
            (Op::Binary(op), [a, b]) => on_integers(op, ty, a, b, needs),
            (Op::Unary(UnaryOp::Neg), [a]) if ty.is_float() => format!("(fp.neg {a})"),
            (Op::Unary(UnaryOp::Neg), [a]) => format!("(bvneg {a})"),
            (Op::Unary(UnaryOp::Not), [a]) => format!("(bvnot {a})"),
            (Op::Cast, [a]) if ty == term.ty => a.clone(),
            (Op::Cast, [a]) if ty.is_float() && term.ty.is_float() => {
                format!("((_ to_fp {}) RNE {a})", self.format(term.ty))
            }
            (Op::Cast, [a]) => cast(a, ty, term.ty, needs),
            (Op::IsPowerOfTwo, [a]) if ty.is_float() => {
                let digits =
                    self.format(ty).split(' ').nth(1).and_then(|it| it.parse::<u32>().ok());
                let last = digits.expect("a format is two numbers") - 2;
                let fraction = format!("((_ extract {last} 0) (fp.to_ieee_bv {a}))");
                let is_round = format!("(= {fraction} (_ bv0 {}))", last + 1);
                bit(format!("(and (fp.isNormal {a}) (fp.isPositive {a}) {is_round})"))
            }
            (Op::IsPowerOfTwo, [a]) => {
                let rest = format!("(bvand {a} (bvsub {a} {}))", bits(1, ty));
                bit(format!("(and (distinct {a} {0}) (= {rest} {0}))", bits(0, ty)))
            }
            (Op::Log2, [a]) => {
                needs.push(format!("(distinct {a} {})", bits(0, ty)));
                (1..width).fold(bits(0, ty), |lower, at| {
                    format!(
                        "(ite (= ((_ extract {at} {at}) {a}) #b1) {} {lower})",
                        bits(at.into(), ty)
                    )
                })
            }
            _ => panic!("{term:?} has no meaning here"),
        }
    }

    fn on_floats(self, op: BinaryOp, a: &str, b: &str, needs: &mut Vec<String>) -> String {
        use BinaryOp::*;
        let (real, float) = match op {
            Add => ("+", "fp.add RNE"),
            Sub => ("-", "fp.sub RNE"),
            Mul => ("*", "fp.mul RNE"),
            Div => ("/", "fp.div RNE"),
            Eq => ("=", "fp.eq"),
            Ne => return format!("(bvnot {})", self.on_floats(Eq, a, b, needs)),
            Lt => ("<", "fp.lt"),
            Le => ("<=", "fp.leq"),
            Gt => (">", "fp.gt"),
            Ge => (">=", "fp.geq"),
            _ => panic!("`{op}` on floats has no meaning here"),
        };
        needs.extend(
            (self.floats == Floats::Real && op == Div).then(|| format!("(distinct {b} 0.0)")),
        );
        let value = format!("({} {a} {b})", if self.floats == Floats::Real { real } else { float });
        if op.is_comparison() { bit(value) } else { value }
    }
}

/// Whether [`Meaning::term`] knows it. No rule may use one that it does not.
pub fn has_meaning(term: &Term) -> bool {
    match term.op {
        Op::Cast => term.ty.is_float() == term.operand_ty.is_float(),
        op => !(op == Op::Binary(BinaryOp::Rem) && term.ty.is_float()),
    }
}

fn on_integers(op: BinaryOp, ty: Prim, a: &str, b: &str, needs: &mut Vec<String>) -> String {
    use BinaryOp::*;
    let (sign, width) = (if ty.is_signed() { "s" } else { "u" }, u128::from(ty.bits()));
    let count = format!("(bvand {b} {})", bits(width - 1, ty));
    if let Div | Rem = op {
        let (least, minus_one) = (bits(1 << (width - 1), ty), bits(u128::MAX, ty));
        needs.push(format!("(distinct {b} {})", bits(0, ty)));
        needs.extend(
            ty.is_signed().then(|| format!("(not (and (= {a} {least}) (= {b} {minus_one})))")),
        );
    }
    let name = match op {
        Shl => return format!("(bvshl {a} {count})"),
        Shr => return format!("(bv{}shr {a} {count})", if ty.is_signed() { "a" } else { "l" }),
        Rotate => {
            return format!(
                "(bvor (bvshl {a} {count}) (bvlshr {a} (bvsub {} {count})))",
                bits(width, ty)
            );
        }
        Add => "bvadd",
        Sub => "bvsub",
        Mul => "bvmul",
        // z3 sees that an unsigned division by a power of two is a shift, and not that a signed one has one.
        Div | Rem if ty.is_signed() => {
            let is_negative = |it| format!("(bvslt {it} {})", bits(0, ty));
            let negate_if = |test: String, it: &str| format!("(ite {test} (bvneg {it}) {it})");
            let [x, y] = [a, b].map(|it| negate_if(is_negative(it), it));
            return match op {
                Div => {
                    let differ = format!("(xor {} {})", is_negative(a), is_negative(b));
                    negate_if(differ, &format!("(bvudiv {x} {y})"))
                }
                _ => negate_if(is_negative(a), &format!("(bvurem {x} {y})")),
            };
        }
        Div => "bvudiv",
        Rem => "bvurem",
        BitAnd => "bvand",
        BitOr => "bvor",
        BitXor => "bvxor",
        Eq => "=",
        Ne => "distinct",
        Lt => &format!("bv{sign}lt"),
        Le => &format!("bv{sign}le"),
        Gt => &format!("bv{sign}gt"),
        Ge => &format!("bv{sign}ge"),
    };
    let value = format!("({name} {a} {b})");
    if op.is_comparison() { bit(value) } else { value }
}

fn cast(a: &str, from: Prim, to: Prim, needs: &mut Vec<String>) -> String {
    assert!(!from.is_float() && !to.is_float(), "a cast from {from} to {to} has no meaning here");
    let extend = if from.is_signed() { "sign_extend" } else { "zero_extend" };
    if to == Prim::Usize {
        let wide = format!("((_ {extend} {}) {a})", 128 - from.bits());
        needs.push(format!("(bvult {wide} {})", bits(1 << 63, Prim::U128)));
    }
    match to.bits().checked_sub(from.bits()) {
        Some(more) => format!("((_ {extend} {more}) {a})"),
        None => format!("((_ extract {} 0) {a})", to.bits() - 1),
    }
}

/// A rule at some types, on its way into SMT-LIB.
struct Translation {
    meaning: Meaning,
    types: Types,
    /// The sort of each free name.
    names: BTreeMap<String, String>,
    /// All that the analysis promises of its answers.
    promises: Vec<String>,
}

impl Translation {
    fn name(&mut self, name: String, ty: Prim) -> String {
        self.names.insert(name.clone(), self.meaning.sort(ty));
        name
    }

    fn pattern(&mut self, pattern: &Pattern, ty: Prim, needs: &mut Vec<String>) -> String {
        match *pattern {
            Pattern::Variable(variable) => self.name(format!("{variable:?}"), ty),
            Pattern::Known(bound, variable) => {
                let a = self.name(format!("{variable:?}"), ty);
                let known = self.name(format!("{bound:?}-{a}"), ty);
                let order =
                    |op| format!("(= #b1 {})", on_integers(op, ty, &known, &a, &mut vec![]));
                self.promises.push(match bound {
                    Bound::zeros => format!("(= (bvand {known} {a}) {})", bits(0, ty)),
                    Bound::ones => format!("(= (bvand {known} {a}) {known})"),
                    Bound::least => order(BinaryOp::Le),
                    Bound::most => order(BinaryOp::Ge),
                });
                known
            }
            _ => {
                let (term, operands) = pattern.open(ty, self.types);
                let operands = operands.iter().enumerate();
                let operands: Vec<_> =
                    operands.map(|(at, it)| self.pattern(it, term.type_at(at), needs)).collect();
                self.meaning.term(&term, &operands, needs)
            }
        }
    }
}

/// Asks for values for which the left side has a value and the guards hold, but the right side traps
/// or differs. So `unsat` is a proof. It takes each value of up to `splits` shift counts in turn.
pub fn question(rule: &Rule, types: Types, floats: Floats, splits: usize) -> String {
    let has = |op| {
        let mut all = parts(&rule.left).into_iter().chain(parts(&rule.right));
        all.any(|it| matches!(it, Pattern::Apply(Op::Binary(it), ..) if *it == op))
    };
    let is_power = |it: &Pattern| {
        matches!(it, Pattern::Apply(Op::IsPowerOfTwo, [Pattern::Variable(Variable::k)], _))
    };
    let has_power = rule.guards.iter().any(is_power) && types.of(Variable::k).is_integer();
    let meaning = Meaning { floats, shifts_multiply: has(BinaryOp::Mul) && !has_power };
    let mut it = Translation { meaning, types, names: BTreeMap::new(), promises: Vec::new() };
    let ty = rule.left.own_type(types).expect("a left side has a type of its own");
    let (mut given, mut needs) = (Vec::new(), Vec::new());
    let left = it.pattern(&rule.left, ty, &mut given);
    for guard in rule.guards {
        let holds = it.pattern(guard, Prim::Bool, &mut given);
        given.push(format!("(= {holds} #b1)"));
    }
    let right = it.pattern(&rule.right, ty, &mut needs);
    let [promises, given, needs] = [it.promises, given, needs].map(|all| all.join(" "));
    let mut fails = format!("(and {promises} {given} (not (and {needs} (= {left} {right}))))");

    // A circuit that shifts or divides by any number is hard, but there are few counts and powers.
    if let Some(ty) = types.0[0].filter(|it| it.is_integer()) {
        let (width, low) = (ty.bits(), ty.bits().ilog2());
        let any_case = |variable: Variable, value: &dyn Fn(u32) -> String, fails: &str| {
            let case = |it| format!("(let (({variable:?} {})) {fails})", value(it));
            format!("(or {})", (0..width).map(case).collect::<String>())
        };
        if has_power {
            fails = any_case(Variable::k, &|at| bits(1 << at, ty), &fails);
        }
        for count in
            shift_counts(rule).into_iter().take(splits).filter(|_| !meaning.shifts_multiply)
        {
            let high = format!("((_ extract {} {low}) {count:?})", width - 1);
            fails = any_case(count, &|it| format!("(concat {high} (_ bv{it} {low}))"), &fails);
        }
    }
    let declared = it.names.iter().map(|(name, sort)| format!("(declare-const {name} {sort})"));
    let tactic = match types.0.iter().flatten().any(|it| it.is_float()) {
        true if floats == Floats::Real => "qfnra-nlsat",
        true => "qffp",
        false => FOR_BITS,
    };
    let limit = if floats == Floats::Tiny { 5 * RESOURCE_LIMIT } else { RESOURCE_LIMIT };
    // Unless the answer is `sat`, what follows it is a complaint that there is no model.
    format!(
        "{} (assert {fails}) (set-option :rlimit {limit}) (check-sat-using {tactic}) (get-model)",
        declared.collect::<String>()
    )
}

/// The variables that the left side shifts by.
pub fn shift_counts(rule: &Rule) -> IndexSet<Variable> {
    use BinaryOp::{Rotate, Shl, Shr};
    let count = |part: &Pattern| match *part {
        Pattern::Apply(Op::Binary(Shl | Shr | Rotate), &[_, Pattern::Variable(it)], _) => Some(it),
        _ => None,
    };
    parts(&rule.left).into_iter().filter_map(count).collect()
}

/// What z3 prints for each script.
pub fn ask(scripts: &[impl AsRef<str> + Sync]) -> Vec<String> {
    let run = |scripts: &[_]| {
        let wrap = |it| {
            let script: &str = AsRef::as_ref(it);
            format!("(push) {script} (set-option :rlimit 0) (pop) (echo \"@\")\n")
        };
        let file = tempfile::NamedTempFile::new().expect("there is a place for temporary files");
        std::fs::write(&file, scripts.iter().map(wrap).collect::<String>())
            .expect("the file is ours");
        let output = Command::new("z3").arg("-smt2").arg(file.path()).output();
        let output = output.expect("`./x test` installs z3").stdout;
        let text = String::from_utf8_lossy(&output);
        let answers: Vec<_> = text.split_terminator("@\n").map(|it| it.trim().to_owned()).collect();
        assert_eq!(answers.len(), scripts.len(), "z3 stopped early:\n{text}");
        answers
    };
    scripts.par_chunks(512).flat_map_iter(run).collect()
}
