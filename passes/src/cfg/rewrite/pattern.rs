//! The language that rules are written in. A rule is plain data, with no code in it, so the proofs
//! read the very table that the pass uses, and nothing is parsed when the compiler starts.

use vx_ir::prim::{Prim, Scalar};

use super::known_bits::KnownBits;
use super::term::{Op, Term};

/// An equation, which is used from left to right.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// What each of the type variables may stand for.
    pub domain: Domain,
    pub left: Pattern,
    pub right: Pattern,
    /// Each must be known to be `true`.
    pub guards: &'static [Pattern],
    pub hint: Option<Hint>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Domain {
    All,
    /// Integers and `bool`.
    Bits,
    Integers,
    Unsigned,
    Floats,
    /// Floats, as if they were real numbers. Only `--fast-math` allows that.
    Reals,
}

impl Domain {
    pub fn contains(self, ty: Prim) -> bool {
        match self {
            Domain::All => true,
            Domain::Bits => !ty.is_float(),
            Domain::Integers => ty.is_integer(),
            Domain::Unsigned => ty.is_integer() && !ty.is_signed(),
            Domain::Floats | Domain::Reals => ty.is_float(),
        }
    }
}

/// When a rule that gains nothing by itself is worth using. The rule is true without it.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    /// These two have a leaf in common, or each has a constant.
    Related(Variable, Variable),
    /// The term is in the graph with its operands the other way round too.
    WrittenBothWays,
}

/// `a`, `b` and `c` are any values of type `T`; `j` and `k` are constants of it; `p` and `q` are `bool`s.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, strum::EnumCount)]
pub enum Variable {
    a,
    b,
    c,
    j,
    k,
    p,
    q,
}

impl Variable {
    pub fn is_constant(self) -> bool {
        matches!(self, Variable::j | Variable::k)
    }

    pub fn is_bool(self) -> bool {
        matches!(self, Variable::p | Variable::q)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeVariable {
    T,
    U,
    V,
}

/// What each type variable stands for.
#[derive(Clone, Copy, Default, Debug)]
pub struct Types(pub [Option<Prim>; 3]);

impl Types {
    pub fn get(self, variable: TypeVariable) -> Prim {
        self.0[variable as usize].expect("the left side of a rule has each of its type variables")
    }

    pub fn of(self, variable: Variable) -> Prim {
        if variable.is_bool() { Prim::Bool } else { self.get(TypeVariable::T) }
    }
}

#[derive(Debug)]
pub enum Pattern {
    Variable(Variable),
    Literal(Literal),
    /// A constant that the analysis gives for a variable.
    Known(Bound, Variable),
    /// A cast has the type that it is to.
    Apply(Op, &'static [Pattern], Option<TypeVariable>),
}

/// A number takes the type that its place needs.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Number(i128),
    Truth(bool),
    NegativeZero,
    /// The width of its own type.
    Bits,
    Width(TypeVariable),
    IsSigned(TypeVariable),
}

impl Literal {
    pub fn value(self, ty: Prim, types: Types) -> Scalar {
        match self {
            Literal::Number(number) if ty.is_float() => ty.float(number as f64),
            Literal::Number(number) => ty.wrap(number as u128),
            Literal::Truth(truth) => truth.into(),
            Literal::NegativeZero => ty.float(-0.0),
            Literal::Bits => ty.wrap(ty.bits().into()),
            Literal::Width(of) => ty.wrap(types.get(of).bits().into()),
            Literal::IsSigned(of) => types.get(of).is_signed().into(),
        }
    }
}

#[allow(non_camel_case_types)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Bound {
    /// The bits that are known to be zero.
    zeros,
    ones,
    least,
    most,
}

impl Bound {
    pub fn of(self, bits: KnownBits) -> Scalar {
        match self {
            Bound::zeros => bits.zeros(),
            Bound::ones => bits.ones(),
            Bound::least => bits.least(),
            Bound::most => bits.most(),
        }
    }
}

impl Pattern {
    /// Its type, unless it is made of numbers, and so takes that of its place.
    pub fn own_type(&self, types: Types) -> Option<Prim> {
        match *self {
            Pattern::Variable(it) | Pattern::Known(_, it) => Some(types.of(it)),
            Pattern::Literal(Literal::Truth(_) | Literal::IsSigned(_)) => Some(Prim::Bool),
            Pattern::Literal(_) => None,
            Pattern::Apply(_, _, Some(to)) => Some(types.get(to)),
            Pattern::Apply(Op::Binary(op), ..) if op.is_comparison() => Some(Prim::Bool),
            Pattern::Apply(Op::IsPowerOfTwo, ..) => Some(Prim::Bool),
            Pattern::Apply(..) => self.operand_type(types),
        }
    }

    fn operand_type(&self, types: Types) -> Option<Prim> {
        let Pattern::Apply(op, operands, _) = *self else { return None };
        operands[usize::from(op == Op::Select)..].iter().find_map(|it| it.own_type(types))
    }

    /// Its operands, and its outermost term without them, in a place of type `ty`.
    pub fn open(&self, ty: Prim, types: Types) -> (Term, &'static [Pattern]) {
        match *self {
            Pattern::Literal(it) => (Term::leaf(Op::Constant(it.value(ty, types)), ty), &[]),
            Pattern::Apply(op, operands, _) => {
                // Numbers that are compared with each other, as widths are, have room enough.
                let otherwise = if self.own_type(types).is_none() { ty } else { Prim::U64 };
                (Term::new(op, ty, self.operand_type(types).unwrap_or(otherwise)), operands)
            }
            Pattern::Variable(_) | Pattern::Known(..) => unreachable!("a variable is not a term"),
        }
    }

