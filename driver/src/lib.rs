//! A nanopass compiler for Vx.
