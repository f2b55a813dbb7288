// Fills an unbalanced search tree, and passes its keys through a linked stack.
mod random;

use std::cmp::Ordering;

use random::Random;

struct Node {
    key: u32,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

fn insert(link: &mut Option<Box<Node>>, key: u32) -> bool {
    match link {
        None => {
            *link = Some(Box::new(Node { key, left: None, right: None }));
            true
        }
        Some(node) => match key.cmp(&node.key) {
            Ordering::Less => insert(&mut node.left, key),
            Ordering::Greater => insert(&mut node.right, key),
            Ordering::Equal => false,
        },
    }
}

fn contains(mut link: &Option<Box<Node>>, key: u32) -> bool {
    while let Some(node) = link {
        if key == node.key {
            return true;
        }
        link = if key < node.key { &node.left } else { &node.right };
    }
    false
}

struct Cell<T> {
    value: T,
    next: Option<Box<Cell<T>>>,
}

struct Stack<T> {
    top: Option<Box<Cell<T>>>,
}

impl<T> Stack<T> {
    fn push(&mut self, value: T) {
        self.top = Some(Box::new(Cell { value, next: self.top.take() }));
    }

    fn pop(&mut self) -> Option<T> {
        let cell = *self.top.take()?;
        self.top = cell.next;
        Some(cell.value)
    }
}

fn drain(link: Option<Box<Node>>, stack: &mut Stack<u32>) {
    if let Some(node) = link {
        let Node { key, left, right } = *node;
        drain(left, stack);
        stack.push(key);
        drain(right, stack);
    }
}

fn main() {
    let mut random = Random::new(7);
    for _ in 0..50 {
        let mut root = None;
        let added = (0..15_000).filter(|_| insert(&mut root, random.below(30_000))).count();
        let found = (0..15_000).filter(|_| contains(&root, random.below(30_000))).count();
        let mut stack = Stack { top: None };
        drain(root, &mut stack);
        let mut hash = 0u32;
        while let Some(key) = stack.pop() {
            hash = hash.rotate_left(5) ^ key;
        }
        println!("{added} {found} {hash}");
    }
}
