//! The passes that replace one convenient form each by plainer ones.

pub mod while_loops;
