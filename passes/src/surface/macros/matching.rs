//! Finds the first rule of a macro that fits a call.
//!
//! A repetition takes as many rounds as fit and never gives one back, so matching cannot take
//! exponential time.

use std::ops::Range;

use vx_ir::surface::MacroCall;
use vx_ir::syntax::token::{Kind, Token, glued_length, tree_length};
use vx_ir::syntax::{Context, Fragment, fragment_length, starts_literal};
use vx_ir::{Code, Diagnostic};

use super::definition::{Macro, Matcher, Repeat, Rule, Specifier};

/// What a variable matched.
pub enum Capture<'t> {
    One(&'t [Token], Specifier),
    /// One for each round of the repetition that the variable is in.
    Many(Vec<Capture<'t>>),
}

/// The first rule that fits, and a capture for each of its variables.
pub fn choose_rule<'m, 't>(
    definition: &'m Macro,
    call: &'t MacroCall,
    context: Context,
) -> Result<(&'m Rule, Vec<Capture<'t>>), Diagnostic> {
    let mut attempt = Attempt { call, context, captures: Vec::new(), furthest: 0, mistake: None };
    for rule in &definition.rules {
        attempt.captures = rule.variables.iter().map(|_| Capture::Many(Vec::new())).collect();
        match attempt.sequence(&rule.pattern, 0) {
            Some(end) if end == call.tokens.len() => return Ok((rule, attempt.captures)),
            Some(end) => attempt.fail_at(end, None),
            None => {}
        }
    }
    Err(attempt.no_rule_fits(definition))
}

struct Attempt<'t, 'c> {
    call: &'t MacroCall,
    context: Context<'c>,
    captures: Vec<Capture<'t>>,
    /// The last token at which any rule failed, and what the parser said there.
    furthest: usize,
    mistake: Option<Diagnostic>,
}

impl<'t> Attempt<'t, '_> {
    /// Matches the call's tokens from `at` on, and says where the match ends.
    fn sequence(&mut self, pattern: &[Matcher], mut at: usize) -> Option<usize> {
        for (n, matcher) in pattern.iter().enumerate() {
            at = match matcher {
                Matcher::Token(token) => self.token(token, at)?,
                Matcher::Repeat(repeat, variables) => self.repeat(repeat, variables.clone(), at)?,
                Matcher::Variable(variable, specifier) => {
                    let rest =
                        before_next_token(&self.call.tokens[at..], *specifier, pattern.get(n + 1));
                    let length = self.length_of(*specifier, rest);
                    let length = length.map_err(|mistake| self.fail_at(at, mistake)).ok()?;
                    self.captures[*variable] = Capture::One(&rest[..length], *specifier);
                    at + length
                }
            };
        }
        Some(at)
    }

    fn token(&mut self, wanted: &Token, at: usize) -> Option<usize> {
        if self.call.tokens.get(at).is_some_and(|token| is_same(token, wanted)) {
            return Some(at + 1);
        }
        self.fail_at(at, None);
        None
    }

    fn repeat(
        &mut self,
        repeat: &Repeat<Matcher>,
        variables: Range<usize>,
        mut at: usize,
    ) -> Option<usize> {
        let mut rounds: Vec<Vec<Capture>> = variables.clone().map(|_| Vec::new()).collect();
        let mut count = 0;
        while count == 0 || repeat.operator != Kind::Question {
            let start = match &repeat.separator {
                Some(separator) if count > 0 => self.token(separator, at),
                _ => Some(at),
            };
            // A round that takes no token could repeat for ever.
            let end = start.and_then(|start| self.sequence(&repeat.body, start));
            let Some(end) = end.filter(|&end| end > at) else { break };
            for (capture, rounds) in self.captures[variables.clone()].iter_mut().zip(&mut rounds) {
                rounds.push(std::mem::replace(capture, Capture::Many(Vec::new())));
            }
            (at, count) = (end, count + 1);
        }
        for (capture, rounds) in self.captures[variables].iter_mut().zip(rounds) {
            *capture = Capture::Many(rounds);
        }
        (count > 0 || repeat.operator != Kind::Plus).then_some(at)
    }

    /// How many of `tokens` a variable of this kind takes.
    fn length_of(
        &self,
        specifier: Specifier,
        tokens: &[Token],
    ) -> Result<usize, Option<Diagnostic>> {
        let first =
            tokens.first().map(|token| token.kind).filter(|it| !it.is_closer()).ok_or(None)?;
        let stands_alone = tokens.get(1).is_none_or(|next| next.kind == Kind::Comma);
        match specifier {
            Specifier::Ident if first == Kind::Name => Ok(1),
            Specifier::Block if first == Kind::OpenBrace => Ok(tree_length(tokens)),
            Specifier::TokenTree => Ok(tree_length(tokens).max(glued_length(tokens))),
            Specifier::Literal => literal_length(tokens).ok_or(None),
            // Most arguments are one name, which needs no parser.
            Specifier::Parsed(_) if first == Kind::Name && stands_alone => Ok(1),
            Specifier::Parsed(fragment) => {
                fragment_length(fragment, tokens, self.call.span, self.context).map_err(Some)
            }
            Specifier::Ident | Specifier::Block => Err(None),
        }
    }

    fn fail_at(&mut self, at: usize, mistake: Option<Diagnostic>) {
        if at > self.furthest || at == self.furthest && self.mistake.is_none() {
            (self.furthest, self.mistake) = (at, mistake);
        }
    }

    fn no_rule_fits(self, definition: &Macro) -> Diagnostic {
        let headline = format!("no rule of `{}!` fits this call", definition.name.name);
        let (span, label) = match (self.mistake, self.call.tokens.get(self.furthest)) {
            (Some(error), _) if matches!(error.code, Code::Unsupported | Code::PastLimit) => {
                return error;
            }
            (Some(error), _) => (error.span, error.headline.clone()),
            (None, Some(token)) => (token.span, "no rule expects this".into()),
            (None, None) => (self.call.span, "every rule expects more".into()),
        };
        let error = Diagnostic::new(Code::BadMacroCall, self.call.span, headline);
        let error =
            if span == self.call.span { error.label(label) } else { error.secondary(span, label) };
        error.secondary(definition.name.span, "the macro is defined here")
    }
}

