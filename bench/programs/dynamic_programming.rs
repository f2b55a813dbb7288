// Edit distance, the longest common subsequence and a knapsack, each with a table.
mod random;

use random::Random;

fn edit_distance(a: &[u8], b: &[u8]) -> u32 {
    let mut above: Vec<u32> = (0..=b.len() as u32).collect();
    let mut row = vec![0u32; b.len() + 1];
    for i in 0..a.len() {
        row[0] = i as u32 + 1;
        for j in 0..b.len() {
            let change = if a[i] == b[j] { 0 } else { 1 };
            row[j + 1] = (above[j] + change).min(above[j + 1] + 1).min(row[j] + 1);
        }
        std::mem::swap(&mut above, &mut row);
    }
    above[b.len()]
}

fn common_subsequence(a: &[u8], b: &[u8]) -> u32 {
    let mut table = vec![vec![0u32; b.len() + 1]; a.len() + 1];
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            table[i][j] = if a[i - 1] == b[j - 1] {
                table[i - 1][j - 1] + 1
            } else {
                table[i - 1][j].max(table[i][j - 1])
            };
        }
    }
    table[a.len()][b.len()]
}

struct Item {
    weight: usize,
    value: u32,
}

fn knapsack(items: &[Item], capacity: usize) -> u32 {
    let mut best = vec![0u32; capacity + 1];
    for item in items {
        for room in (item.weight..=capacity).rev() {
            best[room] = best[room].max(best[room - item.weight] + item.value);
        }
    }
    best[capacity]
}

fn main() {
    let mut random = Random::new(5);
    for _ in 0..30 {
        let a: Vec<u8> = (0..900).map(|_| random.below(4) as u8).collect();
        let b: Vec<u8> = (0..1000).map(|_| random.below(4) as u8).collect();
        let items: Vec<Item> = (0..200)
            .map(|_| Item { weight: 1 + random.index(300), value: random.below(999) })
            .collect();
        let best = knapsack(&items, 10_000);
        println!("{} {} {best}", edit_distance(&a, &b), common_subsequence(&a, &b));
    }
}
