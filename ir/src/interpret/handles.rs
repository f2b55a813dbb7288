//! Pointers on a target that has only 32 bits for them.
//!
//! Those cannot name both an allocation and an offset. So what a program stores there is a *handle*:
//! the pointer's number in a table. A pointer has one handle, so handles compare as pointers do.

use rustc_hash::FxHashMap;

use super::memory::Pointer;

/// No handle is used a second time until there are this many.
const FIRST_SWEEP: usize = 1 << 20;

pub struct Handles {
    pointers: Vec<Pointer>,
    by_pointer: FxHashMap<Pointer, u32>,
    vacant: Vec<u32>,
}

impl Handles {
    pub fn new() -> Handles {
        let by_pointer = [(Pointer::NULL, 0)].into_iter().collect();
        Handles { pointers: vec![Pointer::NULL], by_pointer, vacant: Vec::new() }
    }

    /// A word that never was a handle stands for a made-up address.
    pub fn pointer(&self, handle: u32) -> Pointer {
        self.pointers.get(handle as usize).copied().unwrap_or(Pointer(handle.into()))
    }

    /// The handles of the pointers that are `forgotten` may go to others.
    pub fn handle(&mut self, pointer: Pointer, forgotten: impl Fn(Pointer) -> bool) -> u32 {
        if let Some(&known) = self.by_pointer.get(&pointer) {
            return known;
        }
        let count = self.pointers.len();
        if self.vacant.is_empty() && count >= FIRST_SWEEP && count.is_power_of_two() {
            self.vacant.extend(self.by_pointer.extract_if(|&it, _| forgotten(it)).map(|it| it.1));
            // The table doubles unless that is worth the time of a sweep.
            if self.vacant.len() < count / 4 {
                self.vacant.push(count as u32);
                self.pointers.push(pointer);
            }
        }
        let handle = self.vacant.pop().unwrap_or_else(|| {
            self.pointers.push(pointer);
            count as u32
        });
        self.pointers[handle as usize] = pointer;
        self.by_pointer.insert(pointer, handle);
        handle
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_stays_small_and_keeps_what_is_remembered() {
        let (mut handles, kept) = (Handles::new(), Pointer(7));
        let forgotten = |it| it != kept && it != Pointer::NULL;
        let handle = handles.handle(kept, forgotten);
        for pointer in (8..8 + 2 * FIRST_SWEEP as u64).map(Pointer) {
            let new = handles.handle(pointer, forgotten);
            assert_eq!(handles.pointer(new), pointer);
        }
        assert_eq!((handles.handle(kept, forgotten), handles.pointer(handle)), (handle, kept));
        assert_eq!(handles.pointers.len(), FIRST_SWEEP);
    }
}
