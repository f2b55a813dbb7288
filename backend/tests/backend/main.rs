//! Tests of the back end on Cfg that is built by hand, so that they decide what it is given.
//! They are one binary because each that links LLVM is large.

mod blocks;
mod memory;
mod operators;
mod support;
mod units;
