//! A value that no arm matches, and how it is spelled.

use vx_ir::EntityRef;
use vx_ir::decls::{AdtDecl, Shape, VariantDecl, VariantId};
use vx_ir::prim::Prim;
use vx_ir::ty::{Ty, TyKind};

use super::matrix::Branch;
use super::{Key, Part, PartId, Patterns};

/// The branches that lead to a matrix with no rows. Any other part may be anything.
#[derive(Clone, Default)]
pub struct Witness(Vec<Choice>);

#[derive(Clone, Copy)]
struct Choice {
    part: PartId,
    key: Key,
    is_mentioned: bool,
}

/// How to spell a number that is only one of many that the arms leave out.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    AsExample,
    AsWildcard,
}

impl Witness {
    /// Notes a branch that led to the witness, on the way back out of it.
    pub fn add(&mut self, part: PartId, branch: &Branch, patterns: &Patterns) {
        let key = patterns.example(part, branch.keys).unwrap_or(branch.keys.first);
        self.0.push(Choice { part, key, is_mentioned: branch.is_mentioned });
    }

    /// The variant that was chosen last, which is the one that the arms forgot, and its enum.
    pub fn last_variant<'a>(
        &self,
        patterns: &Patterns<'a>,
    ) -> Option<(PartId, &'a AdtDecl, &'a VariantDecl)> {
        let choice = self.0.first()?;
        let adt = patterns.enum_of(choice.part)?;
        Some((choice.part, adt, &adt.variants[VariantId::new(choice.key as usize)]))
    }

    /// A part of the witness, as a pattern.
    pub fn show(&self, part: PartId, numbers: Numbers, patterns: &Patterns) -> String {
        self.spell(part, numbers, patterns).unwrap_or_else(|| "_".into())
    }

    /// `None` if the part may be anything.
    fn spell(&self, part: PartId, numbers: Numbers, patterns: &Patterns) -> Option<String> {
        let inner = |part| self.spell(patterns.find(part)?, numbers, patterns);
        let fields = |variant, count: usize| -> Vec<_> {
            (0..count as u32).map(|index| inner(Part::Field(part, variant, index))).collect()
        };
        let choice = self.0.iter().find(|choice| choice.part == part);
        match patterns.ty(part).kind() {
            // A pattern can leave out the `&`.
            TyKind::Ref(..) => inner(Part::Deref(part)),
            TyKind::Prim(prim) => {
                let has_example = prim.is_integer() && numbers == Numbers::AsExample;
                let choice =
                    choice.filter(|it| it.is_mentioned || has_example || prim == Prim::Bool)?;
                Some(patterns.scalar(part, choice.key).show(prim).to_string())
            }
            TyKind::Tuple(elements) => {
                let elements = fields(VariantId::ONLY, elements.len());
                elements.iter().any(Option::is_some).then(|| positional(&elements))
            }
            TyKind::Adt(id, _) => {
                let adt = &patterns.decls.adts[id];
                let id = if adt.is_enum() {
                    VariantId::new(choice?.key as usize)
                } else {
                    VariantId::ONLY
                };
                let variant = &adt.variants[id];
                let fields = fields(id, variant.fields.len());
                let payload = payload(variant, &fields);
                match adt.is_enum() {
                    true => Some(format!("{}::{}{payload}", adt.name, variant.name)),
                    false => {
                        fields.iter().any(Option::is_some).then(|| format!("{}{payload}", adt.name))
                    }
                }
            }
            _ => {
                let choice =
                    choice.filter(|it| it.is_mentioned && patterns.ty(part) == Ty::TEXT)?;
                Some(format!("{:?}", patterns.text(choice.key).as_str()))
            }
        }
    }
}

impl Patterns<'_> {
    /// The id of a part, if some pattern looks at it.
    pub fn find(&self, part: Part) -> Option<PartId> {
        self.parts.get_index_of(&part).map(PartId)
    }
}

fn payload(variant: &VariantDecl, fields: &[Option<String>]) -> String {
    match variant.shape {
        Shape::Unit => String::new(),
        Shape::Positional => positional(fields),
        Shape::Named => {
            let named = variant.fields.iter().zip(fields);
            let mut shown: Vec<_> = named
                .filter_map(|(field, value)| Some(format!("{} : {}", field.name, value.as_ref()?)))
                .collect();
            shown.extend((shown.len() < fields.len()).then(|| "..".into()));
            format!(" {{ {} }}", shown.join(", "))
        }
    }
}

fn positional(fields: &[Option<String>]) -> String {
    let shown: Vec<_> = fields.iter().map(|field| field.as_deref().unwrap_or("_")).collect();
    format!("({})", shown.join(", "))
}
