//! The passes that read Surface.

mod build;
pub mod derive;
mod derive_methods;
pub mod desugar;
pub mod imports;
pub mod macros;
pub mod parse;
