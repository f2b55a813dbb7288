//! The explorer's tests. Most use a hand-made trace, so that no change to a pass can affect them.

mod compiling;
mod diffs;
mod html;
mod navigation;
mod support;
mod terminal;
mod traces;
mod views;
