//! `mlir!` blocks that are a straight list of `arith` and `math` operations on numbers.
//!
//! MLIR itself checks a block, so the reader here only picks out what each operation needs. It
//! refuses whatever it does not know.

mod operations;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::operations::{Compute, Type};
use super::code::Halt;
use crate::Symbol;
use crate::inline_mlir::InlineMlir;

/// The values of a block are numbered: first the inputs, then the result of each operation.
pub struct Block {
    operations: Vec<Operation>,
    result: Option<usize>,
}

struct Operation {
    name: Symbol,
    compute: Compute,
    operands: Vec<usize>,
    /// The type of the last operand.
    from: Type,
    to: Type,
}

impl Block {
    /// The error names what cannot be interpreted.
    pub fn parse(block: &InlineMlir) -> Result<Block, String> {
        let mut reader = Reader::default();
        for input in &block.inputs {
            let ty = input.ty.trim();
            reader.define(&input.name, Type::named(ty).ok_or(format!("the type `{ty}`"))?);
        }
        let tokens = tokens(&block.body);
        let mut rest = &tokens[..];
        loop {
            let (results, name, arguments) = next_operation(&mut rest).ok_or("this text")?;
            let (operands, words) = reader.arguments(arguments).map_err(|it| {
                if operations::is_known(name) { format!("`{it}`") } else { format!("`{name}`") }
            })?;
            if ends_block(name) {
                let result = operands.first().copied();
                return Ok(Block { operations: reader.operations, result });
            }
            reader.operation(&results, name, operands, &words).ok_or(format!("`{name}`"))?;
        }
    }

    pub fn run(&self, mut values: SmallVec<[u128; 8]>) -> Result<u128, Halt> {
        for Operation { name, compute, operands, from, to } in &self.operations {
            let operand = |index: usize| operands.get(index).map_or(0, |&value| values[value]);
            let result = compute(*from, *to, std::array::from_fn(operand));
            let undefined = || Halt::Undefined(format!("`{name}` on these operands").into());
            values.push(to.wrap(result.ok_or_else(undefined)?));
        }
        Ok(self.result.map_or(0, |value| values[value]))
    }
}

#[derive(Default)]
struct Reader {
    numbers: FxHashMap<String, usize>,
    types: Vec<Type>,
    operations: Vec<Operation>,
}

impl Reader {
    fn define(&mut self, name: &str, ty: Type) {
        self.numbers.insert(name.into(), self.types.len());
        self.types.push(ty);
    }

    /// Splits what follows an operation's name into its operands and its other words. The error is
    /// a token that could change what the operation means.
    fn arguments<'t>(&self, tokens: &[&'t str]) -> Result<(Vec<usize>, Vec<&'t str>), &'t str> {
        let (mut operands, mut words) = (Vec::new(), Vec::new());
        for &token in tokens {
            match token.strip_prefix('%') {
                Some(name) => operands.push(*self.numbers.get(name).ok_or(token)?),
                None if ["(", ")", ",", ":", "-", ">", "to"].contains(&token) => {}
                None if operations::is_plain_word(token) => words.push(token),
                None => return Err(token),
            }
        }
        Ok((operands, words))
    }

    fn operation(
        &mut self,
        results: &[String],
        name: &str,
        operands: Vec<usize>,
        words: &[&str],
    ) -> Option<()> {
        let written = words.last().and_then(|word| Type::named(word));
        let from = operands.last().map(|&value| self.types[value]).or(written);
        let from = from.unwrap_or(Type::BOOL);
        let to = if name.starts_with("arith.cmp") { Type::BOOL } else { written.unwrap_or(from) };
        for (index, result) in results.iter().enumerate() {
            let compute = operations::find(name, words.first().copied(), index, from, to)?;
            let operands = operands.clone();
            self.operations.push(Operation { name: name.into(), compute, operands, from, to });
            self.define(result, to);
        }
        operations::is_known(name).then_some(())
    }
}

fn ends_block(name: &str) -> bool {
    matches!(name, "macro.yield" | "func.return" | "return")
}

/// Takes `results = name arguments` off the front of `tokens`.
fn next_operation<'s, 't>(
    tokens: &mut &'s [&'t str],
) -> Option<(Vec<String>, &'t str, &'s [&'t str])> {
    let is_name = |token: &&str| {
        ends_block(token) || token.starts_with(char::is_alphabetic) && token.contains('.')
    };
    let start = tokens.iter().position(is_name)?;
    let next = (start + 1..tokens.len()).find(|&at| is_name(&tokens[at])).unwrap_or(tokens.len());
    // An operation ends in a type or a literal, so the values just before a `=` are the next one's.
    let is_of_results = |at: usize| match tokens[at] {
        "=" | "," => true,
        ":" => tokens[at - 1].starts_with('%'),
        token => token.starts_with('%') || tokens[at - 1] == ":" && token.parse::<u8>().is_ok(),
    };
    let last = (start + 1..next).rev().find(|&at| tokens[next - 1] != "=" || !is_of_results(at));
    let end = last.unwrap_or(start) + 1;

    let results = match tokens[..start] {
        [pair, ":", "2", "="] => [0, 1].map(|index| format!("{}#{index}", &pair[1..])).into(),
        ref names => names.iter().filter_map(|it| Some(it.strip_prefix('%')?.into())).collect(),
    };
    let operation = (results, tokens[start], &tokens[start + 1..end]);
    *tokens = &tokens[end..];
    Some(operation)
}

/// Names, values, numbers and single marks. Comments and quotation marks are left out.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for mut line in text.lines().map(|line| line.split("//").next().unwrap_or(line)) {
        while let Some(first) = line.chars().next() {
            let in_word = |c: char| c.is_ascii_alphanumeric() || "_$.#+-".contains(c);
            let after = &line[first.len_utf8()..];
            let more =
                if first == '%' || in_word(first) { after.find(|c| !in_word(c)) } else { Some(0) };
            let (token, rest) = line.split_at(first.len_utf8() + more.unwrap_or(after.len()));
            if !first.is_whitespace() && first != '"' {
                tokens.push(token);
            }
            line = rest;
        }
    }
    tokens
}
