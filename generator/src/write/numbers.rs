//! Literals and operations that give a number or a `bool`.

use super::places::element;
use super::scope::Access;
use super::values::Want;
use super::{Form, Writer, require};
use crate::feature::Feature;
use crate::ty::{Int, Ty, U64};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// Shapes that an optimiser looks for, and near misses of them. Random operators would seldom
/// repeat an operand as these do. `K` and `L` are constants, `S` and `R` counts that add up to the
/// width, `P` a power of two, and `?` a comparison.
#[rustfmt::skip]
const IDIOMS: &[&str] = &[
    "((X << S) | (X >> R))", "((X << S) + (X >> R))", "((X << S) ^ (Y >> R))", "((X << S) >> S)",
    "((X >> S) << S)", "((X << S) << R)", "((X >> S) >> R)", "((X >> S) & K)", "((X & K) >> S)",
    "((X * Y) + (X * K))", "((X * K) - (X * L))", "((X + Y) - X)", "((X - Y) + Y)", "((X + K) + L)",
    "((K - X) - (L - Y))", "((X ^ Y) ^ X)", "((X & Y) | (X & (!Y)))", "((X | Y) - (X & Y))",
    "((X & Y) + (X | Y))", "((X & K) | (X & L))", "((X | K) & L)", "((X & K) + (Y & (!K)))",
    "((!X) + 1)", "(!((!X) & (!Y)))", "(X & (X - 1))", "(X / P)", "(X % P)", "(X * P)",
    "((X * P) / P)", "((X / P) * P + (X % P))", "((X / P) / P)", "((X & K) / P)", "((X & K) % P)",
    "(if X ? Y { X } else { Y })", "(if X ? K { X - K } else { K - X })",
    "(if X ? 0 { 0 - X } else { X })", "(if (X + K) ? X { Y } else { L })",
    "(if (X + K) ? (Y + K) { K } else { L })", "(if (X - Y) ? 0 { K } else { L })",
    "(if (X & K) ? L { X } else { Y })", "(if (X | K) ? L { X } else { Y })",
    "(if (X ? K) && (X ? L) { X } else { Y })", "(if (X ? Y) || (Y ? X) { K } else { L })",
    "(if (X >> S) ? K { X } else { Y })", "(if (X % P) ? 0 { X } else { Y })",
    "(if (!X) ? (!Y) { X } else { K })", "(if (X * P) ? (Y * P) { K } else { Y })",
];

