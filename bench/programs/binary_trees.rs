// Builds, walks and frees many boxed trees, while one large tree stays alive.
mod random;

use random::Random;

struct Tree {
    value: u32,
    left: Option<Box<Tree>>,
    right: Option<Box<Tree>>,
}

fn build(depth: u32, value: u32) -> Box<Tree> {
    if depth == 0 {
        return Box::new(Tree { value, left: None, right: None });
    }
    let left = Some(build(depth - 1, value + 1));
    let right = Some(build(depth - 1, value + 2));
    Box::new(Tree { value, left, right })
}

impl Tree {
    fn total(&self) -> u64 {
        let mut total = self.value as u64;
        if let Some(left) = &self.left {
            total += left.total();
        }
        if let Some(right) = &self.right {
            total += right.total();
        }
        total
    }
}

fn main() {
    let mut random = Random::new(6);
    let max_depth = 16;
    let long_lived = build(max_depth, random.below(100));
    for depth in (4..=max_depth).step_by(4) {
        let count = 1u32 << (max_depth - depth + 4);
        let mut total = 0;
        for _ in 0..count {
            total += build(depth, random.below(100)).total();
        }
        println!("{count} trees of depth {depth}: {total}");
    }
    println!("the long-lived tree: {}", long_lived.total());
}
