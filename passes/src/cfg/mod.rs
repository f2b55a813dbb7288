//! The passes that read Cfg.

pub mod dead_code;
pub mod dead_functions;
pub mod flush_before_c;
pub mod insert_checks;
pub mod lower_callables;
pub mod monomorphize;
pub mod rewrite;
pub mod simplify_blocks;
pub mod start_up;
#[cfg(test)]
mod testing;
