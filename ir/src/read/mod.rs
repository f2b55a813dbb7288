//! Reads dumps back.

pub mod origins;
pub mod surface;
