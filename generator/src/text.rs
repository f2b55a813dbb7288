//! One text for both languages. Where they differ, it has `«Vx¦Rust»`, and those may nest.

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Vx,
    Rust,
}

/// The text in one language, indented by its braces.
pub fn render(text: &str, language: Language) -> String {
    let mut sides = Vec::new();
    let mut chosen = String::new();
    for character in text.chars() {
        match character {
            '«' => sides.push(Language::Vx),
            '¦' => *sides.last_mut().expect("a `«` comes first") = Language::Rust,
            '»' => sides.truncate(sides.len() - 1),
            _ if sides.iter().all(|&side| side == language) => chosen.push(character),
            _ => {}
        }
    }
    let mut depth = 0;
    let mut indented = String::new();
    for line in chosen.lines().map(str::trim) {
        if !line.is_empty() {
            indented += &"  ".repeat(depth - usize::from(line.starts_with('}')));
        }
        indented += line;
        indented += "\n";
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    indented
}

pub fn commas<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
