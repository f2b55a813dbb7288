//! Reads Cfg. [`crate::print::cfg`] has the syntax. A statement ends with its line.

use nom::Parser;
use nom::multi::many_till;
use nom::sequence::{delimited, preceded, terminated};
use rustc_hash::FxHashMap;

use super::body::{Readable, Reader, Setting, array, at_call, at_macro, at_tuple, enclosed};
use super::constants::{at_constant, constant};
use super::declarations::defined_twice;
use super::paths::{Head, at_word, touches};
use crate::cfg::{
    Block, BlockId, Body, Local, LocalId, Operand, Place, Rvalue, Statement, Step, Terminator,
};
use crate::decls::{FnId, VariantId};
use crate::prim::{BinaryOp, UnaryOp};
use crate::syntax::input::*;
use crate::syntax::operator::Infix;
use crate::syntax::token::{Gap, Kind};
use crate::syntax::types::mutability;
use crate::ty::{Ty, TyKind, Tys};
use crate::verify::cfg::Checker;
use crate::verify::{self, Check};
use crate::{Code, Diagnostic, EntityRef, PrimaryMap, Span, Symbol};

/// Blocks are numbered in the order of the text, whatever their labels say.
type Cfg<'r> = Reader<'r, Body, FxHashMap<Symbol, BlockId>>;

/// Something that was read, and its type.
type Typed<'a, T> = Parsed<'a, (T, Ty)>;

/// The operations that are written `name!(place)`.
type OnPlace = (&'static str, fn(Place) -> Rvalue);
const ON_PLACES: [OnPlace; 3] =
    [("tag", Rvalue::Tag), ("drop", Rvalue::Drop), ("end", Rvalue::End)];

impl Readable for Body {
    fn read<'a>(setting: Setting, function: FnId, input: Input<'a>) -> Parsed<'a, Body> {
        let empty = Body { param_count: 0, locals: PrimaryMap::new(), blocks: PrimaryMap::new() };
        let reader = Cfg::new(setting, function, setting.rules(function), empty);
        let (open, params) = reader.parameters(input)?;
        if let Some(index) = (0..params.len()).find(|&index| params[index].index() != index) {
            let headline = format!("parameter {} has the name of an earlier one", index + 1);
            return fail(Diagnostic::new(Code::DefinedTwice, input.span_to(open), headline));
        }
        reader.declare(open.skip(1))?;

        let mut input = open.skip(1);
        while input.kind() == Kind::Let {
            input = terminated(|it| reader.binder(it), end_of_line).parse(input.skip(1))?.0;
        }
        let mut blocks = PrimaryMap::new();
        while input.kind() != Kind::CloseBrace {
            let (rest, block) = reader.block(input)?;
            blocks.push(block);
            input = rest;
        }
        Ok((input.skip(1), Body { param_count: params.len(), blocks, ..reader.body.into_inner() }))
    }

    fn locals(&mut self) -> &mut PrimaryMap<LocalId, Local> {
        &mut self.locals
    }
}

fn at_label(input: Input) -> bool {
    let is_binder = matches!(input.previous().kind, Kind::Let | Kind::Mut);
    input.kind() == Kind::Name && after_label(input).kind() == Kind::Colon && !is_binder
}

fn has_list(label: Input) -> bool {
    touches(label.skip(1), Kind::OpenParen)
}

/// Skips the name of a block, and its parameters.
fn after_label(label: Input) -> Input {
    if has_list(label) { label.skip(1).skip_tree() } else { label.skip(1) }
}

fn is_same_line(input: Input) -> bool {
    input.peek().gap != Gap::Line
}

/// Where a line is too much, as in a fragment, a `;` will do.
fn end_of_line(input: Input) -> Parsed<()> {
    match input.kind() {
        Kind::Semicolon => Ok((input.skip(1), ())),
        _ if input.at_close() || !is_same_line(input) => Ok((input, ())),
        _ => fail(input.expected(Code::StrayToken, "the end of the line")),
    }
}

fn at_terminator(input: Input) -> bool {
    matches!(input.kind(), Kind::If | Kind::Return)
        || ["goto", "switch", "unreachable"].into_iter().any(|word| at_word(input, word))
}

