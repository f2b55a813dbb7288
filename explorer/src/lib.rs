//! A terminal explorer for the passes of the Vx compiler.
//!
//! A key becomes a [`Message`], [`App::update`] changes the state, and [`draw()`] only reads it. What
//! is slow, the app leaves to its [`Session`]: one thread compiles, and its [`News`] fills in a
//! [`Trace`]; another makes each large [`Diff`]; `vxc` runs the program. Only [`terminal`] touches
//! the real terminal.

mod anchor;
mod app;
mod cells;
mod diff;
mod draw;
mod follow;
mod graph;
pub mod html;
mod keys;
mod layout;
mod page;
mod picker;
mod prose;
mod remarks;
mod running;
mod search;
mod session;
mod settings;
pub mod terminal;
mod text;
mod tokens;
mod trace;
mod viewport;
mod worker;

pub use app::{App, Message};
pub use diff::{Diff, DiffLine, Pair, Side};
pub use draw::draw;
pub use keys::message_for;
pub use remarks::Remarks;
pub use session::{Answer, Session};
pub use settings::Settings;
pub use text::{Shelf, Text};
pub use trace::{Complaint, News, Report, Step, Trace};
