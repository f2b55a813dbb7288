//! The passes that read Surface.

mod build;
pub mod derive;
mod derive_methods;
pub mod desugar;
