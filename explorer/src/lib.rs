//! A terminal explorer for the passes of the Vx compiler.
//!
//! A [`Worker`] compiles, prints and compares on its own threads, and its [`News`] fills in a
//! [`Trace`]. News and keys both become a [`Message`], [`App::update`] changes the state, and
//! [`draw()`] only reads it. Only [`terminal`] touches the real terminal.

mod app;
mod diff;
mod draw;
mod keys;
mod layout;
mod page;
mod prose;
mod search;
pub mod terminal;
mod text;
mod trace;
mod viewport;
mod worker;

pub use app::{App, Message};
pub use diff::Diff;
pub use draw::draw;
pub use keys::message_for;
pub use text::Text;
pub use trace::{News, Report, Step, Trace};
pub use worker::Worker;
