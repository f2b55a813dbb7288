//! What an `mlir!` block may do outside `unsafe`: arithmetic that is defined for every input.

use vx_ir::decls::Decls;
use vx_ir::inline_mlir::InlineMlir;
use vx_ir::ty::Ty;

/// Integer division and shifts are missing because MLIR leaves some of their inputs undefined.
#[rustfmt::skip]
const SAFE_OPERATIONS: [(&str, &[&str]); 4] = [
    ("arith", &[
        "addf", "addi", "andi", "bitcast", "cmpf", "cmpi", "constant", "divf", "extf", "extsi",
        "extui", "maximumf", "maxsi", "maxui", "minimumf", "minsi", "minui", "mulf", "muli",
        "mulsi_extended", "mului_extended", "negf", "ori", "select", "sitofp", "subf", "subi",
        "truncf", "trunci", "uitofp", "xori",
    ]),
    ("math", &[
        "absf", "ceil", "copysign", "cos", "ctlz", "ctpop", "cttz", "exp", "exp2", "floor", "fma",
        "log", "log2", "round", "roundeven", "rsqrt", "sin", "sqrt", "tanh", "trunc",
    ]),
    ("macro", &["yield"]),
    ("func", &["return"]),
];

/// The operations of `func` and `builtin`, which MLIR lets one write without their dialect.
const BARE_OPERATIONS: [&str; 6] =
    ["call", "call_indirect", "constant", "func", "module", "unrealized_conversion_cast"];

/// Each is a promise about the operands, and the result is undefined if it is broken.
const FLAGS: [&str; 3] = ["overflow", "overflowFlags", "fastmath"];

/// The first thing that makes the block unsafe, as a noun. `types` are its inputs' and result's.
pub fn first_hazard(
    block: &InlineMlir,
    mut types: impl Iterator<Item = Ty>,
    decls: &Decls,
) -> Option<String> {
    // One type parameter may stand for a number. With two, a block could take one kind of pointer
    // and give it back as another.
    let mut parameter = None;
    let mut is_number = |ty: Ty| {
        ty.as_prim().is_some() || ty.head().is_none() && *parameter.get_or_insert(ty) == ty
    };
    if let Some(ty) = types.find(|&ty| !is_number(ty)) {
        return Some(format!("a value of type `{}`", decls.show(ty)));
    }
    let in_body = names(&block.body).find_map(|name| {
        let is_safe = match name.split_once('.') {
            Some((dialect, operation)) => {
                SAFE_OPERATIONS.iter().any(|(of, safe)| *of == dialect && safe.contains(&operation))
            }
            None if FLAGS.contains(&name) => return Some(format!("the `{name}` flag")),
            // In quotes, an escape can spell any name.
            None => !BARE_OPERATIONS.contains(&name) && !name.contains('\\'),
        };
        (!is_safe).then(|| format!("`{name}`"))
    });
    in_body.or_else(|| {
        let dialect =
            block.dialects.iter().find(|name| !matches!(name.as_str(), "arith" | "math"))?;
        Some(format!("the `{dialect}` dialect"))
    })
}

/// The bare and quoted names in MLIR text. Comments, numbers, values and block labels are skipped.
fn names(mut text: &str) -> impl Iterator<Item = &str> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
    let length =
        |text: &str, keep: &dyn Fn(char) -> bool| text.find(|c| !keep(c)).unwrap_or(text.len());
    std::iter::from_fn(move || {
        loop {
            let first = text.chars().next()?;
            let after = &text[first.len_utf8()..];
            let skipped = match first {
                '"' => {
                    let (name, rest) = after.split_once('"').unwrap_or((after, ""));
                    text = rest;
                    return Some(name);
                }
                'a'..='z' | 'A'..='Z' | '_' => {
                    let (name, rest) = text.split_at(length(text, &in_name));
                    text = rest;
                    return Some(name);
                }
                '/' if after.starts_with('/') => length(after, &|c| c != '\n' && c != '\r'),
                // A numbered value ends at its last digit, even if a name touches it.
                '%' | '^' if !after.starts_with(|c: char| c.is_ascii_digit()) => {
                    length(after, &|c| in_name(c) || c == '-')
                }
                _ => 0,
            };
            text = &after[skipped..];
        }
    })
}

#[cfg(test)]
mod tests {
    use vx_ir::source::FileId;
    use vx_ir::{EntityRef, Span};

    use super::*;

    fn hazard(body: &str) -> Option<String> {
        let body_span = Span { file: FileId::new(0), start: 0, end: 0 };
        let block = InlineMlir { inputs: vec![], dialects: vec![], body: body.into(), body_span };
        first_hazard(&block, std::iter::empty(), &Decls::default())
    }

    #[test]
    fn values_numbers_and_comments_are_not_operations() {
        let body = "%llvm.call = arith.constant 1.5e-3 : f32 // llvm.load\nmacro.yield %overflow";
        assert_eq!(hazard(body), None);
    }

    #[test]
    fn an_operation_is_found_however_it_is_spelled() {
        for (body, found) in [
            ("%q = arith.divsi %a, %b : i32", "`arith.divsi`"),
            (r#"%v = "llvm.load"(%p) : (i64) -> i32"#, "`llvm.load`"),
            (r#""llvm\2Eload"(%p)"#, r"`llvm\2Eload`"),
            ("%v = call @f() : () -> i32", "`call`"),
            ("%s = arith.addi %a, %b overflow<nsw> : i32", "the `overflow` flag"),
        ] {
            assert_eq!(hazard(body).as_deref(), Some(found));
        }
    }
}
