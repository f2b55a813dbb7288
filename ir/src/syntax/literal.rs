//! What numbers, strings and byte literals mean.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::char;
use nom::combinator::value;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::input::{Input, Parsed, fail};
use super::token::{Kind, Token};
use super::{errors, lexer};
use crate::prim::Prim;
use crate::surface::Literal;
use crate::{Code, Diagnostic, Symbol};

pub fn starts_literal(kind: Kind) -> bool {
    matches!(kind, Kind::Number | Kind::Text | Kind::Byte | Kind::True | Kind::False)
}

pub fn literal(input: Input) -> Parsed<Literal> {
    let token = input.peek();
    let literal = match token.kind {
        Kind::True | Kind::False => Ok(Literal::Bool(token.kind == Kind::True)),
        Kind::Number => number(token),
        Kind::Text => text(token).map(Literal::Text),
        Kind::Byte => byte(token),
        _ => Err(input.expected(Code::ExpectedExpression, "a literal")),
    };
    literal.map_or_else(fail, |literal| Ok((input.skip(1), literal)))
}

fn number(token: &Token) -> Result<Literal, Diagnostic> {
    let text = token.text.as_str();
    let radix = match text.as_bytes() {
        [b'0', b'x', ..] => 16,
        [b'0', b'o', ..] => 8,
        [b'0', b'b', ..] => 2,
        _ => 10,
    };
    let (suffix, digits) = if radix == 10 {
        lexer::decimal(text).expect("the lexer starts a number with a digit")
    } else {
        let suffix = text[2..].trim_start_matches(|c: char| c.is_digit(radix) || c == '_');
        (suffix, &text[2..text.len() - suffix.len()])
    };
    let malformed = |why: String| {
        Diagnostic::new(Code::StrayToken, token.span, format!("`{text}` is not a number"))
            .label(why)
    };
    let is_float = radix == 10 && digits.contains(['.', 'e', 'E']);
    let ty = match suffix.parse::<Prim>() {
        _ if suffix.is_empty() => None,
        Ok(ty) if ty.is_float() && radix == 10 || ty.is_integer() && !is_float => Some(ty),
        _ => {
            return Err(errors::unsupported_number_type(suffix, token.span)
                .unwrap_or_else(|| malformed(format!("`{suffix}` cannot follow these digits"))));
        }
    };
    if is_float || ty.is_some_and(Prim::is_float) {
        let padding = if digits.ends_with('.') { "0" } else { "" };
        return Ok(Literal::Float((digits.replace('_', "") + padding).into(), ty));
    }
    if digits.trim_start_matches('_').is_empty() {
        return Err(malformed("it has no digits".into()));
    }
    let append = |sum: u128, digit: u32| sum.checked_mul(radix.into())?.checked_add(digit.into());
    match digits.chars().filter_map(|c| c.to_digit(radix)).try_fold(0, append) {
        Some(magnitude) => Ok(Literal::Integer(Prim::U128.wrap(magnitude), ty)),
        None => {
            let headline = "this number is too big for any integer type";
            Err(Diagnostic::new(Code::LiteralOutOfRange, token.span, headline))
        }
    }
}

/// The text of a string literal, with its escapes replaced.
pub fn text(token: &Token) -> Result<Symbol, Diagnostic> {
    let mut rest = &token.text[1..token.text.len() - 1];
    if !rest.contains('\\') {
        return Ok(rest.into());
    }
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        // Text is UTF-8, in which a lone byte above 0x7F means nothing.
        let ascii = byte_escape.map_opt(|byte| byte.is_ascii().then_some(byte.into()));
        let Ok((after, c)) = alt((ascii, unicode_escape)).parse(escaped) else {
            return Err(bad_escape(token, escaped));
        };
        text.push_str(plain);
        text.push(c);
        rest = after;
    }
    Ok((text + rest).into())
}

fn byte(token: &Token) -> Result<Literal, Diagnostic> {
    let inside = &token.text[2..token.text.len() - 1];
    let byte = match (inside.as_bytes(), inside.strip_prefix('\\')) {
        (&[byte], None) => byte,
        (_, Some(escaped)) => match byte_escape(escaped) {
            Ok(("", byte)) => byte,
            _ => return Err(bad_escape(token, escaped)),
        },
        _ => {
            let headline = "a byte literal holds one ASCII character";
            return Err(Diagnostic::new(Code::StrayToken, token.span, headline));
        }
    };
    Ok(Literal::Integer(Prim::U8.wrap(byte.into()), Some(Prim::U8)))
}

fn byte_escape(text: &str) -> IResult<&str, u8, ()> {
    alt((
        value(b'\n', char('n')),
        value(b'\t', char('t')),
        value(b'\r', char('r')),
        value(b'\0', char('0')),
        value(b'\\', char('\\')),
        value(b'\'', char('\'')),
        value(b'"', char('"')),
        preceded(char('x'), hex_digits(2, 2)).map_res(u8::try_from),
    ))
    .parse(text)
}

fn unicode_escape(text: &str) -> IResult<&str, char, ()> {
    delimited(tag("u{"), hex_digits(1, 6), char('}')).map_opt(char::from_u32).parse(text)
}

fn hex_digits<'a>(least: usize, most: usize) -> impl Parser<&'a str, Output = u32, Error = ()> {
    take_while_m_n(least, most, |c: char| c.is_ascii_hexdigit())
        .map_res(|digits| u32::from_str_radix(digits, 16))
}

fn bad_escape(token: &Token, escaped: &str) -> Diagnostic {
    let letter: String = escaped.chars().take(1).filter(char::is_ascii_graphic).collect();
    Diagnostic::new(
        Code::StrayToken,
        token.span,
        format!("bad escape `\\{letter}` in this literal"),
    )
    .help(r#"the escapes are \n \t \r \0 \\ \' \", \x00 to \x7F, and \u{20AC}"#)
}
