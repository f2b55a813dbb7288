//! The last few diffs. A small one is made on the spot, and a large one on another thread.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Order;
use crate::{Diff, Text};

/// Enough to step back and forth around one pass.
const KEPT: usize = 4;

/// Two texts with so many lines between them are compared in about a millisecond.
const SMALL: usize = 1000;

#[derive(Default)]
pub struct Diffs {
    /// The one that was last used comes first.
    kept: VecDeque<Arc<Diff>>,
    /// The identities of the texts that were last sent away.
    ordered: Option<[u64; 2]>,
}

impl Diffs {
    /// `None` if it has to be waited for.
    pub fn get(&mut self, texts: [&Arc<Text>; 2], orders: &mut Vec<Order>) -> Option<Arc<Diff>> {
        let key = texts.map(|text| text.identity);
        let known = self.kept.iter().position(|it| [it.before.identity, it.after.identity] == key);
        let diff = match known {
            Some(index) => self.kept.remove(index)?,
            None if texts[0].line_count() + texts[1].line_count() <= SMALL => {
                Arc::new(Diff::new(texts[0].clone(), texts[1].clone()))
            }
            None => {
                if self.ordered.replace(key) != Some(key) {
                    orders.push(Order::Compare(texts.map(Arc::clone)));
                }
                return None;
            }
        };
        self.keep(diff.clone());
        Some(diff)
    }

    pub fn receive(&mut self, diff: Diff) {
        self.ordered.take_if(|key| *key == [diff.before.identity, diff.after.identity]);
        self.keep(Arc::new(diff));
    }

    fn keep(&mut self, diff: Arc<Diff>) {
        self.kept.push_front(diff);
        self.kept.truncate(KEPT);
    }
}
