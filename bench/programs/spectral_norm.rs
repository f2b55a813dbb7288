// Finds the largest singular value of an endless matrix's corner, by the power method.
mod random;

use random::Random;

fn entry(row: usize, column: usize) -> f64 {
    1.0 / (((row + column) * (row + column + 1) / 2 + row + 1) as f64)
}

fn multiply<F: Fn(usize, usize) -> f64>(matrix: F, vector: &[f64], out: &mut [f64]) {
    for row in 0..out.len() {
        let mut total = 0.0f64;
        for column in 0..vector.len() {
            total += matrix(row, column) * vector[column];
        }
        out[row] = total;
    }
}

fn multiply_by_square(vector: &[f64], out: &mut [f64]) {
    let mut between = vec![0.0f64; vector.len()];
    multiply(entry, vector, &mut between);
    multiply(|row, column| entry(column, row), &between, out);
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b.iter()).map(|(x, y)| x * y).sum()
}

fn spectral_norm(size: usize, random: &mut Random) -> f64 {
    let mut u: Vec<f64> = (0..size).map(|_| 1.0 + random.unit()).collect();
    let mut v = vec![0.0f64; size];
    for _ in 0..10 {
        multiply_by_square(&u, &mut v);
        multiply_by_square(&v, &mut u);
    }
    (dot(&u, &v) / dot(&v, &v)).sqrt()
}

fn main() {
    let mut random = Random::new(2);
    for _ in 0..2 {
        let size = 1200 + random.index(10);
        println!("{size}: {:.9}", spectral_norm(size, &mut random));
    }
}
