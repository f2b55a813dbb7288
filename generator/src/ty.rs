//! The types of generated programs, and what the generator needs to know of them.

use std::fmt;
use std::rc::Rc;

use crate::text::commas;

#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub signed: bool,
    pub bits: u32,
}

impl Int {
    pub fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits + u32::from(self.signed))
    }

    /// The literal for the low bits of `value`.
    pub fn literal(self, value: i128) -> String {
        let (unused, ty) = (128 - self.bits, Ty::Int(self));
        match (value << unused) >> unused {
            _ if !self.signed => format!("{}{ty}", (value << unused) as u128 >> unused),
            value @ 0.. => format!("{value}{ty}"),
            value => format!("({value}{ty})"),
        }
    }
}

pub const I32: Ty = Ty::Int(Int { signed: true, bits: 32 });
pub const U8: Ty = Ty::Int(Int { signed: false, bits: 8 });
pub const U64: Ty = Ty::Int(Int { signed: false, bits: 64 });

#[derive(Clone, PartialEq)]
pub enum Ty {
    Int(Int),
    Float(u32),
    Bool,
    Tuple(Vec<Ty>),
    Array(Rc<Ty>, u32),
    /// Never empty, so that there is always an index that is inside it.
    Vec(Rc<Ty>),
    /// A tensor of integers with a run-time extent, which is never 0. Rust has a `Vec` for it.
    Tensor(Rc<Ty>),
    Box(Rc<Ty>),
    Adt(Rc<Adt>, Vec<Ty>),
    Ref(Rc<Ty>),
    /// Only ever the whole type of a variable, as is a closure.
    Mut(Rc<Ty>),
    Closure(Vec<Ty>, Rc<Ty>),
    Param(usize),
}

/// A struct, which has one variant, or an enum.
#[derive(PartialEq)]
pub struct Adt {
    pub name: String,
    pub params: usize,
    pub variants: Vec<Variant>,
    pub is_enum: bool,
    pub is_copy: bool,
    /// It has a `Drop` that prints.
    pub has_drop: bool,
}

#[derive(PartialEq)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<Ty>,
    pub has_field_names: bool,
}

impl Variant {
    pub fn field_name(&self, index: usize) -> String {
        if self.has_field_names { format!("f{index}") } else { index.to_string() }
    }

    /// What follows the name in a declaration, a value or a pattern with these parts.
    pub fn around(&self, parts: &[String]) -> String {
        let named = parts.iter().enumerate().map(|(index, part)| format!("f{index}: {part}"));
        match parts {
            [] => String::new(),
            _ if self.has_field_names => format!(" {{ {} }}", commas(named)),
            _ => format!("({})", commas(parts)),
        }
    }

    pub fn fields_with(&self, arguments: &[Ty]) -> Vec<Ty> {
        self.fields.iter().map(|field| field.with(arguments)).collect()
    }
}

impl Adt {
    pub fn path(&self, variant: &Variant) -> String {
        if self.is_enum { format!("{}::{}", self.name, variant.name) } else { self.name.clone() }
    }
}

impl Ty {
    pub fn shared(&self) -> Ty {
        Ty::Ref(self.clone().into())
    }

    /// This type with `arguments` for its parameters.
    pub fn with(&self, arguments: &[Ty]) -> Ty {
        let one = |ty: &Ty| Rc::new(ty.with(arguments));
        let all = |types: &[Ty]| types.iter().map(|ty| ty.with(arguments)).collect();
        match self {
            Ty::Int(_) | Ty::Float(_) | Ty::Bool | Ty::Tensor(_) => self.clone(),
            Ty::Param(index) => arguments[*index].clone(),
            Ty::Tuple(parts) => Ty::Tuple(all(parts)),
            Ty::Array(element, len) => Ty::Array(one(element), *len),
            Ty::Vec(element) => Ty::Vec(one(element)),
            Ty::Box(inner) => Ty::Box(one(inner)),
            Ty::Ref(inner) => Ty::Ref(one(inner)),
            Ty::Mut(inner) => Ty::Mut(one(inner)),
            Ty::Adt(adt, own) => Ty::Adt(adt.clone(), all(own)),
            Ty::Closure(params, result) => Ty::Closure(all(params), one(result)),
        }
    }