fn is_same(a: &Token, b: &Token) -> bool {
    (a.kind, a.text) == (b.kind, b.text)
}

/// In the pattern `$a : expr + $b : expr`, the first variable must leave the `+` alone. A `,` needs
/// no such care, and may be inside the `<A, B>` of an argument.
fn before_next_token<'t>(
    tokens: &'t [Token],
    specifier: Specifier,
    next: Option<&Matcher>,
) -> &'t [Token] {
    let (Specifier::Parsed(Fragment::Expr | Fragment::Pattern), Some(Matcher::Token(stop))) =
        (specifier, next)
    else {
        return tokens;
    };
    if stop.kind == Kind::Comma {
        return tokens;
    }
    let mut end = tree_length(tokens);
    while tokens.get(end).is_some_and(|token| !is_same(token, stop) && !token.kind.is_closer()) {
        end += tree_length(&tokens[end..]);
    }
    &tokens[..end]
}

/// A literal, a negative number, or either as another macro passed it on.
fn literal_length(tokens: &[Token]) -> Option<usize> {
    let kind = |n: usize| tokens.get(n).map(|token| token.kind);
    match kind(0)? {
        Kind::Minus if kind(1)? == Kind::Number => Some(2),
        Kind::OpenValue
            if (kind(1)?, kind(2)?, kind(3)?)
                == (Kind::Minus, Kind::Number, Kind::CloseFragment) =>
        {
            Some(4)
        }
        first => starts_literal(first).then_some(1),
    }
}
