//! The rules of `rewrite`. [`super::pattern`] defines their language, and `tests/proofs.rs` proves them.
//!
//! Arithmetic wraps, so integers form a ring and the laws of algebra hold without side conditions.
//! A shift's count is taken modulo the width. `a * 0`, `a & 0` and the like need no rule, since
//! every bit of them is known.

use super::pattern::{Rule, rules};

pub static RULES: &[Rule] = rules! {
    // The search tries both orders of these operands, so no other rule needs a mirror image.
    "commute-add" for All: (a + b) => (b + a) where WrittenBothWays;
    "commute-mul" for All: (a * b) => (b * a) where WrittenBothWays;
    "commute-and" for Bits: (a & b) => (b & a) where WrittenBothWays;
    "commute-or" for Bits: (a | b) => (b | a) where WrittenBothWays;
    "commute-xor" for Bits: (a ^ b) => (b ^ a) where WrittenBothWays;
    "commute-equal" for All: (a == b) => (b == a) where WrittenBothWays;
    "commute-unequal" for All: (a != b) => (b != a) where WrittenBothWays;
    "mirror-less" for All: (a < b) => (b > a) where WrittenBothWays;
    "mirror-at-most" for All: (a <= b) => (b >= a) where WrittenBothWays;

    // Regrouping gains nothing itself. It brings together the parts that other rules need.
    "associate-add" for Integers: ((a + b) + c) => (a + (b + c)) where Related(b, c);
    "associate-mul" for Integers: ((a * b) * c) => (a * (b * c)) where Related(b, c);
    "associate-and" for Bits: ((a & b) & c) => (a & (b & c)) where Related(b, c);
    "associate-or" for Bits: ((a | b) | c) => (a | (b | c)) where Related(b, c);
    "associate-xor" for Bits: ((a ^ b) ^ c) => (a ^ (b ^ c)) where Related(b, c);
    "associate-add-sub" for Integers: ((a + b) - c) => (a + (b - c)) where Related(b, c);
    "associate-sub-add" for Integers: ((a - b) + c) => (a + (c - b)) where Related(b, c);
    "associate-sub-sub" for Integers: ((a - b) - c) => (a - (b + c)) where Related(b, c);
    "exchange-sub-add" for Integers: ((a - b) + c) => ((a + c) - b) where Related(a, c);
    "exchange-sub-sub" for Integers: ((a - b) - c) => ((a - c) - b) where Related(a, c);
    "sub-sum" for Integers: (a - (b + c)) => ((a - b) - c) where Related(a, b);
    "sub-difference" for Integers: (a - (b - c)) => ((a - b) + c) where Related(a, b);
    "sub-subtrahend" for Integers: (a - (b - c)) => ((a + c) - b) where Related(a, c);
    "distribute" for Integers: ((a + j) * k) => ((a * k) + (j * k));

    // Identities.
    "add-zero" for Integers: (a + 0) => a;
    "sub-zero" for Integers: (a - 0) => a;
    "mul-one" for Integers: (a * 1) => a;
    "div-one" for Integers: (a / 1) => a;
    "and-ones" for Bits: (a & ONES) => a;
    "or-zero" for Bits: (a | 0) => a;
    "xor-zero" for Bits: (a ^ 0) => a;
    "xor-ones" for Bits: (a ^ ONES) => (!a);
    "shl-zero" for Integers: (a << 0) => a;
    "shr-zero" for Integers: (a >> 0) => a;
    "rotate-zero" for Integers: (a <<< k) => a if ((k & (BITS - 1)) == 0);

    // Cancelling. `(a * b) / b` is not `a`, since the product may have wrapped.
    "sub-self" for Integers: (a - a) => 0;
    "xor-self" for Bits: (a ^ a) => 0;
    "and-self" for Bits: (a & a) => a;
    "or-self" for Bits: (a | a) => a;
    "not-not" for Bits: (!(!a)) => a;
    "neg-neg" for All: (-(-a)) => a;

    // Negation. An unsigned type has no `-a`, and writes `0 - a`.
    "add-neg" for Integers: (a + (-b)) => (a - b);
    "sub-neg" for Integers: (a - (-b)) => (a + b);
    "neg-sub" for Integers: (-(a - b)) => (b - a);
    "add-zero-minus" for Integers: (a + (0 - b)) => (a - b);
    "mul-neg-neg" for Integers: ((-a) * (-b)) => (a * b);
    "mul-minus-one" for Integers: (a * ONES) => (0 - a);
    "not-plus-one" for Integers: ((!a) + 1) => (0 - a);
    "not-neg" for Integers: (!(-a)) => (a - 1);

    // Factoring.
    "factor-add" for Integers: ((a * b) + (a * c)) => (a * (b + c));
    "factor-sub" for Integers: ((a * b) - (a * c)) => (a * (b - c));
    "factor-plus-one" for Integers: ((a * k) + a) => (a * (k + 1));
    "factor-minus-one" for Integers: ((a * k) - a) => (a * (k - 1));
    "add-self" for Integers: (a + a) => (a * 2);
    "factor-shifts" for Integers: ((a << c) + (b << c)) => ((a + b) << c);
    "shift-plus-self" for Integers: ((a << k) + a) => (a * ((1 << k) + 1));
    "shift-plus-multiple" for Integers: ((a << j) + (a * k)) => (a * ((1 << j) + k));
    "shift-then-mul" for Integers: ((a << j) * k) => (a * (k << j));
    "mul-then-shift" for Integers: ((a * j) << k) => (a * (j << k));
    "difference-of-squares" for Integers: ((a * a) - (b * b)) => ((a + b) * (a - b));

    // Strength reduction.
    "mul-to-shift" for Integers: (a * k) => (a << (log2 k)) if (is_power_of_two k);
    // -1 / 2 is 0, but an arithmetic shift gives -1. And -128i8 has one bit, but is no power of two.
    "div-to-shift" for Integers: (a / k) => (a >> (log2 k))
        if (is_power_of_two k) && (k > 0) && ((least a) >= 0);
    // -1 % 2 is -1, but the mask gives 1.
    "rem-to-mask" for Integers: (a % k) => (a & (k - 1))
        if (is_power_of_two k) && (k > 0) && ((least a) >= 0);
    // The sign makes no difference to whether there is a remainder.
    "divisible-to-mask" for Integers: ((a % k) == 0) => ((a & (k - 1)) == 0)
        if (is_power_of_two k);
    "rem-of-less" for Integers: (a % k) => a if ((least a) >= 0) && ((most a) < k);
    "div-div" for Unsigned: ((a / j) / k) => (a / (j * k)) if (j <= (ONES / k));
    "rem-from-div" for Integers: (a - ((a / k) * k)) => (a % k);

    // Bits.
    "and-complement" for Bits: (a & (!a)) => 0;
    "or-complement" for Bits: (a | (!a)) => ONES;
    "absorb-or" for Bits: (a & (a | b)) => a;
    "absorb-and" for Bits: (a | (a & b)) => a;
    "de-morgan-and" for Bits: ((!a) & (!b)) => (!(a | b));
    "de-morgan-or" for Bits: ((!a) | (!b)) => (!(a & b));
    "xor-nots" for Bits: ((!a) ^ (!b)) => (a ^ b);
    "factor-and-or" for Bits: ((a & b) | (a & c)) => (a & (b | c));
    "factor-or-and" for Bits: ((a | b) & (a | c)) => (a | (b & c));
    "factor-and-xor" for Bits: ((a & b) ^ (a & c)) => (a & (b ^ c));
    "one-or-the-other" for Bits: ((a & (!b)) | ((!a) & b)) => (a ^ b);
    "either-but-not-both" for Bits: ((a | b) & (!(a & b))) => (a ^ b);
    "xor-or-and" for Bits: ((a ^ b) | (a & b)) => (a | b);
    "or-minus-and" for Integers: ((a | b) - (a & b)) => (a ^ b);
    "or-plus-and" for Integers: ((a | b) + (a & b)) => (a + b);
    "sum-and-carry" for Integers: ((a ^ b) + ((a & b) << 1)) => (a + b);

    // What the known bits make needless.
    "needless-and" for Bits: (a & b) => a if (((zeros a) | (ones b)) == ONES);
    "needless-or" for Bits: (a | b) => a if (((ones a) | (zeros b)) == ONES);
    "mask-drops-or" for Integers: ((a | b) & k) => (a & k) if ((k & (zeros b)) == k);
    "shift-drops-or" for Integers: ((a | b) >> k) => (a >> k) if (((!(zeros b)) >> k) == 0);

    // Shifts. Two of 20 bits clear a `u32`, but one of 40 is one of 8.
    "shl-shl" for Integers: ((a << j) << k) => (a << (j + k))
        if (((j & (BITS - 1)) + (k & (BITS - 1))) < BITS);
    "shr-shr" for Integers: ((a >> j) >> k) => (a >> (j + k))
        if (((j & (BITS - 1)) + (k & (BITS - 1))) < BITS);
    "shr-shl" for Integers: ((a >> k) << k) => (a & (ONES << k));
    // With a sign, this extends the sign of a narrower number.
    "shl-shr" for Unsigned: ((a << k) >> k) => (a & (ONES >> k));
    "shl-masked-count" for Integers: (a << (b & k)) => (a << b) if (((!k) & (BITS - 1)) == 0);
    "shr-masked-count" for Integers: (a >> (b & k)) => (a >> b) if (((!k) & (BITS - 1)) == 0);

    // Rotations. With a sign, `>>` would bring in copies of it.
    "rotate-by-or" for Unsigned: ((a << j) | (a >> k)) => (a <<< j)
        if (((j + k) & (BITS - 1)) == 0);
    // For a count of zero, the two halves overlap.
    "rotate-by-xor" for Unsigned: ((a << j) ^ (a >> k)) => (a <<< j)
        if (((j + k) & (BITS - 1)) == 0) && ((j & (BITS - 1)) != 0);
    "rotate-by-add" for Unsigned: ((a << j) + (a >> k)) => (a <<< j)
        if (((j + k) & (BITS - 1)) == 0) && ((j & (BITS - 1)) != 0);
    "rotate-left" for Unsigned: ((a << b) | (a >> (k - b))) => (a <<< b) if ((k & (BITS - 1)) == 0);
    "rotate-right" for Unsigned: ((a >> b) | (a << (k - b))) => (a <<< (k - b))
        if ((k & (BITS - 1)) == 0);
    "rotate-rotate" for Integers: ((a <<< j) <<< k) => (a <<< (j + k));

    // Comparisons. NaN is not equal to itself, nor at most itself, nor at least anything.
    "equal-self" for Bits: (a == a) => true;
    "unequal-self" for Bits: (a != a) => false;
    "less-self" for All: (a < a) => false;
    "at-most-self" for Bits: (a <= a) => true;
    "not-equal" for All: (!(a == b)) => (a != b);
    "not-unequal" for All: (!(a != b)) => (a == b);
    "not-less" for Bits: (!(a < b)) => (a >= b);
    "not-at-most" for Bits: (!(a <= b)) => (a > b);
    // `a - b < 0` is not `a < b`, and `a + c < b + c` is not either: the sums may wrap.
    "difference-is-zero" for Integers: ((a - b) == 0) => (a == b);
    "difference-is-not-zero" for Integers: ((a - b) != 0) => (a != b);
    "xor-is-zero" for Integers: ((a ^ b) == 0) => (a == b);
    "equal-sums" for Integers: ((a + c) == (b + c)) => (a == b);
    "solve-add" for Integers: ((a + j) == k) => (a == (k - j));
    "less-nots" for Bits: ((!a) < (!b)) => (b < a);
    "less-or-equal" for All: ((a < b) | (a == b)) => (a <= b);
    "less-or-greater" for Bits: ((a < b) | (a > b)) => (a != b);
    "less-and-greater" for All: ((a < b) & (a > b)) => false;
    "at-most-and-at-least" for All: ((a <= b) & (a >= b)) => (a == b);
    "tighter-bound" for Integers: ((a < j) & (a < k)) => (a < j) if (j <= k);
    "both-zero" for Integers: ((a == 0) & (b == 0)) => ((a | b) == 0);
    "either-not-zero" for Integers: ((a != 0) | (b != 0)) => ((a | b) != 0);
    // What is below `j` wraps round to above the rest.
    "range-check" for Unsigned: ((a >= j) & (a <= k)) => ((a - j) <= (k - j)) if (j <= k);
    "equal-true" for Bits: (p == true) => p;
    "equal-false" for Bits: (p == false) => (!p);
    "unequal-false" for Bits: (p != false) => p;

    // Selects.
    "select-true" for All: (if true { a } else { b }) => a;
    "select-false" for All: (if false { a } else { b }) => b;
    "select-same" for All: (if p { a } else { a }) => a;
    "select-not" for All: (if (!p) { a } else { b }) => (if p { b } else { a });
    "select-again" for All: (if p { (if p { a } else { b }) } else { c }) => (if p { a } else { c });
    "select-and" for Bits: (if p { q } else { false }) => (p & q);
    "select-or" for Bits: (if p { true } else { q }) => (p | q);
    "select-negation" for Bits: (if p { false } else { true }) => (!p);
    // 0.0 and -0.0 are equal, but not the same.
    "select-equal" for Bits: (if (a == b) { a } else { b }) => b;
    "select-one-or-zero" for Integers: (if p { k } else { 0 }) => (p as T) if (k == 1);
    "select-sign" for Integers: (if (a < 0) { k } else { 0 }) => (a >> (BITS - 1))
        if (is_signed T) && (k == ONES);
    "factor-select" for Integers: (if p { (a + b) } else { (a + c) }) => (a + (if p { b } else { c }));
    "selected-first" for Integers: ((if p { j } else { k }) == j) => p if (j != k);
    "selected-second" for Integers: ((if p { j } else { k }) == k) => (!p) if (j != k);

    // Casts. An integer is extended by the sign of the type that it comes from.
    "cast-to-same" for All: (a as T) => a;
    // `a as u64 as usize` may drop high bits for which `a as usize` would stop the program.
    "cast-then-truncate" for Bits: ((a as U) as V) => (a as V)
        if ((width V) <= (width U)) && (((width T) <= 64) | ((width V) != 64));
    // `-1i8 as u16 as u32` is 65535.
    "extend-then-cast" for Bits: ((a as U) as V) => (a as V)
        if ((width T) < (width U)) && ((is_signed U) | (!(is_signed T)));
    "truncate-and-back" for Integers: ((a as U) as T) => (a & ((1 << (width U)) - 1))
        if ((width U) < (width T)) && (!(is_signed U));
    "fits-and-back" for Integers: ((a as U) as T) => a
        if ((width U) < (width T)) && (((!(zeros a)) >> ((width U) - 1)) == 0);
    "truncation-masks" for Integers: ((a & k) as U) => (a as U)
        if ((width U) < (width T)) && ((k as U) == ONES);
    "narrow-add" for Integers: (((a as U) + (b as U)) as T) => (a + b) if ((width T) <= (width U));
    "narrow-mul" for Integers: (((a as U) * (b as U)) as T) => (a * b) if ((width T) <= (width U));
    "narrow-equal" for Bits: ((a as U) == (b as U)) => (a == b) if ((width T) <= (width U));
    "narrow-less" for Integers: ((a as U) < (b as U)) => (a < b)
        if ((width T) < (width U)) && ((is_signed U) | (!(is_signed T)));
    "bool-is-not-zero" for Integers: ((p as T) != 0) => p;
    "bool-is-zero" for Integers: ((p as T) == 0) => (!p);
    "bool-is-one" for Integers: ((p as T) == 1) => p;

    // Exact for floats. `a + 0.0` would turn -0.0 into 0.0, and `a * -1.0` keeps the sign of a NaN.
    "float-add-negative-zero" for Floats: (a + NEGATIVE_ZERO) => a;
    "float-sub-zero" for Floats: (a - 0) => a;
    "float-mul-one" for Floats: (a * 1) => a;
    "float-div-one" for Floats: (a / 1) => a;
    "float-div-to-mul" for Floats: (a / k) => (a * (1 / k))
        if (is_power_of_two k) && (is_power_of_two (1 / k));
    "float-less-negs" for Floats: ((-a) < (-b)) => (b < a);
    "float-widen-and-back" for Floats: ((a as U) as T) => a if ((width T) < (width U));
    "float-narrow-less" for Floats: ((a as U) < (b as U)) => (a < b) if ((width T) < (width U));

    // Only with `--fast-math`.
    "fast-add-zero" for Reals: (a + 0) => a;
    "fast-mul-zero" for Reals: (a * 0) => 0;
    "fast-sub-self" for Reals: (a - a) => 0;
    "fast-associate-add" for Reals: ((a + b) + c) => (a + (b + c)) where Related(b, c);
    "fast-associate-mul" for Reals: ((a * b) * c) => (a * (b * c)) where Related(b, c);
    "fast-associate-add-sub" for Reals: ((a + b) - c) => (a + (b - c)) where Related(b, c);
    "fast-factor" for Reals: ((a * b) + (a * c)) => (a * (b + c));
    "fast-common-divisor" for Reals: ((a / c) + (b / c)) => ((a + b) / c);
    "fast-div-div" for Reals: ((a / b) / c) => (a / (b * c));
    // The reciprocal must be finite.
    "fast-reciprocal" for Reals: (a / k) => (a * (1 / k)) if (((1 / k) * 0) == 0);
};