    /// Whether this type, or that of anything that a value of it owns, passes the test.
    pub fn owns(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Ty::Tuple(parts) => parts.iter().any(|part| part.owns(test)),
                Ty::Array(inner, _) | Ty::Vec(inner) | Ty::Box(inner) => inner.owns(test),
                Ty::Adt(adt, arguments) => {
                    let mut fields = adt.variants.iter().flat_map(|it| it.fields_with(arguments));
                    fields.any(|field| field.owns(test))
                }
                _ => false,
            }
    }

    /// In both languages: a Vx array is never `Copy`.
    pub fn is_copy(&self) -> bool {
        !self.owns(&|ty| match ty {
            Ty::Int(_) | Ty::Float(_) | Ty::Bool | Ty::Tuple(_) | Ty::Ref(_) => false,
            Ty::Adt(adt, _) => !adt.is_copy,
            _ => true,
        })
    }

    pub fn holds_borrow(&self) -> bool {
        self.owns(&|ty| matches!(ty, Ty::Ref(_) | Ty::Mut(_) | Ty::Closure(..)))
    }

    /// Dropping a value of this type may print.
    pub fn is_noisy(&self) -> bool {
        self.owns(&|ty| matches!(ty, Ty::Param(_)) || matches!(ty, Ty::Adt(it, _) if it.has_drop))
    }

    pub fn is_enum(&self) -> bool {
        matches!(self, Ty::Adt(adt, _) if adt.is_enum)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Ty::Int(_) | Ty::Float(_) | Ty::Bool)
    }

    pub fn element(&self) -> Option<&Ty> {
        match self {
            Ty::Array(element, _) | Ty::Vec(element) | Ty::Tensor(element) => Some(element),
            _ => None,
        }
    }

    /// Roughly how many numbers it takes to write a value.
    pub fn size(&self) -> u32 {
        let total = |parts: &[Ty]| parts.iter().map(Ty::size).sum::<u32>().max(1);
        match self {
            Ty::Tuple(parts) => total(parts),
            Ty::Array(element, len) => element.size() * len,
            Ty::Vec(element) => element.size() * 3,
            Ty::Box(inner) => inner.size(),
            Ty::Adt(adt, arguments) => {
                adt.variants.iter().map(|it| total(&it.fields_with(arguments))).max().unwrap_or(1)
            }
            _ => 1,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Int(Int { signed, bits }) => write!(f, "{}{bits}", if *signed { 'i' } else { 'u' }),
            Ty::Float(bits) => write!(f, "f{bits}"),
            Ty::Bool => write!(f, "bool"),
            Ty::Tuple(parts) => write!(f, "({})", commas(parts)),
            Ty::Array(element, len) => write!(f, "«Tensor<¦[»{element}«, [{len}]>¦; {len}]»"),
            Ty::Vec(element) => write!(f, "Vec<{element}>"),
            Ty::Tensor(element) => write!(f, "«Tensor<{element}, [?]>¦Vec<{element}>»"),
            Ty::Box(inner) => write!(f, "Box<{inner}>"),
            Ty::Adt(adt, arguments) if arguments.is_empty() => write!(f, "{}", adt.name),
            Ty::Adt(adt, arguments) => write!(f, "{}<{}>", adt.name, commas(arguments)),
            Ty::Ref(inner) => write!(f, "&{inner}"),
            Ty::Mut(inner) => write!(f, "&mut {inner}"),
            Ty::Closure(params, result) => write!(f, "impl FnMut({}) -> {result}", commas(params)),
            Ty::Param(index) => write!(f, "{}", ["T", "U"][*index]),
        }
    }
}
