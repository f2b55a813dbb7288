//! The grammar of what only a dump may hold: the errors that a function keeps until `infer`.

use nom::Parser;
use nom::sequence::{delimited, separated_pair};
use strum::VariantArray;

use super::input::*;
use super::literal::text;
use super::token::Kind;
use crate::{Code, Diagnostic, Origin};

/// The mark that covers a token of a dump, and whether it stands directly before the token.
pub type TokenOrigin = Option<(Origin, bool)>;

const HELD: &str = "this was found before the dump was made";

/// Whether the error was read from a dump.
pub fn is_held(error: &Diagnostic) -> bool {
    error.notes.iter().any(|note| note == HELD)
}

/// `#[error(E2001, "headline")]`, any number of times.
pub fn held_errors(mut input: Input) -> Parsed<Vec<Diagnostic>> {
    let mut errors = Vec::new();
    while input.kind() == Kind::Hash && input.nth(2).is("error") && input.is_in_dump() {
        let inside = separated_pair(code, expect(Kind::Comma), expect(Kind::Text));
        let arguments = delimited(expect(Kind::OpenParen), inside, expect(Kind::CloseParen));
        let open = (expect(Kind::OpenBracket), word("error"));
        let (rest, (code, headline)) =
            delimited(open, arguments, expect(Kind::CloseBracket)).parse(input.skip(1))?;
        errors.push(Diagnostic::new(code, input.span_to(rest), &*text(headline)?).note(HELD));
        input = rest;
    }
    Ok((input, errors))
}

fn code(input: Input) -> Parsed<Code> {
    match Code::VARIANTS.iter().find(|code| code.is_error() && input.peek().is(code.text())) {
        Some(&code) => Ok((input.skip(1), code)),
        None => fail(input.expected(Code::ExpectedName, "the code of an error, such as `E2001`")),
    }
}

/// `$error`, which stands where one of those was found.
pub fn at_error(input: Input) -> bool {
    input.kind() == Kind::Dollar && input.nth(1).is("error") && input.is_in_dump()
}
