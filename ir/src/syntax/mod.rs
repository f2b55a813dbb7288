//! From text to Surface: the lexer and the parser.

pub mod token;
