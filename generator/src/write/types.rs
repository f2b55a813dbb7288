//! Random types, and the declarations of structs and enums.

use std::rc::Rc;

use super::Writer;
use crate::text::commas;
use crate::ty::{Adt, I32, Int, Ty, Variant};

const MAX_SIZE: u32 = 10;

pub fn prelude() -> Vec<Rc<Adt>> {
    let adt = |name: &str, params, variants: &[(&str, &[Ty])]| {
        let variants = variants.iter().map(|(name, fields)| Variant {
            name: name.to_string(),
            fields: fields.to_vec(),
            has_field_names: false,
        });
        let (name, variants, is_enum) = (name.to_owned(), variants.collect(), params > 0);
        Rc::new(Adt { name, params, variants, is_enum, is_copy: is_enum, has_drop: !is_enum })
    };
    vec![
        adt("Option", 1, &[("None", &[]), ("Some", &[Ty::Param(0)])]),
        adt("Result", 2, &[("Ok", &[Ty::Param(0)]), ("Err", &[Ty::Param(1)])]),
        adt("Noisy", 0, &[("", &[I32])]),
    ]
}

impl Writer {
    pub(super) fn option(&self, inner: Ty) -> Ty {
        Ty::Adt(self.adts[0].clone(), vec![inner])
    }

    pub(super) fn any_int(&mut self) -> Int {
        Int { signed: self.random.bool(), bits: self.choose(&[8, 8, 16, 32, 32, 64, 64, 128]) }
    }

    /// Often the type of a variable.
    pub(super) fn int(&mut self) -> Int {
        let variables = self.scope.variables.iter().map(|it| &it.ty);
        let known = variables.chain(&self.favourites).filter_map(|ty| match ty {
            Ty::Int(int) => Some(*int),
            _ => None,
        });
        let known = self.random.choice(known.collect::<Vec<_>>());
        known.filter(|_| self.chance(85)).unwrap_or_else(|| self.any_int())
    }

    pub(super) fn scalar(&mut self) -> Ty {
        match self.random.u32(..10) {
            0 => Ty::Bool,
            1 => Ty::Float(self.choose(&[32, 64])),
            _ => Ty::Int(self.int()),
        }
    }

    /// A type that holds no borrow.
    pub(super) fn ty(&mut self) -> Ty {
        match self.random.u32(..10) {
            0..=1 if self.context.witness.is_some() => self.wrapped(Ty::Param(0), 60),
            0..=2 => self.scalar(),
            3..=7 if !self.favourites.is_empty() => self.choose(&self.favourites.clone()),
            _ => self.new_type(),
        }
    }

    pub(super) fn new_type(&mut self) -> Ty {
        let plain: Vec<_> = self.adts.iter().filter(|it| it.params == 0).cloned().collect();
        match self.random.u32(..10) {
            0..=4 => {
                let adt = Ty::Adt(self.choose(&plain), Vec::new());
                self.wrapped(adt, 45)
            }
            choice => {
                let scalar = if choice == 5 { Ty::Bool } else { self.scalar() };
                self.wrapped(scalar, 100)
            }
        }
    }

    /// With this chance, a type that holds `inner`, perhaps several layers down.
    pub(super) fn wrapped(&mut self, inner: Ty, percent: u32) -> Ty {
        if !self.chance(percent) {
            return inner;
        }
        let generic: Vec<_> = self.adts.iter().filter(|it| it.params > 0).cloned().collect();
        let part = inner.clone();
        let outer = match self.random.u32(..if self.has_heap { 13 } else { 10 }) {
            0..=1 => self.option(part),
            2..=5 => {
                let adt = self.choose(&generic);
                let arguments = self.among_others(part, adt.params);
                Ty::Adt(adt, arguments)
            }
            6..=7 => {
                let len = self.random.usize(2..=3);
                Ty::Tuple(self.among_others(part, len))
            }
            8..=9 => Ty::Array(part.into(), self.random.u32(1..=5)),
            10..=11 => Ty::Vec(part.into()),
            _ => Ty::Box(part.into()),
        };
        if outer.size() > MAX_SIZE { inner } else { self.wrapped(outer, 40) }
    }

