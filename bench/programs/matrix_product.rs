// Multiplies and transposes matrices that are kept row by row in one `Vec`.
mod random;

use random::Random;

struct Matrix {
    rows: usize,
    columns: usize,
    cells: Vec<f64>,
}

impl Matrix {
    fn zero(rows: usize, columns: usize) -> Matrix {
        Matrix { rows, columns, cells: vec![0.0; rows * columns] }
    }

    fn random(rows: usize, columns: usize, random: &mut Random) -> Matrix {
        let cells = (0..rows * columns).map(|_| random.unit() - 0.5).collect();
        Matrix { rows, columns, cells }
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.columns + column]
    }

    fn transposed(&self) -> Matrix {
        let mut out = Matrix::zero(self.columns, self.rows);
        for row in 0..self.rows {
            for column in 0..self.columns {
                out.cells[column * self.rows + row] = self.at(row, column);
            }
        }
        out
    }

    fn times(&self, other: &Matrix) -> Matrix {
        assert_eq!(self.columns, other.rows);
        let mut out = Matrix::zero(self.rows, other.columns);
        for row in 0..self.rows {
            for inner in 0..self.columns {
                let factor = self.at(row, inner);
                for column in 0..other.columns {
                    out.cells[row * other.columns + column] += factor * other.at(inner, column);
                }
            }
        }
        out
    }

    fn trace(&self) -> f64 {
        (0..self.rows).map(|i| self.at(i, i)).sum()
    }
}

fn main() {
    let mut random = Random::new(4);
    for _ in 0..12 {
        let (rows, columns) = (250 + random.index(20), 250 + random.index(20));
        let a = Matrix::random(rows, columns, &mut random);
        let gram = a.times(&a.transposed());
        println!("{:.6}", gram.times(&gram).trace());
    }
}
