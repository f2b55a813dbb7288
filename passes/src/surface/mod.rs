//! The passes that read Surface.

pub mod desugar;
