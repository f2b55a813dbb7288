// Builds random expressions, simplifies them by value, and evaluates them by reference.
mod random;

use random::Random;

enum Expr {
    Number(i64),
    Variable(usize),
    Negate(Box<Expr>),
    Add(Box<Expr>, Box<Expr>),
    Multiply(Box<Expr>, Box<Expr>),
    IfPositive { test: Box<Expr>, then: Box<Expr>, otherwise: Box<Expr> },
}

fn grow(depth: u32, random: &mut Random) -> Box<Expr> {
    let choice = if depth == 0 { random.below(2) } else { 2 + random.below(7) };
    Box::new(match choice {
        0 => Expr::Number(random.below(5) as i64),
        1 => Expr::Variable(random.index(3)),
        2 => Expr::Negate(grow(depth - 1, random)),
        3..=5 => Expr::Add(grow(depth - 1, random), grow(depth - 1, random)),
        6 | 7 => Expr::Multiply(grow(depth - 1, random), grow(depth - 1, random)),
        _ => Expr::IfPositive {
            test: grow(depth - 1, random),
            then: grow(depth - 1, random),
            otherwise: grow(depth - 1, random),
        },
    })
}

fn simplify(expr: Expr) -> Expr {
    match expr {
        Expr::Negate(inner) => match simplify(*inner) {
            Expr::Number(n) => Expr::Number(n.wrapping_neg()),
            Expr::Negate(twice) => *twice,
            other => Expr::Negate(Box::new(other)),
        },
        Expr::Add(left, right) => match (simplify(*left), simplify(*right)) {
            (Expr::Number(a), Expr::Number(b)) => Expr::Number(a.wrapping_add(b)),
            (Expr::Number(0), other) | (other, Expr::Number(0)) => other,
            (a, b) => Expr::Add(Box::new(a), Box::new(b)),
        },
        Expr::Multiply(left, right) => match (simplify(*left), simplify(*right)) {
            (Expr::Number(a), Expr::Number(b)) => Expr::Number(a.wrapping_mul(b)),
            (Expr::Number(1), other) | (other, Expr::Number(1)) => other,
            (a, b) => Expr::Multiply(Box::new(a), Box::new(b)),
        },
        Expr::IfPositive { test, then, otherwise } => Expr::IfPositive {
            test: Box::new(simplify(*test)),
            then: Box::new(simplify(*then)),
            otherwise: Box::new(simplify(*otherwise)),
        },
        leaf => leaf,
    }
}

fn evaluate(expr: &Expr, variables: &[i64]) -> i64 {
    match expr {
        Expr::Number(n) => *n,
        Expr::Variable(index) => variables[*index],
        Expr::Negate(inner) => evaluate(inner, variables).wrapping_neg(),
        Expr::Add(a, b) => evaluate(a, variables).wrapping_add(evaluate(b, variables)),
        Expr::Multiply(a, b) => evaluate(a, variables).wrapping_mul(evaluate(b, variables)),
        Expr::IfPositive { test, then, otherwise } => {
            evaluate(if evaluate(test, variables) > 0 { then } else { otherwise }, variables)
        }
    }
}

fn main() {
    let mut random = Random::new(14);
    let mut checksum = 0i64;
    for _ in 0..500 {
        let expr = simplify(*grow(10, &mut random));
        for _ in 0..50 {
            let variables: Vec<i64> = (0..3).map(|_| random.below(21) as i64 - 10).collect();
            checksum = checksum.wrapping_mul(31).wrapping_add(evaluate(&expr, &variables));
        }
    }
    println!("{checksum}");
}
