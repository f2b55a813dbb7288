//! Reads dumps back.

pub mod origins;