    /// Its value in a place of type `ty`, if `known` settles that and nothing traps.
    pub fn value(
        &self,
        ty: Prim,
        types: Types,
        known: &impl Fn(Variable) -> KnownBits,
    ) -> Option<Scalar> {
        match *self {
            Pattern::Variable(variable) => known(variable).constant(),
            Pattern::Known(bound, variable) => Some(bound.of(known(variable))),
            _ => {
                let (term, operands) = self.open(ty, types);
                term.evaluate(|it| operands[it].value(term.type_at(it), types, known))
            }
        }
    }
}

/// A table of rules, each `"name" for Domain: left => right if guard && guard where hint;`.
macro_rules! rules {
    ($($name:literal for $domain:ident:
        $left:tt => $right:tt $(if $($guard:tt)&&+)? $(where $hint:expr)?;
    )*) => {{
        #[allow(unused_imports)]
        use {
            $crate::cfg::rewrite::pattern::{Hint::*, Variable::*, *},
            $crate::cfg::rewrite::term::Op,
            vx_ir::prim::{BinaryOp, UnaryOp},
        };
        &[$(Rule {
            name: $name,
            domain: Domain::$domain,
            left: pattern!($left),
            right: pattern!($right),
            guards: &[$($(pattern!($guard)),+)?],
            hint: pattern!(@hint $($hint)?),
        }),*]
    }};
}

/// As Vx, but with parentheses around every operation. `(log2 k)` is a call.
#[rustfmt::skip]
macro_rules! pattern {
    (@hint) => { None };
    (@hint $hint:expr) => { Some($hint) };
    (@apply $op:expr, $($operand:tt)+) => { Pattern::Apply($op, &[$(pattern!($operand)),+], None) };
    (@binary $op:ident, $a:tt $b:tt) => { pattern!(@apply Op::Binary(BinaryOp::$op), $a $b) };

    (true) => { Pattern::Literal(Literal::Truth(true)) };
    (false) => { Pattern::Literal(Literal::Truth(false)) };
    (ONES) => { Pattern::Literal(Literal::Number(-1)) };
    (BITS) => { Pattern::Literal(Literal::Bits) };
    (NEGATIVE_ZERO) => { Pattern::Literal(Literal::NegativeZero) };
    ($number:literal) => { Pattern::Literal(Literal::Number($number)) };
    ($variable:ident) => { Pattern::Variable(Variable::$variable) };

    ((width $ty:ident)) => { Pattern::Literal(Literal::Width(TypeVariable::$ty)) };
    ((is_signed $ty:ident)) => { Pattern::Literal(Literal::IsSigned(TypeVariable::$ty)) };
    ((log2 $a:tt)) => { pattern!(@apply Op::Log2, $a) };
    ((is_power_of_two $a:tt)) => { pattern!(@apply Op::IsPowerOfTwo, $a) };
    (($bound:ident $variable:ident)) => { Pattern::Known(Bound::$bound, Variable::$variable) };

    ((if $p:tt { $a:tt } else { $b:tt })) => { pattern!(@apply Op::Select, $p $a $b) };
    (($a:tt as $ty:ident)) => { Pattern::Apply(Op::Cast, &[pattern!($a)], Some(TypeVariable::$ty)) };
    ((- $a:tt)) => { pattern!(@apply Op::Unary(UnaryOp::Neg), $a) };
    ((! $a:tt)) => { pattern!(@apply Op::Unary(UnaryOp::Not), $a) };
    (($a:tt + $b:tt)) => { pattern!(@binary Add, $a $b) };
    (($a:tt - $b:tt)) => { pattern!(@binary Sub, $a $b) };
    (($a:tt * $b:tt)) => { pattern!(@binary Mul, $a $b) };
    (($a:tt / $b:tt)) => { pattern!(@binary Div, $a $b) };
    (($a:tt % $b:tt)) => { pattern!(@binary Rem, $a $b) };
    (($a:tt & $b:tt)) => { pattern!(@binary BitAnd, $a $b) };
    (($a:tt | $b:tt)) => { pattern!(@binary BitOr, $a $b) };
    (($a:tt ^ $b:tt)) => { pattern!(@binary BitXor, $a $b) };
    (($a:tt << $b:tt)) => { pattern!(@binary Shl, $a $b) };
    (($a:tt >> $b:tt)) => { pattern!(@binary Shr, $a $b) };
    (($a:tt <<< $b:tt)) => { pattern!(@binary Rotate, $a $b) };
    (($a:tt == $b:tt)) => { pattern!(@binary Eq, $a $b) };
    (($a:tt != $b:tt)) => { pattern!(@binary Ne, $a $b) };
    (($a:tt < $b:tt)) => { pattern!(@binary Lt, $a $b) };
    (($a:tt <= $b:tt)) => { pattern!(@binary Le, $a $b) };
    (($a:tt > $b:tt)) => { pattern!(@binary Gt, $a $b) };
    (($a:tt >= $b:tt)) => { pattern!(@binary Ge, $a $b) };
}

pub(super) use {pattern, rules};
