//! Prints a unit as MLIR, LLVM IR or assembly.
//!
//! The whole module is printed as its own tools print it. An *excerpt* has only the chosen
//! functions, each followed by the data and `mlir!` blocks that it mentions, and leaves out the
//! numbers that count through the module: those would change whenever other code did.

use std::sync::LazyLock;

use inkwell::module::Module as LlvmModule;
use melior::ir::Module as MlirModule;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use regex_lite::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use vx_ir::decls::FnId;
use vx_ir::print::Filter;

use crate::Unit;
use crate::mlir_support::{children, name_of, operations, symbol_of};
use crate::unit::Form;

/// A definition in a module.
struct Item {
    symbol: String,
    text: String,
}

impl Unit<'_> {
    /// The unit as it stands, which is nothing before `mlir`. If `filter` leaves nothing out, this
    /// is a whole module that `mlir-opt`, `opt` or `clang` accepts.
    pub fn print(&self, filter: &Filter) -> String {
        let whole = filter.library && filter.function.is_none();
        match &self.form {
            Form::Cfg => String::new(),
            Form::Mlir(mlir) if whole => {
                let flags = OperationPrintingFlags::new().enable_debug_info(true, false);
                let module = mlir.borrow_dependent().as_operation();
                module.to_string_with_flags(flags).expect("MLIR prints ASCII")
            }
            Form::Mlir(mlir) => self.excerpt(mlir_items(mlir.borrow_dependent()), filter),
            Form::Llvm(llvm) if whole => llvm.with_dependent(|_, module| module.to_string()),
            Form::Llvm(llvm) => {
                let items = llvm.with_dependent(|_, module| llvm_items(module));
                without_numbers(&self.excerpt(items, filter), &LLVM_NUMBERS)
            }
            Form::Object { assembly, .. } => {
                let text = assembly.as_ref().expect("`keep_assembly` is called before `asm`");
                if whole {
                    return text.clone();
                }
                without_numbers(&self.excerpt(assembly_items(text), filter), &ASSEMBLY_NUMBERS)
            }
        }
    }

    fn excerpt(&self, items: Vec<Item>, filter: &Filter) -> String {
        let symbol = |&function| self.job.symbols.of(function);
        let functions: FxHashSet<&str> = self.functions.iter().map(symbol).collect();
        let mut unprinted: FxHashMap<&str, &str> =
            items.iter().map(|item| (&*item.symbol, &*item.text)).collect();

        let is_shown = |&&function: &&FnId| filter.shows(&self.job.program.decls, function);
        let mut pending: Vec<_> =
            self.functions.iter().filter(is_shown).map(symbol).rev().collect();
        let mut printed = Vec::new();
        while let Some(word) = pending.pop() {
            // Most words are not symbols, and the optimiser may have removed a function.
            let Some(text) = unprinted.remove(word) else { continue };
            printed.push(text);
            let words = WORD.find_iter(text).map(|word| word.as_str().trim_matches('"'));
            let mentioned: Vec<_> = words.filter(|word| !functions.contains(word)).collect();
            pending.extend(mentioned.into_iter().rev());
        }
        printed.iter().map(|text| format!("{}\n", text.trim_end())).collect::<Vec<_>>().join("\n")
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

/// Anything that could be a symbol.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|[\w.]+"#));
/// Attribute groups and metadata.
static LLVM_NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("[^"\n]*")| #\d+|, ![\w.]+ !\d+|(!)\d+"#));
/// The number of the function, in the labels of its blocks, constants and jump tables.
static ASSEMBLY_NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("(?:[^"\\\n]|\\.)*")|(\.L(?:BB|CPI|JTI))\d+"#));

/// Cuts each match of `numbers` down to what its groups captured. Quoted text matches first, and
/// so is kept whole.
fn without_numbers(text: &str, numbers: &Regex) -> String {
    let kept = |found: &Captures| -> String {
        found.iter().skip(1).flatten().map(|group| group.as_str()).collect()
    };
    numbers.replace_all(text, kept).into_owned()
}

fn mlir_items(module: &MlirModule) -> Vec<Item> {
    let is_declaration = |item| name_of(item) == "llvm.func" && children(item).next().is_none();
    let definitions = operations(module.body()).filter(|&item| !is_declaration(item));
    let items = definitions.filter_map(|item| {
        let text = item.to_string_with_flags(OperationPrintingFlags::new().use_local_scope());
        Some(Item { symbol: symbol_of(item)?.into(), text: text.expect("MLIR prints ASCII") })
    });
    items.collect()
}

/// Cuts up the text of the module, since LLVM goes over all of it to print any one function.
fn llvm_items(module: &LlvmModule) -> Vec<Item> {
    let text = module.to_string();
    let globals = text.lines().filter_map(|line| {
        let symbol = WORD.find(line.strip_prefix('@')?)?.as_str().trim_matches('"');
        Some(Item { symbol: symbol.into(), text: line.into() })
    });
    let defined = module.get_functions().filter(|it| it.get_first_basic_block().is_some());
    let functions = defined.zip(text.split("\ndefine ").skip(1)).map(|(function, rest)| {
        let (definition, _) = rest.split_once("\n}").expect("a definition ends in a brace");
        let symbol = function.get_name().to_string_lossy().into_owned();
        Item { symbol, text: format!("define {definition}\n}}") }
    });
    globals.chain(functions).collect()
}

/// An item runs from its label to the directive that ends it or starts another.
fn assembly_items(text: &str) -> Vec<Item> {
    const BOUNDARIES: [&str; 6] =
        [".Lfunc_end", "\t.size", "\t.type", "\t.section", "\t.text", "\t.globl"];
    let (mut items, mut inside) = (Vec::new(), false);
    for line in text.lines() {
        // Pooled constants and jump tables follow one another with no directive in between.
        if BOUNDARIES.iter().chain(&[".LCPI", ".LJTI"]).any(|start| line.starts_with(start)) {
            inside = false;
        }
        let label = line.strip_suffix(':').filter(|label| !label.starts_with(".Lfunc_end"));
        if let Some(label) = label.filter(|_| !inside) {
            items.push(Item { symbol: label.trim_matches('"').into(), text: String::new() });
            inside = true;
        }
        if let Some(item) = items.last_mut().filter(|_| inside && !line.starts_with("\t.p2align")) {
            item.text.extend([line, "\n"]);
        }
    }
    items
}
