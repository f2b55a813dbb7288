//! Writes random programs in both Vx and Rust, and compares vxc with rustc on them.
//! `docs/testing.md` says what that can and cannot catch.

mod feature;
mod hunt;
mod plants;
mod run;
mod text;
mod ty;
mod write;

pub use feature::Feature;
pub use hunt::{Fault, Hunt, MODES};
pub use plants::{PLANTS, Plant};
pub use text::Language;
pub use write::{Kind, Program};
