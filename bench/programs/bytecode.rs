// A stack machine, which runs a program that adds up the lengths of Collatz sequences.
mod random;

use random::Random;

#[derive(Clone, Copy)]
enum Op {
    Push(i64),
    Load(u8),
    Store(u8),
    Add,
    Mul,
    And,
    ShiftRight,
    Less,
    Jump(u32),
    JumpIfZero(u32),
    Halt,
}

struct Machine {
    stack: Vec<i64>,
    variables: [i64; 8],
}

impl Machine {
    fn binary<F: Fn(i64, i64) -> i64>(&mut self, operation: F) -> Option<()> {
        let right = self.stack.pop()?;
        let left = self.stack.pop()?;
        self.stack.push(operation(left, right));
        Some(())
    }

    fn run(&mut self, code: &[Op]) -> Option<i64> {
        let mut next = 0;
        loop {
            let op = code[next];
            next += 1;
            match op {
                Op::Push(value) => self.stack.push(value),
                Op::Load(slot) => self.stack.push(self.variables[slot as usize]),
                Op::Store(slot) => self.variables[slot as usize] = self.stack.pop()?,
                Op::Add => self.binary(|a, b| a + b)?,
                Op::Mul => self.binary(|a, b| a * b)?,
                Op::And => self.binary(|a, b| a & b)?,
                Op::ShiftRight => self.binary(|a, b| a >> b)?,
                Op::Less => self.binary(|a, b| (a < b) as i64)?,
                Op::Jump(target) => next = target as usize,
                Op::JumpIfZero(target) => {
                    if self.stack.pop()? == 0 {
                        next = target as usize;
                    }
                }
                Op::Halt => return self.stack.pop(),
            }
        }
    }
}

#[rustfmt::skip]
fn collatz() -> Vec<Op> {
    let (n, steps) = (0, 1);
    vec![
        Op::Push(1), Op::Load(n), Op::Less, Op::JumpIfZero(25),
        Op::Load(steps), Op::Push(1), Op::Add, Op::Store(steps),
        Op::Load(n), Op::Push(1), Op::And, Op::JumpIfZero(19),
        Op::Load(n), Op::Push(3), Op::Mul, Op::Push(1), Op::Add, Op::Store(n), Op::Jump(0),
        Op::Load(n), Op::Push(1), Op::ShiftRight, Op::Store(n), Op::Jump(0),
        Op::Halt,
        Op::Load(steps), Op::Halt,
    ]
}

fn main() {
    let mut random = Random::new(13);
    let code = collatz();
    let mut machine = Machine { stack: Vec::new(), variables: [0; 8] };
    let mut steps = 0;
    for _ in 0..45_000 {
        machine.variables[0] = 1 + random.below(1_000_000) as i64;
        steps = machine.run(&code).expect("the program leaves its result on the stack");
    }
    println!("{steps}");
}
