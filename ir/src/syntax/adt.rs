//! The grammar of structs and enums.

use nom::Parser;
use nom::sequence::preceded;

use super::errors::unsupported_clause;
use super::function::{generic_params, where_clauses};
use super::input::*;
use super::item::visibility;
use super::literal::literal;
use super::token::Kind;
use super::types::ty;
use crate::decls::Shape;
use crate::surface::{Adt, Attributes, Ident, Literal, Type, Variant};
use crate::{Code, Diagnostic};

pub fn adt(input: Input, attributes: Attributes) -> Parsed<Adt> {
    let is_enum = input.kind() == Kind::Enum;
    let (rest, name) = name(input.skip(1))?;
    let (rest, params) = generic_params(rest, false)?;
    if rest.kind() == Kind::OpenParen && !is_enum {
        // A tuple struct has its `where` after its fields.
        let (rest, variant) = fields(rest, name)?;
        let (rest, generics) = where_clauses(rest, params)?;
        let (rest, _) = expect(Kind::Semicolon).parse(rest)?;
        return Ok((rest, Adt { name, attributes, is_enum, generics, variants: vec![variant] }));
    }
    let (rest, generics) = where_clauses(rest, params)?;
    let (rest, variants) = match rest.kind() {
        _ if is_enum => braced(variant).parse(rest)?,
        Kind::OpenBrace => fields(rest, name).map(|(rest, it)| (rest, vec![it]))?,
        Kind::Semicolon => fields(rest, name).map(|(rest, it)| (rest.skip(1), vec![it]))?,
        _ => return fail(rest.missing(Kind::OpenBrace)),
    };
    Ok((rest, Adt { name, attributes, is_enum, generics, variants }))
}

fn variant(input: Input) -> Parsed<Variant> {
    let (rest, name) = preceded(no_attribute, name).parse(input)?;
    let (rest, variant) = fields(rest, name)?;
    let (rest, discriminant) = after(Kind::Equal, discriminant).parse(rest)?;
    Ok((rest, Variant { discriminant, ..variant }))
}

/// `{ a : A }`, `(A, B)` or nothing.
fn fields(input: Input, name: Ident) -> Parsed<Variant> {
    let mut unsafe_fields = Vec::new();
    let (rest, (shape, fields)) = match input.kind() {
        Kind::OpenBrace => {
            let (rest, marked) = braced((flag(Kind::Unsafe), field)).parse(input)?;
            unsafe_fields.extend(marked.iter().filter(|it| it.0).map(|(_, field)| field.0.name));
            (rest, (Shape::Named, marked.into_iter().map(|(_, field)| field).collect()))
        }
        Kind::OpenParen => {
            let (rest, types) = parenthesised(preceded(visibility, ty)).parse(input)?;
            let number = |(n, ty): (usize, Type)| (Ident::new(&n.to_string(), ty.span), ty);
            (rest, (Shape::Positional, types.into_iter().enumerate().map(number).collect()))
        }
        _ => (input, (Shape::Unit, Vec::new())),
    };
    Ok((rest, Variant { name, shape, fields, unsafe_fields, discriminant: None }))
}

fn field(input: Input) -> Parsed<(Ident, Type)> {
    let (input, _) = (no_attribute, visibility).parse(input)?;
    if input.nth(1).kind != Kind::Colon
        && let Some(error) = unsupported_clause(input.peek())
    {
        return fail(error);
    }
    (name, preceded(expect(Kind::Colon), ty)).parse(input)
}

fn no_attribute(input: Input) -> Parsed<()> {
    match input.kind() {
        Kind::Hash => input.unsupported("attributes on fields or variants", "leave it out"),
        _ => Ok((input, ())),
    }
}

fn discriminant(input: Input) -> Parsed<i64> {
    let (number, negative) = flag(Kind::Minus).parse(input)?;
    let ends_here = matches!(number.nth(1).kind, Kind::Comma | Kind::CloseBrace);
    if !matches!(number.kind(), Kind::Number | Kind::Byte) || !ends_here {
        return match super::expr::starts_expr(input.kind()) {
            true => input.unsupported("computed discriminants", "write the number itself"),
            false => fail(input.expected(Code::ExpectedExpression, "an integer")),
        };
    }
    let (rest, Literal::Integer(magnitude, _)) = literal(number)? else {
        return fail(number.expected(Code::ExpectedExpression, "an integer"));
    };
    match crate::prim::Prim::I64.integer(magnitude.bits(), negative) {
        Some(value) => Ok((rest, value.bits() as i64)),
        None => {
            let headline = "this discriminant does not fit in `i64`";
            fail(Diagnostic::new(Code::LiteralOutOfRange, input.span_to(rest), headline))
        }
    }
}
