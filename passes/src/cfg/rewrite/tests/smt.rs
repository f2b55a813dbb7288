//! What terms and rules mean in SMT-LIB, and how z3 is asked.

use std::collections::BTreeMap;
use std::process::Command;

use rayon::prelude::*;
use vx_ir::prim::{BinaryOp, Prim, Scalar, UnaryOp};

use crate::cfg::rewrite::pattern::{Bound, Domain, Pattern, Rule, Types, Variable};
use crate::cfg::rewrite::term::{Op, Term};

/// How much z3 may do for one question, in its own count of steps. Unlike a time, that is the same on
/// every run and every machine.
const RESOURCE_LIMIT: u32 = 400_000;

/// Polynomials are multiplied out first. As circuits, even `a * (b + c)` on 16 bits is too hard.
const FOR_BITS: &str = "(then (using-params simplify :som true) qfbv)";

/// A `bool` is one bit. A float is IEEE's, with one NaN, or else a real number.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub has_reals: bool,
}

/// The bits of the exponent and of the significand.
fn format(ty: Prim) -> String {
    let exponent = ty.float(f64::INFINITY).bits().count_ones();
    format!("{exponent} {}", ty.bits() - exponent)
}

fn bits(value: u128, ty: Prim) -> String {
    format!("(_ bv{} {})", ty.wrap(value).bits(), ty.bits())
}

fn bit(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

impl Meaning {
    fn sort(self, ty: Prim) -> String {
        match ty.is_float() {
            true if self.has_reals => "Real".into(),
            true => format!("(_ FloatingPoint {})", format(ty)),
            false => format!("(_ BitVec {})", ty.bits()),
        }
    }

    pub fn constant(self, value: Scalar, ty: Prim) -> String {
        match ty.is_float() {
            true if self.has_reals => format!("{:?}", value.float(ty)),
            true => format!("((_ to_fp {}) {})", format(ty), bits(value.bits(), ty)),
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
            (Op::Binary(op), [a, b]) => on_integers(op, ty, a, b, needs),
            (Op::Unary(UnaryOp::Neg), [a]) if ty.is_float() => format!("(fp.neg {a})"),
            (Op::Unary(UnaryOp::Neg), [a]) => format!("(bvneg {a})"),
            (Op::Unary(UnaryOp::Not), [a]) => format!("(bvnot {a})"),
            (Op::Cast, [a]) if ty == term.ty => a.clone(),
            (Op::Cast, [a]) => cast(a, ty, term.ty, needs),
            (Op::IsPowerOfTwo, [a]) if ty.is_float() => {
                let last = ty.float(f64::INFINITY).bits().trailing_zeros() - 1;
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
        needs.extend((self.has_reals && op == Div).then(|| format!("(distinct {b} 0.0)")));
        let value = format!("({} {a} {b})", if self.has_reals { real } else { float });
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
        Div => &format!("bv{sign}div"),
        Rem => &format!("bv{sign}rem"),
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
    assert_eq!(from.is_float(), to.is_float(), "a cast from {from} to {to} has no meaning here");
    let extend = if from.is_signed() { "sign_extend" } else { "zero_extend" };
    if to == Prim::Usize {
        let wide = format!("((_ {extend} {}) {a})", 128 - from.bits());
        needs.push(format!("(bvult {wide} {})", bits(1 << 63, Prim::U128)));
    }
    match to.bits().checked_sub(from.bits()) {
        _ if to.is_float() => format!("((_ to_fp {}) RNE {a})", format(to)),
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
/// or differs. So `unsat` is a proof.
pub fn question(rule: &Rule, types: Types) -> String {
    let meaning = Meaning { has_reals: rule.domain == Domain::Reals };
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

    // A circuit that divides by any number is far too hard, but there are few powers of two.
    let is_power = |it: &Pattern| {
        matches!(it, Pattern::Apply(Op::IsPowerOfTwo, [Pattern::Variable(Variable::k)], _))
    };
    if rule.guards.iter().any(is_power) && types.of(Variable::k).is_integer() {
        let ty = types.of(Variable::k);
        let case = |at: u32| format!("(and (= k {0}) (let ((k {0})) {fails}))", bits(1 << at, ty));
        fails = format!("(or {})", (0..ty.bits()).map(case).collect::<String>());
    }
    let declared = it.names.iter().map(|(name, sort)| format!("(declare-const {name} {sort})"));
    let tactic = match types.0.iter().flatten().any(|it| it.is_float()) {
        true if meaning.has_reals => "qfnra-nlsat",
        true => "qffp",
        false => FOR_BITS,
    };
    format!("{} (assert {fails}) (check-sat-using {tactic})", declared.collect::<String>())
}

/// What z3 prints for each script.
pub fn ask(scripts: &[impl AsRef<str> + Sync]) -> Vec<String> {
    let run = |scripts: &[_]| {
        let wrap = |it| {
            let script: &str = AsRef::as_ref(it);
            format!(
                "(push) (set-option :rlimit {RESOURCE_LIMIT}) {script} (set-option :rlimit 0) (pop) (echo \"@\")\n"
            )
        };
        let file = tempfile::NamedTempFile::new().expect("there is a place for temporary files");
        std::fs::write(&file, scripts.iter().map(wrap).collect::<String>())
            .expect("the file is ours");
        if let Ok(dir) = std::env::var("KEEP") {
            std::fs::copy(&file, format!("{dir}/{}", file.path().file_name().unwrap().display()))
                .unwrap();
        }
        let output = Command::new("z3").arg("-smt2").arg(file.path()).output();
        let output = output.expect("`./x test` installs z3").stdout;
        let text = String::from_utf8_lossy(&output);
        let answers: Vec<_> = text.split_terminator("@\n").map(|it| it.trim().to_owned()).collect();
        assert_eq!(answers.len(), scripts.len(), "z3 stopped early:\n{text}");
        answers
    };
    scripts.par_chunks(256).flat_map_iter(run).collect()
}
