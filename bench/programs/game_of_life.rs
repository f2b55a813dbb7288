// Conway's game on a torus, with a new `Vec` of `Vec`s for each generation.
mod random;

use random::Random;

type Grid = Vec<Vec<bool>>;

fn neighbours(grid: &Grid, row: usize, column: usize) -> u32 {
    let (height, width) = (grid.len(), grid[0].len());
    let above = if row == 0 { height - 1 } else { row - 1 };
    let below = if row + 1 == height { 0 } else { row + 1 };
    let left = if column == 0 { width - 1 } else { column - 1 };
    let right = if column + 1 == width { 0 } else { column + 1 };
    let mut count = 0;
    for r in [above, row, below] {
        for c in [left, column, right] {
            if grid[r][c] {
                count += 1;
            }
        }
    }
    if grid[row][column] { count - 1 } else { count }
}

fn step(grid: &Grid) -> Grid {
    let mut next = Vec::new();
    for row in 0..grid.len() {
        let mut cells = Vec::new();
        for column in 0..grid[row].len() {
            let count = neighbours(grid, row, column);
            cells.push(matches!((grid[row][column], count), (true, 2) | (_, 3)));
        }
        next.push(cells);
    }
    next
}

fn main() {
    let mut random = Random::new(8);
    let mut grid: Grid = Vec::new();
    for _ in 0..150 {
        grid.push((0..200).map(|_| random.below(3) == 0).collect());
    }
    for generation in 1..=1200 {
        grid = step(&grid);
        if generation % 100 == 0 {
            println!("{generation}: {}", grid.iter().flatten().filter(|&&alive| alive).count());
        }
    }
}
