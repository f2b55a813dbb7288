//! Which macro a name means.

use rustc_hash::FxHashMap;
use vx_ir::decls::ModuleId;
use vx_ir::diagnostic::nearest;
use vx_ir::source::FileId;
use vx_ir::surface::{Ident, Item, Program};
use vx_ir::{Code, Diagnostic, EntityRef, EntitySet, PrimaryMap, Symbol};

use super::definition::Macro;
use crate::surface::imports::BUILTINS;

/// The macros that the program's files define.
pub struct Macros {
    by_name: FxHashMap<Symbol, Vec<(ModuleId, Macro)>>,
    visible: PrimaryMap<ModuleId, EntitySet<ModuleId>>,
    module_of: FxHashMap<FileId, ModuleId>,
    builtins: Option<ModuleId>,
}

impl Macros {
    pub fn collect(program: &Program) -> Result<Macros, Vec<Diagnostic>> {
        let modules = || (0..).map(ModuleId::new).zip(&program.modules);
        let mut by_name: FxHashMap<Symbol, Vec<(ModuleId, Macro)>> = FxHashMap::default();
        let mut errors = Vec::new();
        for (id, module) in modules() {
            for item in &module.items {
                let Item::MacroRules(rules) = item else { continue };
                let namesakes = by_name.entry(rules.name.name).or_default();
                match (Macro::new(rules, module.file, module.package), namesakes.last()) {
                    (_, Some((home, first))) if *home == id => {
                        errors.push(defined_twice(rules.name, first.name));
                    }
                    (Ok(definition), _) => namesakes.push((id, definition)),
                    (Err(error), _) => errors.push(error),
                }
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Macros {
            by_name,
            visible: program.transitive_imports(),
            module_of: modules().map(|(id, module)| (module.file, id)).collect(),
            builtins: modules().find(|(_, module)| module.path == BUILTINS).map(|(id, _)| id),
        })
    }

    /// The macro of this name that `module` itself defines.
    pub fn own(&self, module: ModuleId, name: Symbol) -> Option<&Macro> {
        self.by_name.get(&name)?.iter().find(|(home, _)| *home == module).map(|(_, it)| it)
    }

    /// Looks in the file that wrote the name, then in the `caller`, then among the built-in macros.
    pub fn find(&self, name: Ident, caller: ModuleId) -> Result<&Macro, Diagnostic> {
        let writer = name.mark.home.expand().map(|file| self.module_of[&file]);
        for module in writer.into_iter().chain([caller]) {
            if let Some(definition) = self.own(module, name.name) {
                return Ok(definition);
            }
            let namesakes = self.by_name.get(&name.name).into_iter().flatten();
            let mut imported = namesakes.filter(|(home, _)| self.visible[module].contains(*home));
            match (imported.next(), imported.next()) {
                (Some((_, one)), Some((_, other))) => return Err(ambiguous(name, one, other)),
                (Some((_, only)), None) => return Ok(only),
                _ => {}
            }
        }
        let builtin = self.builtins.and_then(|builtins| self.own(builtins, name.name));
        builtin.ok_or_else(|| self.unknown(name, caller))
    }

    fn unknown(&self, name: Ident, caller: ModuleId) -> Diagnostic {
        let is_visible = |&(home, _): &(ModuleId, Macro)| {
            self.visible[caller].contains(home) || Some(home) == self.builtins
        };
        let known = self.by_name.iter().filter(|(_, all)| all.iter().any(is_visible));
        let parsed_in_place = <vx_ir::surface::FormatMacro as strum::VariantNames>::VARIANTS;
        let known = known.map(|(name, _)| name.as_str()).chain(parsed_in_place.iter().copied());
        if parsed_in_place.contains(&name.name.as_str()) || name.name == "mlir" {
            let headline = format!("`{}!` can only be called inside a function", name.name);
            return Diagnostic::new(Code::BadMacroCall, name.span, headline);
        }
        let headline = format!("there is no macro `{}!`", name.name);
        let error = Diagnostic::new(Code::BadMacroCall, name.span, headline);
        match (name.name.as_str(), nearest(&name.name, known)) {
            ("vec", _) => error.needs_import("std::vec"),
            ("format", _) => error.needs_import("std::string"),
            (_, Some(other)) => error.help(format!("did you mean `{other}!`?")),
            (_, None) => error,
        }
    }
}

pub fn defined_twice(name: Ident, first: Ident) -> Diagnostic {
    Diagnostic::new(
        Code::DefinedTwice,
        name.span,
        format!("the macro `{}!` is defined twice", name.name),
    )
    .secondary(first.span, "first defined here")
}

fn ambiguous(name: Ident, one: &Macro, other: &Macro) -> Diagnostic {
    Diagnostic::new(
        Code::AmbiguousImport,
        name.span,
        format!("two imports offer a macro `{}!`", name.name),
    )
    .secondary(one.name.span, "one is here")
    .secondary(other.name.span, "the other is here")
    .help("rename one of them")
}
