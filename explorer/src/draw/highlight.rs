//! Light syntax highlighting for every stage.

use ratatui::style::Style;
use vx_ir::Stage;
use vx_ir::syntax::token::Kind;

use super::theme;
use crate::tokens::{Class, tokens};

/// Words that are names to the lexer, but that have a meaning in Vx or in one of its IRs.
const SOFT_KEYWORDS: &[&str] = &[
    "at",
    "closure",
    "const",
    "goto",
    "join",
    "jump",
    "kept",
    "lambda",
    "move",
    "ref",
    "self",
    "switch",
    "unreachable",
    "with",
];

/// Cuts a line into pieces, each with its style.
pub fn pieces(line: &str, stage: Stage) -> impl Iterator<Item = (&str, Style)> {
    // In the back end's notations, the first bare word of a line is its operation.
    let mut expects_operation = true;
    tokens(line, stage).map(move |token| {
        let style = match token.class {
            Class::Space | Class::Sign => theme::PLAIN,
            Class::Comment => theme::COMMENT,
            Class::String => theme::LITERAL,
            Class::Numbered(stem) if token.start == 0 || stem == "bb" => theme::STRONG,
            _ => word_style(token.text, stage, &mut expects_operation),
        };
        (token.text, style)
    })
}

fn word_style(word: &str, stage: Stage, expects_operation: &mut bool) -> Style {
    match word.as_bytes()[0] {
        b'0'..=b'9' | b'$' => theme::LITERAL,
        b'@' | b'^' => theme::STRONG,
        b'%' => theme::PLAIN,
        b'!' => theme::TYPE,
        _ if stage >= Stage::Mlir && std::mem::take(expects_operation) => theme::KEYWORD,
        _ if is_primitive(word) => theme::TYPE,
        _ if stage >= Stage::Mlir => theme::PLAIN,
        _ if Kind::of_word(word).is_keyword() || SOFT_KEYWORDS.contains(&word) => theme::KEYWORD,
        b'A'..=b'Z' => theme::TYPE,
        _ => theme::PLAIN,
    }
}

fn is_primitive(word: &str) -> bool {
    let has_bits = word.strip_prefix(['i', 'u', 'f']).is_some_and(|it| it.parse::<u8>().is_ok());
    has_bits || matches!(word, "bool" | "void" | "ptr" | "float" | "double")
}
