//! The passes that read Core.

pub mod compile_matches;
pub mod compound_assignment;
mod const_values;
pub mod exhaustiveness;
pub mod inline_consts;
pub mod mutability;
mod patterns;
pub mod places;
mod safe_mlir;
pub mod short_circuit;
pub mod unsafety;
pub mod unused_parameters;
