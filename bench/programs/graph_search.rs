// Searches a maze breadth first, with its walls in a set and the distances in a map.
mod random;

use std::collections::{HashMap, HashSet};

use random::Random;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    x: i32,
    y: i32,
}

struct Maze {
    size: i32,
    walls: HashSet<Point>,
}

impl Maze {
    fn is_open(&self, point: Point) -> bool {
        (0..self.size).contains(&point.x)
            && (0..self.size).contains(&point.y)
            && !self.walls.contains(&point)
    }

    fn distances_from(&self, start: Point) -> HashMap<Point, u32> {
        let mut distances = HashMap::new();
        distances.insert(start, 0);
        let mut frontier = vec![start];
        while !frontier.is_empty() {
            let mut next = Vec::new();
            for point in frontier {
                let distance = distances[&point] + 1;
                for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                    let neighbour = Point { x: point.x + dx, y: point.y + dy };
                    if self.is_open(neighbour) && !distances.contains_key(&neighbour) {
                        distances.insert(neighbour, distance);
                        next.push(neighbour);
                    }
                }
            }
            frontier = next;
        }
        distances
    }
}

fn main() {
    let mut random = Random::new(10);
    for _ in 0..16 {
        let mut maze = Maze { size: 300, walls: HashSet::new() };
        for _ in 0..25_000 {
            maze.walls.insert(Point { x: random.below(300) as i32, y: random.below(300) as i32 });
        }
        let distances = maze.distances_from(Point { x: 150, y: 150 });
        let farthest = distances.values().copied().max().unwrap_or(0);
        let total: u64 = distances.values().map(|&distance| distance as u64).sum();
        println!("{} {farthest} {total}", distances.len());
    }
}
