//! Tokens.

use crate::Span;

#[derive(Clone, Debug)]
pub struct Token {
    pub span: Span,
}
