// Parses and evaluates formulas, some of them wrong, passing errors up with `?`.
mod random;

use random::Random;

enum Error {
    Unexpected { byte: u8, at: usize },
    EndOfInput,
    Overflow,
    DivisionByZero,
}

struct Parser {
    text: Vec<u8>,
    at: usize,
}

impl Parser {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn take(&mut self) -> Result<u8, Error> {
        let byte = self.peek().ok_or(Error::EndOfInput)?;
        self.at += 1;
        Ok(byte)
    }

    fn atom(&mut self) -> Result<i64, Error> {
        match self.take()? {
            b'-' => self.atom()?.checked_neg().ok_or(Error::Overflow),
            b'(' => {
                let value = self.sum()?;
                match self.take()? {
                    b')' => Ok(value),
                    byte => Err(Error::Unexpected { byte, at: self.at }),
                }
            }
            first @ b'0'..=b'9' => {
                let mut value = (first - b'0') as i64;
                while let Some(digit @ b'0'..=b'9') = self.peek() {
                    value = value * 10 + (digit - b'0') as i64;
                    self.at += 1;
                }
                Ok(value)
            }
            byte => Err(Error::Unexpected { byte, at: self.at }),
        }
    }

    fn product(&mut self) -> Result<i64, Error> {
        let mut value = self.atom()?;
        while let Some(b'*' | b'/') = self.peek() {
            value = match (self.take()?, self.atom()?) {
                (b'*', factor) => value.checked_mul(factor).ok_or(Error::Overflow)?,
                (_, divisor) => value.checked_div(divisor).ok_or(Error::DivisionByZero)?,
            };
        }
        Ok(value)
    }

    fn sum(&mut self) -> Result<i64, Error> {
        let mut value = self.product()?;
        while let Some(b'+' | b'-') = self.peek() {
            let (sign, term) = (self.take()?, self.product()?);
            let result =
                if sign == b'+' { value.checked_add(term) } else { value.checked_sub(term) };
            value = result.ok_or(Error::Overflow)?;
        }
        Ok(value)
    }
}

fn write_formula(text: &mut Vec<u8>, depth: u32, random: &mut Random) {
    if depth == 0 || random.below(6) == 0 {
        for _ in 0..=random.below(3) {
            text.push(if random.below(500) == 0 { b'?' } else { b'0' + random.below(10) as u8 });
        }
        return;
    }
    text.push(b'(');
    write_formula(text, depth - 1, random);
    text.push([b'+', b'-', b'+', b'-', b'*', b'/'][random.index(6)]);
    write_formula(text, depth - 1, random);
    text.push(b')');
}

fn main() {
    let mut random = Random::new(18);
    let mut parsers = Vec::new();
    for _ in 0..3000 {
        let mut text = Vec::new();
        write_formula(&mut text, 6, &mut random);
        parsers.push(Parser { text, at: 0 });
    }
    let (mut total, mut errors) = (0i64, [0u64; 4]);
    for _ in 0..100 {
        for parser in &mut parsers {
            parser.at = 0;
            match parser.sum() {
                Ok(value) => total = total.wrapping_add(value),
                Err(Error::Unexpected { byte, at }) => errors[0] += byte as u64 + at as u64,
                Err(Error::EndOfInput) => errors[1] += 1,
                Err(Error::Overflow) => errors[2] += 1,
                Err(Error::DivisionByZero) => errors[3] += 1,
            }
        }
    }
    println!("{total} {} {} {} {}", errors[0], errors[1], errors[2], errors[3]);
}
