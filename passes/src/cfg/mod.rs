//! The passes that read Cfg.

pub mod dead_code;
pub mod dead_functions;
pub mod rewrite;
pub mod simplify_blocks;
#[cfg(test)]
mod testing;
