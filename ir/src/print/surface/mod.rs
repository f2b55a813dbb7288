//! Prints Surface as Vx that parses back to the same program.

mod expr;
mod item;
mod pattern;
mod types;

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;

use super::Filter;
use crate::decls::{FnId, Package};
use crate::surface::{Function, Ident, Item, LocalId, Program};
use crate::syntax::token::{Gap, Kind, Token};
use crate::{EntityRef, PrimaryMap};

pub fn surface(program: &Program, filter: &Filter) -> String {
    let mut ids = (0..).map(FnId::new);
    let mut shown = Vec::new();
    for module in &program.modules {
        let whole = filter.function.is_none();
        let is_hidden = whole && !filter.library && module.package == Package::Library;
        let mut out = Writer::default();
        for import in module.imports.iter().filter(|_| whole && !is_hidden) {
            out.line().text("import ").show(import.path).text(";");
        }
        for item in &module.items {
            let functions = item.functions().iter().zip(&mut ids);
            let functions: Vec<&Function> = functions
                .filter(|&(function, id)| whole || is_wanted(program, filter, item, function, id))
                .map(|(function, _)| &**function)
                .collect();
            if !is_hidden && (whole || !functions.is_empty()) {
                out.blank_line().item(item, &functions, whole);
            }
        }
        if !out.text.is_empty() {
            shown.push((module.path, out.text + "\n"));
        }
    }
    if shown.len() == 1 {
        return shown.remove(0).1;
    }
    let with_header = |(path, text)| format!("// module {path}\n\n{text}");
    shown.into_iter().map(with_header).collect::<Vec<_>>().join("\n")
}

/// Whether the filter asks for this function, as `name` or as `Type::name`.
fn is_wanted(
    program: &Program,
    filter: &Filter,
    item: &Item,
    function: &Function,
    id: FnId,
) -> bool {
    if program.decls.functions.is_valid(id) {
        return filter.shows(&program.decls, id);
    }
    let mut owner = Writer::default();
    match item {
        Item::Impl(header, _) => owner.ty(&header.self_ty).text("::"),
        Item::Trait(header, _) => owner.name(header.name).text("::"),
        _ => &mut owner,
    };
    let wanted = filter.function.as_deref().unwrap_or_default();
    function.name.name == wanted.strip_prefix(&owner.text).unwrap_or(wanted)
}

/// Its methods return it, so that a line of output reads as a line of code.
#[derive(Default)]
struct Writer {
    text: String,
    indent: usize,
    /// What each variable of the current function prints as, from `resolve` on.
    locals: PrimaryMap<LocalId, String>,
}

impl Writer {
    fn text(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    fn text_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.text(if condition { text } else { "" })
    }

    fn show(&mut self, value: impl Display) -> &mut Self {
        write!(self.text, "{value}").expect("a string has room");
        self
    }

    /// Starts a new line.
    fn line(&mut self) -> &mut Self {
        self.text_if(!self.text.is_empty(), "\n");
        self.text.extend(std::iter::repeat_n("  ", self.indent));
        self
    }

    /// Starts a new line, after an empty one unless it is the first of its file or block.
    fn blank_line(&mut self) -> &mut Self {
        self.text_if(!self.text.is_empty() && !self.text.ends_with('{'), "\n").line()
    }

    /// `before` and the value, if there is one.
    fn optional<T>(
        &mut self,
        before: &str,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        match value {
            Some(value) => write(self.text(before), value),
            None => self,
        }
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        all: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (n, each) in all.into_iter().enumerate() {
            write(self.text_if(n > 0, separator), each);
        }
        self
    }

    /// `(a, b)`.
    fn arguments<T>(
        &mut self,
        all: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.text("(").separated(", ", all, write).text(")")
    }

    /// `(a, b)`, or `(a,)`.
    fn tuple<'a, T>(
        &mut self,
        all: &'a [T],
        write: impl for<'w> FnMut(&'w mut Self, &'a T) -> &'w mut Self,
    ) -> &mut Self {
        self.text("(").separated(", ", all, write).text_if(all.len() == 1, ",").text(")")
    }

    /// Braces around what `inside` writes, which starts each of its lines itself.
    fn braces(&mut self, inside: impl FnOnce(&mut Self)) -> &mut Self {
        let empty = self.text("{").text.len();
        self.indent += 1;
        inside(self);
        self.indent -= 1;
        if self.text.len() > empty {
            self.line();
        }
        self.text("}")
    }

    fn name(&mut self, name: Ident) -> &mut Self {
        let number = Some(name.mark.number).filter(|&number| number != 0);
        self.text(&name.name).optional("#", number, Self::show)
    }

    fn local(&mut self, local: LocalId) -> &mut Self {
        self.text.push_str(&self.locals[local]);
        self
    }

    /// Numbers the variables of each name from 1, so that an edit renames as few as it can.
    fn name_locals(&mut self, function: &Function) {
        let selves = function.locals.values().filter(|it| it.name == "self").count();
        let mut counts = FxHashMap::default();
        let name =
            |local: &Ident| match *counts.entry(local.name).and_modify(|n| *n += 1).or_insert(1) {
                _ if selves == 1 && local.name == "self" => "self".to_owned(),
                number => format!("{}#{number}", local.name),
            };
        self.locals = function.locals.values().map(name).collect();
    }

    /// The tokens of a macro between two brackets, with the line breaks that they were written with.
    fn tokens(&mut self, open: &str, tokens: &[Token], close: &str) -> &mut Self {
        // For each open bracket, whether a line has started inside it and so was indented.
        let mut indented = vec![false];
        self.text(open);
        for token in tokens {
            if token.kind.is_closer() && indented.pop() == Some(true) {
                self.indent -= 1;
            }
            match (token.gap, indented.last_mut()) {
                (Gap::Line, Some(is_indented)) => {
                    if !token.kind.is_closer() && !std::mem::replace(is_indented, true) {
                        self.indent += 1;
                    }
                    self.line()
                }
                (gap, _) => self.text_if(gap != Gap::None, " "),
            };
            match token.kind {
                Kind::MlirText => self.mlir_body(&token.text),
                _ => self.name(Ident { name: token.text, mark: token.mark, span: token.span }),
            };
            if token.kind.closer().is_some() {
                indented.push(false);
            }
        }
        if indented[0] {
            self.indent -= 1;
            return self.line().text(close);
        }
        self.text_if(tokens.first().is_some_and(|first| first.gap != Gap::None), " ").text(close)
    }

    /// MLIR text in braces, moved to the current indentation.
    fn mlir_body(&mut self, body: &str) -> &mut Self {
        let lines = || body.lines().filter(|line| !line.trim().is_empty());
        let margin = lines().map(|line| line.len() - line.trim_ascii_start().len()).min();
        self.braces(|out| {
            for line in lines() {
                out.line().text(line[margin.unwrap_or(0)..].trim_end());
            }
        })
    }
}
