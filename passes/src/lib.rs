//! The passes of the Vx compiler, from source text to an optimised control-flow graph.
//!
//! Each pass is one file with a `PASS` constant, filed under the IR that it reads. Their order is
//! in the driver's pipeline, and only the driver runs them.

pub mod cfg;
pub mod core;
pub mod pass;
pub mod surface;