impl Writer {
    pub(super) fn literal(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Int(int) => {
                self.note(match int.bits {
                    8 => Feature::Int8,
                    16 => Feature::Int16,
                    32 => Feature::Int32,
                    64 => Feature::Int64,
                    _ => Feature::Int128,
                });
                int.literal(self.interesting(*int))
            }
            Ty::Float(_) => {
                self.note(Feature::Float);
                let edges = ["0.0", "1.0", "2.0", "0.5", "0.1", "3.0", "255.5", "1e10", "3e38"];
                let digits = self.choose(&edges);
                if self.chance(25) { format!("(-{digits}{ty})") } else { format!("{digits}{ty}") }
            }
            _ => self.random.bool().to_string(),
        }
    }

    /// Mostly small, or next to a power of two or to an end of the range.
    pub(super) fn interesting(&mut self, int: Int) -> i128 {
        let near = self.random.i128(-1..=1);
        match self.random.u32(..10) {
            0..=2 => self.random.i128(0..10),
            3..=4 => self.random.i128(-9..=1),
            5..=6 => (1i128 << self.random.u32(..int.bits)).wrapping_add(near),
            7 => (int.max() as i128).wrapping_add(near),
            _ => self.random.i128(..),
        }
    }

    pub(super) fn operation(&mut self, want: Want) -> Option<String> {
        let forms: &[Form<Want>] = match want.0 {
            Ty::Int(_) => &[
                (10, Self::arithmetic),
                (3, Self::shift),
                (2, Self::division),
                (5, Self::cast),
                (2, Self::int_method),
                (4, Self::idiom),
                (1, Self::digest),
                (2, Self::guarded_index),
                (1, Self::tensor_reduction),
            ],
            Ty::Float(_) => &[(6, Self::arithmetic), (3, Self::cast), (1, Self::float_method)],
            _ => &[(10, Self::comparison), (3, Self::arithmetic), (1, Self::equality)],
        };
        self.one_of(forms, want)
    }

    pub(super) fn operator(&mut self, ty: &Ty) -> &'static str {
        match ty {
            Ty::Int(_) => self.choose(&["+", "+", "-", "-", "*", "&", "|", "^"]),
            Ty::Float(_) => self.choose(&["+", "+", "-", "-", "*", "*", "/", "%"]),
            _ => self.choose(&["&", "|", "^"]),
        }
    }

    fn arithmetic(&mut self, (ty, depth): Want) -> Option<String> {
        let left = self.value(ty, depth);
        let operator = match ty {
            Ty::Int(Int { signed: true, .. }) | Ty::Float(_) if self.chance(8) => {
                return Some(format!("(-{left})"));
            }
            Ty::Int(_) | Ty::Bool if self.chance(10) => return Some(format!("(!{left})")),
            Ty::Bool if self.chance(70) => self.choose(&["&&", "||"]),
            _ => self.operator(ty),
        };
        Some(format!("({left} {operator} {})", self.value(ty, depth)))
    }

    fn shift(&mut self, (ty, depth): Want) -> Option<String> {
        let Ty::Int(int) = ty else { return None };
        let (left, operator) = (self.value(ty, depth), self.choose(&["<<", ">>"]));
        let constant = int.literal(self.random.u32(..=int.bits).into());
        let count = if self.chance(60) { constant } else { self.value(ty, depth) };
        self.note(Feature::Shift);
        Some(format!("({left} {operator} {count})"))
    }

    fn division(&mut self, (ty, depth): Want) -> Option<String> {
        let Ty::Int(int) = ty else { return None };
        let (left, operator) = (self.value(ty, depth), self.choose(&["/", "%"]));
        let constant = int.literal(self.choose(&[1, 2, 3, 4, 7, 8, 10, 64, -2, -8, -128]));
        let divisor = match self.chance(55) {
            true => constant,
            false if self.takes_risk(15) => self.value(ty, depth),
            false => format!("(({} & 62) + 1)", self.value(ty, depth)),
        };
        self.note(Feature::Division);
        Some(format!("({left} {operator} {divisor})"))
    }

    fn cast(&mut self, (ty, depth): Want) -> Option<String> {
        let from = if self.chance(25) { Ty::Int(self.any_int()) } else { self.scalar() };
        require(from != Ty::Bool || matches!(ty, Ty::Int(_)))?;
        self.note(Feature::Cast);
        Some(format!("({} as {ty})", self.value(&from, depth)))
    }

    fn int_method(&mut self, (ty, depth): Want) -> Option<String> {
        let x = self.value(ty, depth);
        self.note(Feature::NumberMethod);
        Some(match self.random.u32(..5) {
            0..=1 => {
                let name = self.choose(&["min", "max", "saturating_add", "saturating_sub"]);
                format!("{x}.{name}({})", self.value(ty, depth))
            }
            2 => {
                let name = self.choose(&["checked_add", "checked_mul", "checked_div"]);
                format!("{x}.{name}({}).unwrap_or({})", self.value(ty, depth), self.literal(ty))
            }
            3 => format!("{x}.rotate_left({})", self.random.u32(..70)),
            _ => {
                let name = self.choose(&["count_ones", "leading_zeros", "trailing_zeros"]);
                format!("({x}.{name}() as {ty})")
            }
        })
    }

    fn float_method(&mut self, (ty, depth): Want) -> Option<String> {
        let name = self.choose(&["abs", "sqrt", "floor", "trunc"]);
        Some(format!("{}.{name}()", self.value(ty, depth)))
    }

    fn idiom(&mut self, (ty, _): Want) -> Option<String> {
        let Ty::Int(int) = ty else { return None };
        let x = self.place(Access::Read, |it| it == ty)?.text;
        let y = self.place(Access::Read, |it| it == ty)?.text;
        let (k, l) = (self.literal(ty), self.literal(ty));
        let count = i128::from(self.random.u32(1..int.bits));
        let power = 1 << self.random.u32(..int.bits - 1).min(self.random.u32(..int.bits));
        let parts = self.choose(IDIOMS).chars().map(|character| match character {
            'X' => x.clone(),
            'Y' => y.clone(),
            'K' => k.clone(),
            'L' => l.clone(),
            'S' => int.literal(count),
            'R' => int.literal(i128::from(int.bits) - count),
            'P' => int.literal(power),
            '?' => self.choose(&COMPARISONS).to_owned(),
            other => other.to_string(),
        });
        let text = parts.collect();
        self.note(Feature::BitIdiom);
        Some(text)
    }

    fn digest(&mut self, (ty, _): Want) -> Option<String> {
        let fits = |it: &Ty| !it.is_scalar() && !matches!(it, Ty::Tensor(_));
        let place = self.locked_place(Access::Read, fits)?.text;
        self.note(Feature::TraitMethod);
        Some(format!("({place}.digest_after({}) as {ty})", self.value(&U64, 0)))
    }

    /// An index behind tests that make its check needless, or that just fail to.
    fn guarded_index(&mut self, (ty, depth): Want) -> Option<String> {
        let has_ints = |it: &Ty| matches!(it.element(), Some(Ty::Int(_)));
        let sequence = self.place(Access::Read, has_ints)?.text;
        let index = self.place(Access::Read, |it| matches!(it, Ty::Int(int) if int.bits <= 32))?;
        let (i, len) = (&index.text, format!("({sequence}.len() as {})", index.ty));
        let test = match self.takes_risk(25).then(|| self.random.bool()) {
            Some(true) => format!("{i} >= 0 && {i} <= {len}"),
            Some(false) => format!("{i} < {len}"),
            None => format!("{i} >= 0 && {i} < {len}"),
        };
        self.note(Feature::GuardedIndex);
        let (inside, outside) = (element(&sequence, i), self.value(ty, depth));
        Some(format!("(if {test} {{ {inside} as {ty} }} else {{ {outside} }})"))
    }

    fn comparison(&mut self, (_, depth): Want) -> Option<String> {
        let ty = self.scalar();
        let (left, operator) = (self.value(&ty, depth), self.choose(&COMPARISONS));
        Some(format!("({left} {operator} {})", self.value(&ty, depth.saturating_sub(1))))
    }

    fn equality(&mut self, _: Want) -> Option<String> {
        let left = self.place(Access::Read, |it| !it.is_scalar())?;
        let right = self.place(Access::Read, |it| *it == left.ty)?;
        Some(format!("({} {} {})", left.text, self.choose(&["==", "!="]), right.text))
    }
}