    fn among_others(&mut self, ty: Ty, len: usize) -> Vec<Ty> {
        let mut types: Vec<_> = (1..len).map(|_| self.field_type()).collect();
        types.insert(self.random.usize(..len), ty);
        types
    }

    fn field_type(&mut self) -> Ty {
        let ty = if self.chance(55) { self.scalar() } else { self.new_type() };
        if ty.size() <= 4 { ty } else { Ty::Bool }
    }

    /// Declares a struct or an enum, with its impls.
    pub(super) fn adt(&mut self) -> String {
        let is_enum = self.chance(60);
        let params = usize::from(self.chance(30));
        let most_fields = if is_enum { self.choose(&[0, 1, 1, 2, 3]) } else { 4 };
        let mut variants = Vec::new();
        for index in 0..if is_enum { self.random.usize(1..=4) } else { 1 } {
            let len = self.random.usize(usize::from(!is_enum)..=most_fields);
            let fields = (0..len).map(|_| self.field_type()).collect();
            let has_field_names = self.chance(if is_enum { 25 } else { 75 });
            variants.push(Variant { name: format!("V{index}"), fields, has_field_names });
        }
        if params > 0 {
            let index = self.random.usize(..variants.len());
            variants[index].fields.push(Ty::Param(0));
        }
        let has_drop = params == 0 && self.chance(15);
        let mut fields = variants.iter().flat_map(|it| it.fields_with(&[I32]));
        let is_copy = !has_drop && fields.all(|it| it.is_copy()) && self.chance(80);
        let name = format!("{}{}", if is_enum { "E" } else { "S" }, self.number());
        let adt = Rc::new(Adt { name, params, variants, is_enum, is_copy, has_drop });
        self.adts.push(adt.clone());
        declaration(&adt) + &self.impls(&adt)
    }

    fn impls(&mut self, adt: &Adt) -> String {
        let (name, mut arms) = (&adt.name, String::new());
        for variant in &adt.variants {
            let names: Vec<_> = (0..variant.fields.len()).map(|it| format!("x{it}")).collect();
            let start = self.number().to_string();
            let digest =
                names.iter().fold(start, |so_far, x| format!("{x}.digest_after({so_far})"));
            arms += &format!("{}{} => {digest},\n", adt.path(variant), variant.around(&names));
        }
        let (bound, params) = if adt.params > 0 { ("<T: Digest>", "<T>") } else { ("", "") };
        let mut text = format!(
            "impl{bound} Digest for {name}{params} {{
            fn digest(&self) -> u64 {{\nmatch self {{\n{arms}}}\n}}\n}}\n"
        );
        if adt.has_drop {
            let body = format!("say({}, Digest::digest(&*self));", self.number());
            text += &format!("impl Drop for {name} {{ fn drop(&mut self) {{ {body} }} }}\n");
        }
        text
    }
}

fn declaration(adt: &Adt) -> String {
    let fields = |variant: &Variant| {
        variant.around(&variant.fields.iter().map(Ty::to_string).collect::<Vec<_>>())
    };
    let name = format!("{}{}", adt.name, if adt.params > 0 { "<T>" } else { "" });
    let first = &adt.variants[0];
    let item = if adt.is_enum {
        let variants = adt.variants.iter().map(|it| format!("{}{}", it.name, fields(it)));
        format!("enum {name} {{ {} }}", commas(variants))
    } else {
        format!("struct {name}{}{}", fields(first), if first.has_field_names { "" } else { ";" })
    };
    format!("#[derive(Clone, PartialEq{})]\n{item}\n", if adt.is_copy { ", Copy" } else { "" })
}
