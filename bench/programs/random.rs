// The inputs of every program here: a linear congruential generator, with Knuth's constants.
#![allow(dead_code)]

pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Random {
        Random { state: seed }
    }

    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.state >> 32
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        ((self.next() * limit as u64) >> 32) as u32
    }

    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        self.next() as f64 / 4294967296.0
    }
}
