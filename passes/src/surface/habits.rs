//! The Vx form of what someone with Rust's habits, or C's, may write.

use super::catalog::is_module_name;
use super::scope::Namespace;

/// Advice on a type, function or variable that does not exist.
pub fn for_name(name: &str, namespace: Namespace) -> Option<String> {
    let advice = match (namespace, name) {
        (Namespace::Types, "str") => "text is a `*const i8`, written with no `&`, or a `String`",
        (Namespace::Types, "char") => {
            "use `u8` for a byte such as `b'a'`, or `u32` for a code point"
        }
        (Namespace::Types, "isize" | "long") => "use `i64`",
        (Namespace::Types, "int") => "use `i32`",
        (Namespace::Types, "float") => "use `f32`",
        (Namespace::Types, "double") => "use `f64`",
        (Namespace::Types, "Self") => "`Self` has a meaning only inside an `impl` or a trait",
        (Namespace::Types, _) if name == "crate" || name == "super" || is_module_name(name) => {
            "Vx has no `module::item` paths: `import` the module, and write the item's name alone"
        }
        (Namespace::Values, "println" | "eprintln" | "eprint" | "format" | "vec" | "assert_eq") => {
            return Some(format!("it is a macro: write `{name}!(..)`"));
        }
        (Namespace::Values, "null" | "NULL" | "nullptr") => {
            "use an `Option`; a null raw pointer is `unsafe { 0 as *mut T }`"
        }
        (Namespace::Values, "True" | "False") => {
            return Some(format!("write `{}`", name.to_lowercase()));
        }
        (Namespace::Values, "self") => "take `&self`, `&mut self` or `self` as the first parameter",
        _ => return None,
    };
    Some(advice.into())
}

/// The function of the number types that stands for a const of Rust's.
pub fn function_for_const(name: &str) -> Option<&'static str> {
    Some(match name {
        "MAX" => "max_value",
        "MIN" => "min_value",
        "BITS" => "bits",
        "EPSILON" => "epsilon",
        "MIN_POSITIVE" => "min_positive",
        "INFINITY" => "infinity",
        "NEG_INFINITY" => "neg_infinity",
        "NAN" => "nan",
        _ => return None,
    })
}
