//! Checks that every read of a Cfg local comes after a write to all of it, on every path.

use super::{Locate, Located, Rule};
use crate::cfg::Body;

pub fn check(body: &Body) -> Located {
    let predecessors = body.predecessors(&body.reverse_postorder());
    let (mut written, mut live) = Default::default();
    for range in body.live_ranges(|local| !body.is_param(local)) {
        if let Some(read) = range.mark_live_blocks(&predecessors, &mut written, &mut live) {
            let name = body.locals[range.local].name;
            let name = name.map_or("a temporary".into(), |it| format!("`{it}`"));
            let message = format!("{name} may be read before it is written");
            return Err(Rule::Initialised.broken(message)).at(read);
        }
    }
    Ok(())
}
