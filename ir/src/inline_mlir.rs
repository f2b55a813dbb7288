//! An `mlir!` block, which every IR carries unchanged to the back end.

use crate::decls::{Callee, Decls};
use crate::ty::Ty;
use crate::{Span, Symbol};

/// The text of an `mlir!` block. The node that holds it has one operand for each input.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct InlineMlir {
    pub inputs: Vec<MlirInput>,
    pub dialects: Vec<Symbol>,
    /// What stands between the braces, as written.
    pub body: String,
    pub body_span: Span,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct MlirInput {
    /// The name without its `%`.
    pub name: Symbol,
    /// The MLIR type, as written.
    pub ty: String,
}

impl InlineMlir {
    /// The block as it is in one instance of the generic function that holds it.
    pub fn instantiate(&self, of: Callee, decls: &Decls) -> InlineMlir {
        let generics = &decls.functions[of.function].generics;
        let position = |word: &str| generics.iter().position(|name| *name == word);
        self.replace_words(|word| Some(in_mlir(of.args[position(word)?], decls)))
    }

    /// The block with each whole word replaced for which `replacement` has an answer. This is how
    /// type parameters reach into it.
    pub fn replace_words(&self, replacement: impl Fn(&str) -> Option<String>) -> InlineMlir {
        let replace = |text: &str| -> String {
            let piece = |piece: &str| {
                let word = piece.trim_end_matches(ends_word);
                replacement(word).map_or_else(|| piece.into(), |new| new + &piece[word.len()..])
            };
            text.split_inclusive(ends_word).map(piece).collect()
        };
        let input = |input: &MlirInput| MlirInput { ty: replace(&input.ty), ..*input };
        InlineMlir {
            inputs: self.inputs.iter().map(input).collect(),
            dialects: self.dialects.clone(),
            body: replace(&self.body),
            body_span: self.body_span,
        }
    }

    /// The words of the body and of the input types.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let texts = self.inputs.iter().map(|input| &input.ty).chain([&self.body]);
        texts.flat_map(|text| text.split(ends_word))
    }
}

/// A type as the text of an `mlir!` block spells it. MLIR's integers have no sign.
fn in_mlir(ty: Ty, decls: &Decls) -> String {
    match ty.as_prim() {
        Some(prim) if !prim.is_float() => format!("i{}", prim.bits()),
        _ => decls.show(ty).to_string(),
    }
}

fn ends_word(c: char) -> bool {
    !c.is_alphanumeric() && c != '_' && c != '%'
}
