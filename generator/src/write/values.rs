//! Expressions of any type. Each is written so that it can be an operand with no more brackets.

use super::scope::Access;
use super::{Form, Writer, require};
use crate::feature::Feature;
use crate::text::commas;
use crate::ty::{Adt, Ty};

/// The type of an expression, and how deep its parts may nest.
pub type Want<'a> = (&'a Ty, u32);

impl Writer {
    pub(super) fn value(&mut self, ty: &Ty, depth: u32) -> String {
        let leaves: &[Form<Want>] = &[(8, Self::read), (12, Self::take), (2, Self::construct)];
        let mut forms = leaves.to_vec();
        if depth > 0 {
            forms.push((2, Self::conditional));
            if ty.is_scalar() {
                forms.push((30, Self::operation));
            } else {
                forms.extend_from_slice(&[(8, Self::construct), (5, Self::tensor_operation)]);
            }
            if !self.context.is_pure && !ty.holds_borrow() {
                forms.extend_from_slice(&[
                    (12, Self::call_value),
                    (1, Self::chain_value),
                    (1, Self::block_value),
                    (1, Self::match_value),
                    (2, Self::library_value),
                    (2, Self::question),
                ]);
            }
        }
        let depth = depth.saturating_sub(1);
        self.one_of(&forms, (ty, depth)).expect("a value of any type can be constructed")
    }

    pub(super) fn values(&mut self, types: &[Ty], depth: u32) -> Vec<String> {
        types.iter().map(|ty| self.value(ty, depth)).collect()
    }

    pub(super) fn condition(&mut self) -> String {
        self.briefly(|it| it.operation((&Ty::Bool, 1)).expect("numbers can be compared"))
    }

    fn read(&mut self, (ty, _): Want) -> Option<String> {
        let place = self.place(Access::Read, |it| it == ty)?.text;
        Some(if ty.is_copy() { place } else { format!("Clone::clone(&{place})") })
    }

    fn take(&mut self, (ty, _): Want) -> Option<String> {
        require(!ty.is_copy())?;
        Some(self.place(Access::Move, |it| it == ty)?.text)
    }

    pub(super) fn construct(&mut self, (ty, depth): Want) -> Option<String> {
        let (feature, text) = match ty {
            Ty::Int(_) | Ty::Float(_) | Ty::Bool => return Some(self.literal(ty)),
            Ty::Param(_) => return Some(format!("T::clone({})", self.context.witness.as_ref()?)),
            Ty::Mut(_) | Ty::Closure(..) => unreachable!("only an argument or a `let` has these"),
            Ty::Ref(target) => {
                let place = self.locked_place(Access::Read, |it| it == &**target)?;
                (Feature::SharedBorrow, format!("(&{})", place.text))
            }
            Ty::Tuple(parts) => {
                (Feature::Tuple, format!("({})", commas(self.values(parts, depth))))
            }
            Ty::Array(element, len) if element.is_copy() && self.chance(25) => {
                (Feature::Array, format!("[{}; {len}]", self.value(element, depth)))
            }
            Ty::Array(element, len) => (Feature::Array, self.elements(element, *len)),
            Ty::Vec(element) => {
                let len = self.random.u32(1..=(6 / element.size()).max(2));
                (Feature::Vec, format!("(vec!{})", self.elements(element, len)))
            }
            Ty::Tensor(element) => (Feature::Tensor, self.new_tensor(element)),
            Ty::Box(inner) => (Feature::Box, format!("Box::new({})", self.value(inner, depth))),
            Ty::Adt(adt, arguments) => {
                let feature = if adt.is_enum { Feature::Enum } else { Feature::Struct };
                (feature, self.variant(adt, arguments, depth))
            }
        };
        self.note(feature);
        Some(text)
    }

    fn elements(&mut self, element: &Ty, len: u32) -> String {
        format!("[{}]", commas(self.values(&vec![element.clone(); len as usize], 0)))
    }

    fn variant(&mut self, adt: &Adt, arguments: &[Ty], depth: u32) -> String {
        let [a, b] = [(); 2].map(|()| &adt.variants[self.random.usize(..adt.variants.len())]);
        let variant = if a.fields.is_empty() { b } else { a };
        let fields = variant.fields_with(arguments);
        if adt.has_drop {
            self.note(Feature::Drop);
        }
        for field in fields.iter().filter(|_| adt.is_enum) {
            match field {
                Ty::Ref(_) => self.note(Feature::EnumOfReference),
                Ty::Box(_) => self.note(Feature::EnumOfBox),
                Ty::Bool => self.note(Feature::EnumOfBool),
                _ if field.is_enum() => self.note(Feature::NestedEnum),
                _ => {}
            }
        }
        let mut path = adt.path(variant);
        if (0..adt.params).any(|index| !variant.fields.contains(&Ty::Param(index))) {
            path = path.replacen("::", &format!("::<{}>::", commas(arguments)), 1);
        }
        let text = path + &variant.around(&self.values(&fields, depth));
        if variant.has_field_names { format!("({text})") } else { text }
    }

    fn conditional(&mut self, (ty, depth): Want) -> Option<String> {
        let (test, yes, no) = (self.condition(), self.value(ty, depth), self.value(ty, depth));
        self.note(Feature::If);
        Some(if self.chance(25) {
            format!("pick({test}, {yes}, {no})")
        } else {
            format!("(if {test} {{ {yes} }} else {{ {no} }})")
        })
    }

    /// Its statements may change a variable that an earlier operand has read, or jump away.
    fn block_value(&mut self, (ty, depth): Want) -> Option<String> {
        require(self.may_nest())?;
        Some(self.scoped(|it| format!("({{\n{}{}\n}})", it.statements(1), it.value(ty, depth))))
    }

    fn library_value(&mut self, (ty, depth): Want) -> Option<String> {
        require(!matches!(ty, Ty::Tensor(_)))?;
        Some(match self.random.u32(..4) {
            0 => format!("trace({}, {})", self.number(), self.value(ty, depth)),
            1 => {
                let place = self.locked_place(Access::Change, |it| it == ty)?;
                format!("replace(&mut {}, {})", place.text, self.value(ty, depth))
            }
            2 => {
                let option = self.value(&self.option(ty.clone()), depth);
                format!("{option}.unwrap_or({})", self.value(ty, depth))
            }
            _ => format!("same({})", self.value(ty, depth)),
        })
    }

    fn question(&mut self, (ty, depth): Want) -> Option<String> {
        let Ty::Adt(adt, mut arguments) = self.context.result.clone()? else { return None };
        require(self.adts[..2].contains(&adt) && !matches!(ty, Ty::Tensor(_)))?;
        arguments[0] = ty.clone();
        self.note(Feature::Question);
        Some(format!("(same({})?)", self.value(&Ty::Adt(adt, arguments), depth)))
    }
}
