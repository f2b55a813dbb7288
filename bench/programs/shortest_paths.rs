// Dijkstra's algorithm over lists of edges, with a generic binary heap written here.
mod random;

use random::Random;

struct Heap<T> {
    items: Vec<T>,
}

impl<T: Ord> Heap<T> {
    fn push(&mut self, item: T) {
        let mut child = self.items.len();
        self.items.push(item);
        while child > 0 && self.items[child] < self.items[(child - 1) / 2] {
            self.items.swap(child, (child - 1) / 2);
            child = (child - 1) / 2;
        }
    }

    fn pop(&mut self) -> Option<T> {
        if self.items.is_empty() {
            return None;
        }
        let least = self.items.swap_remove(0);
        let mut parent = 0;
        loop {
            let mut child = 2 * parent + 1;
            if child + 1 < self.items.len() && self.items[child + 1] < self.items[child] {
                child += 1;
            }
            if child >= self.items.len() || self.items[parent] <= self.items[child] {
                return Some(least);
            }
            self.items.swap(parent, child);
            parent = child;
        }
    }
}

struct Edge {
    to: usize,
    length: u32,
}

fn distances(graph: &[Vec<Edge>], start: usize) -> Vec<Option<u32>> {
    let mut best: Vec<Option<u32>> = vec![None; graph.len()];
    let mut queue = Heap { items: Vec::new() };
    best[start] = Some(0);
    queue.push((0u32, start));
    while let Some((distance, node)) = queue.pop() {
        if best[node] != Some(distance) {
            continue;
        }
        for edge in &graph[node] {
            let through = distance + edge.length;
            if best[edge.to].is_none_or(|known| through < known) {
                best[edge.to] = Some(through);
                queue.push((through, edge.to));
            }
        }
    }
    best
}

fn main() {
    let mut random = Random::new(12);
    let nodes = 20_000;
    let mut graph: Vec<Vec<Edge>> = Vec::new();
    for _ in 0..nodes {
        graph.push(
            (0..6).map(|_| Edge { to: random.index(nodes), length: random.below(100) }).collect(),
        );
    }
    for start in 0..40 {
        let total: u64 =
            distances(&graph, start).iter().filter_map(|it| *it).map(|it| it as u64).sum();
        println!("{start}: {total}");
    }
}