impl<'a> Cfg<'_> {
    /// Notes every label and `let`, since a line may use one that stands further down.
    fn declare(&self, mut input: Input<'a>) -> Parsed<'a, ()> {
        while !input.at_close() {
            let mut labels = self.extra.borrow_mut();
            if input.kind() == Kind::Let {
                input = self.binder(input.skip(1))?.0;
                continue;
            }
            let next = BlockId::new(labels.len());
            if at_label(input) && labels.insert(input.peek().text, next).is_some() {
                return fail(defined_twice(input.peek().text, input.peek().span));
            }
            if at_label(input) {
                self.block_params(input)?;
            }
            input = input.skip_tree();
        }
        Ok((input, ()))
    }

    fn block_params(&self, label: Input<'a>) -> Parsed<'a, Vec<LocalId>> {
        match has_list(label) {
            true => parenthesised(|it| self.binder(it)).parse(label.skip(1)),
            false => Ok((label.skip(1), Vec::new())),
        }
    }

    /// The type that one of the verifier's rules gives.
    fn ask(&self, span: Span, rule: impl FnOnce(Checker) -> Check<Ty>) -> Result<Ty, Diagnostic> {
        self.typed(rule(Checker { rules: &self.rules, body: &self.body.borrow() }), span)
    }

    fn block(&self, input: Input<'a>) -> Parsed<'a, Block> {
        if !at_label(input) {
            return fail(input.expected(Code::ExpectedName, "the label of a block"));
        }
        let (colon, params) = self.block_params(input)?;
        let (mut input, mut statements) = (colon.skip(1), Vec::new());
        while !at_terminator(input) {
            if at_label(input) || input.at_close() {
                return fail(
                    input.expected(Code::StrayToken, "a terminator, such as `goto` or `return`"),
                );
            }
            let (rest, statement) =
                terminated(|it| self.statement(it), end_of_line).parse(input)?;
            statements.push(statement);
            input = rest;
        }
        let (end, terminator) = self.terminator(input)?;
        let origin = self.origin(input, end);
        Ok((end_of_line(end)?.0, Block { params, statements, terminator, origin }))
    }

    fn statement(&self, input: Input<'a>) -> Parsed<'a, Statement> {
        let (rest, target) = match input.kind() {
            Kind::Let => terminated(|it| self.binder(it), expect(Kind::Equal))
                .map(|it| Some(it.into()))
                .parse(input.skip(1))?,
            _ => (input, None),
        };
        let (rest, (target, (value, ty))) = match (self.rvalue(rest)?, target) {
            ((rest, (Rvalue::Use(Operand::Copy(place)), _)), None)
                if rest.kind() == Kind::Equal =>
            {
                self.rvalue(rest.skip(1)).map(|(rest, value)| (rest, (Some(place), value)))?
            }
            ((rest, value), target) => (rest, (target, value)),
        };
        Ok((rest, Statement { target, value, ty, origin: self.origin(input, rest) }))
    }

    fn rvalue(&self, input: Input<'a>) -> Typed<'a, Rvalue> {
        let (next, place, operand) = (input.skip(1), |it| self.place(it), |it| self.operand(it));
        let unstated = |value| (value, Ty::HOLE);
        let (rest, (value, stated)) = match input.kind() {
            Kind::Fn => {
                self.callee(next).map(|(rest, it)| (rest, unstated(Rvalue::Function(it))))?
            }
            Kind::And => (mutability, place)
                .map(|(how, it)| unstated(Rvalue::Borrow(how, it)))
                .parse(next)?,
            Kind::Minus | Kind::Bang if !at_constant(input) => {
                let op = if input.kind() == Kind::Minus { UnaryOp::Neg } else { UnaryOp::Not };
                operand.map(|it| unstated(Rvalue::Unary(op, it))).parse(next)?
            }
            Kind::OpenBracket => self.array(input)?,
            Kind::OpenParen if at_tuple(input) => {
                let (rest, all) = parenthesised(|it| self.typed_operand(it)).parse(input)?;
                let ty = Ty::tuple(all.iter().map(|it| it.1).collect::<Tys>());
                (
                    rest,
                    (
                        Rvalue::Construct(
                            VariantId::ONLY,
                            all.into_iter().map(|it| it.0).collect(),
                        ),
                        ty,
                    ),
                )
            }
            _ if let Some((_, of)) = ON_PLACES.iter().find(|(name, _)| at_macro(input, name)) => {
                enclosed(place).map(|it| unstated(of(it))).parse(input.skip(2))?
            }
            _ if at_macro(input, "select") => {
                let next = || preceded(expect(Kind::Comma), operand);
                enclosed((operand, next(), next()))
                    .map(|all| unstated(Rvalue::Select(Box::new(all.into()))))
                    .parse(input.skip(2))?
            }
            _ if at_macro(input, "erase") => {
                enclosed(operand).map(|it| unstated(Rvalue::Erase(it))).parse(input.skip(2))?
            }
            _ if at_macro(input, "mlir") => self
                .mlir(input, operand)
                .map(|(rest, (block, all, ty))| (rest, (Rvalue::Mlir(block, all), ty)))?,
            Kind::Name | Kind::Less if !self.at_operand(input) => match self.head(input)? {
                (rest, Head::Call(callee)) => parenthesised(operand)
                    .map(|args| unstated(Rvalue::Call(callee, args)))
                    .parse(rest)?,
                (rest, Head::Construct(ty, variant)) => {
                    let (rest, fields) =
                        self.fields(rest, (ty, variant), |it, _| self.operand(it))?;
                    (
                        rest,
                        (
                            Rvalue::Construct(variant, self.in_order(fields, input.span_to(rest))?),
                            ty,
                        ),
                    )
                }
            },
            _ => self.operation(input)?,
        };
        let ty = self.ask(input.span_to(rest), |checker| checker.rvalue(&value, stated))?;
        Ok((rest, (value, ty)))
    }

    /// An operand, and what may follow it on its line.
    fn operation(&self, input: Input<'a>) -> Typed<'a, Rvalue> {
        let (rest, first) = self.operand(input)?;
        let (rest, value) = match (rest.kind(), Infix::at(rest.tokens())) {
            _ if !is_same_line(rest) => (rest, Rvalue::Use(first)),
            (Kind::As, _) => {
                return self
                    .ty()
                    .parse(rest.skip(1))
                    .map(|(rest, ty)| (rest, (Rvalue::Cast(first), ty)));
            }
            (Kind::Dot, _) if at_call(rest) => {
                let (rest, args) = parenthesised(|it| self.operand(it)).parse(rest.skip(2))?;
                (rest, Rvalue::Invoke(first, args))
            }
            (_, Some((Infix::Binary(op), length))) => {
                let rotates = op == BinaryOp::Shl && touches(rest.skip(length), Kind::Less);
                let (op, length) = if rotates { (BinaryOp::Rotate, 3) } else { (op, length) };
                let (rest, second) = self.operand(rest.skip(length))?;
                (rest, Rvalue::Binary(op, first, second))
            }
            _ => (rest, Rvalue::Use(first)),
        };
        Ok((rest, (value, Ty::HOLE)))
    }

    fn array(&self, input: Input<'a>) -> Typed<'a, Rvalue> {
        let (rest, (mut all, count)) = array(input, |it| self.typed_operand(it), self.scope)?;
        let ty = Ty::new(TyKind::Array(all[0].1, count.unwrap_or(Ty::number(all.len() as i128))));
        let value = match count {
            Some(_) => Rvalue::Repeat(all.remove(0).0),
            None => Rvalue::Construct(VariantId::ONLY, all.into_iter().map(|it| it.0).collect()),
        };
        Ok((rest, (value, ty)))
    }

    fn at_operand(&self, input: Input) -> bool {
        self.at_variable(input).is_some()
            || at_word(input, "move")
            || at_constant(input)
            || at_macro(input, "undefined")
    }

    fn operand(&self, input: Input<'a>) -> Parsed<'a, Operand> {
        self.typed_operand(input).map(|(rest, (operand, _))| (rest, operand))
    }

    fn typed_operand(&self, input: Input<'a>) -> Typed<'a, Operand> {
        let (next, inner) = (input.skip(1), |it: Input<'a>| it.nested(|it| self.typed_operand(it)));
        let (mut rest, (mut place, mut ty)) = match input.kind() {
            _ if at_constant(input) => {
                return constant.map(|(it, ty)| (Operand::Constant(it, ty), ty)).parse(input);
            }
            _ if at_macro(input, "undefined") => {
                return enclosed(self.ty())
                    .map(|ty| (Operand::Undefined(ty), ty))
                    .parse(input.skip(2));
            }
            _ if at_word(input, "move") => {
                return self
                    .typed_place(next)
                    .map(|(rest, (it, ty))| (rest, (Operand::Move(it), ty)));
            }
            Kind::Star => {
                let (rest, (place, ty)) = self.typed_place(next)?;
                let ty = self.ask(input.span_to(rest), |it| it.step(ty, Step::Deref))?;
                return Ok((rest, (Operand::Copy(place.then(Step::Deref)), ty)));
            }
            Kind::OpenParen => match enclosed(inner).parse(input)? {
                (rest, (Operand::Copy(place), ty)) => (rest, (place, ty)),
                other => return Ok(other),
            },
            Kind::Name => {
                let (rest, local) = self.variable(input)?;
                (rest, (local.into(), self.ask(input.peek().span, |it| it.local(local))?))
            }
            _ => return fail(input.expected(Code::ExpectedExpression, "a place or a constant")),
        };
        loop {
            let step;
            (rest, step) = match rest.kind() {
                Kind::Dot if !at_call(rest) => self
                    .field(rest.skip(1), ty)
                    .map(|(rest, (variant, at))| (rest, Step::Field(variant, at)))?,
                // The `[` of a switch has a space before it.
                _ if touches(rest, Kind::OpenBracket) => {
                    terminated(|it| self.variable(it), expect(Kind::CloseBracket))
                        .map(Step::Index)
                        .parse(rest.skip(1))?
                }
                _ => return Ok((rest, (Operand::Copy(place), ty))),
            };
            ty = self.ask(input.span_to(rest), |it| it.step(ty, step))?;
            place.path.push(step);
        }
    }

    fn place(&self, input: Input<'a>) -> Parsed<'a, Place> {
        self.typed_place(input).map(|(rest, (place, _))| (rest, place))
    }

    fn typed_place(&self, input: Input<'a>) -> Typed<'a, Place> {
        match input.nested(|it| self.typed_operand(it))? {
            (rest, (Operand::Copy(place), ty)) => Ok((rest, (place, ty))),
            _ => fail(input.expected(Code::ExpectedExpression, "a place")),
        }
    }

    fn terminator(&self, input: Input<'a>) -> Parsed<'a, Terminator> {
        let (next, target, operand) = (input.skip(1), |it| self.target(it), |it| self.operand(it));
        let goto = |input: Input<'a>| {
            word("goto").parse(input).or_else(|_| fail(input.expected(Code::StrayToken, "`goto`")))
        };
        match input.peek().text.as_str() {
            "goto" if has_list(next) => (target, parenthesised(operand))
                .map(|(target, arguments)| Terminator::Goto(target, arguments))
                .parse(next),
            "goto" => target.map(Terminator::goto).parse(next),
            "if" => (operand, goto, target, expect(Kind::Else), target)
                .map(|(test, _, yes, _, no)| Terminator::If(test, yes, no))
                .parse(next),
            "switch" => {
                let (rest, (value, ty)) = self.typed_operand(next)?;
                let case = (
                    |it| self.case(it, ty),
                    delimited(expect(Kind::FatArrow), target, expect(Kind::Comma)),
                );
                let otherwise = preceded((token(Kind::Underscore), expect(Kind::FatArrow)), target);
                let mut all = delimited(
                    expect(Kind::OpenBracket),
                    many_till(case, otherwise),
                    expect(Kind::CloseBracket),
                );
                all.parse(rest).map(|(rest, (cases, otherwise))| {
                    (rest, Terminator::Switch(value, cases, otherwise))
                })
            }
            "return" => operand.map(Terminator::Return).parse(next),
            _ => Ok((next, Terminator::Unreachable)),
        }
    }

    fn target(&self, input: Input<'a>) -> Parsed<'a, BlockId> {
        let (rest, label) = name(input)?;
        let block = self.extra.borrow().get(&label.name).copied();
        let missing = || verify::Rule::Blocks.broken(format!("there is no block `{}`", label.name));
        Ok((rest, self.check(block.ok_or_else(missing), label.span)?))
    }
}
