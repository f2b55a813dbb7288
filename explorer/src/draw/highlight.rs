//! Light syntax highlighting for every stage. It needs only the line itself, so a frame costs the
//! same however long the program is.

use ratatui::style::Style;
use vx_ir::Stage;
use vx_ir::syntax::token::Kind;

use super::theme;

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
    let mut rest = line;
    // In the back end's notations, the first bare word of a line is its operation.
    let mut expects_operation = true;
    std::iter::from_fn(move || {
        let (length, style) = match rest.chars().next()? {
            _ if starts_comment(rest, stage) => (rest.len(), theme::COMMENT),
            '"' => (string_length(rest), theme::LITERAL),
            _ if rest.starts_with("b'\"'") => (4, theme::LITERAL),
            first if starts_word(first, stage) => {
                let length = word_length(rest, stage);
                let (word, after) = rest.split_at(length);
                (length, word_style(word, after, stage, &mut expects_operation))
            }
            first => (first.len_utf8(), theme::PLAIN),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        Some((piece, style))
    })
}

fn starts_comment(text: &str, stage: Stage) -> bool {
    match stage {
        Stage::Llvm => text.starts_with(';'),
        // On Arm, `#1` is a number.
        Stage::Assembly => text.starts_with("# ") || text.starts_with("//"),
        _ => text.starts_with("//"),
    }
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |byte| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |inside| inside + 2)
}

fn starts_word(first: char, stage: Stage) -> bool {
    let is_sigil = stage >= Stage::Mlir && "%@^$.!".contains(first);
    first.is_alphanumeric() || first == '_' || is_sigil
}

fn word_length(text: &str, stage: Stage) -> usize {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let ends_word = |&(at, character): &(usize, char)| match character {
        // `llvm.add` and `1.5` are one word, and `a.b` and `1..5` are not.
        '.' if stage >= Stage::Mlir => false,
        '.' => !is_number || !text[at + 1..].starts_with(|next: char| next.is_ascii_digit()),
        // `x#2`.
        '#' => false,
        _ => !character.is_alphanumeric() && character != '_',
    };
    text.char_indices().skip(1).find(ends_word).map_or(text.len(), |(at, _)| at)
}

fn word_style(word: &str, after: &str, stage: Stage, expects_operation: &mut bool) -> Style {
    let is_block =
        after == ":" || stage >= Stage::Mlir && *expects_operation && after.starts_with(':');
    if stage >= Stage::Cfg && is_block {
        return theme::STRONG;
    }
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
