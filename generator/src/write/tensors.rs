//! Operations on whole tensors of integers, which Rust spells out with loops or helpers.

use super::Writer;
use super::scope::Access;
use super::values::Want;
use crate::feature::Feature;
use crate::ty::{Ty, U8};

/// The element type of a tensor of rank 1 that operators take.
fn integers_of(ty: &Ty) -> Option<&Ty> {
    ty.element().filter(|it| matches!(it, Ty::Int(_)) && !matches!(ty, Ty::Vec(_)))
}

impl Writer {
    pub(super) fn tensor_let(&mut self, (): ()) -> Option<String> {
        let element = Ty::Int(self.int());
        if !self.has_heap || self.chance(40) {
            return self.matrix_product(&element);
        }
        let ty = Ty::Tensor(element.into());
        let value = self.briefly(|it| it.value(&ty, 2));
        Some(self.let_of(&ty, &value))
    }

    pub(super) fn new_tensor(&mut self, element: &Ty) -> String {
        let len = format!("(({} % 5 + 1) as i32)", self.value(&U8, 0));
        let fill = self.purely(|it| it.value(element, 1));
        format!("«Tensor<{element}, [?]>::fill([{len}], {fill})¦(vec![{fill}; {len} as usize])»")
    }

    fn matrix_product(&mut self, element: &Ty) -> Option<String> {
        let [rows, inner, columns] = [(); 3].map(|()| self.random.u32(1..=3));
        let matrix =
            |rows, columns| Ty::Array(Ty::Array(element.clone().into(), columns).into(), rows);
        let mut text = String::new();
        let mut names = Vec::new();
        for ty in [matrix(rows, inner), matrix(inner, columns)] {
            let value = self.briefly(|it| it.value(&ty, 1));
            names.push(self.declare(ty, true));
            text += &format!("let mut {} = {value};\n", names[names.len() - 1]);
            self.lock(self.scope.variables.len() - 1, Access::Read);
        }
        self.note(Feature::MatrixProduct);
        let product = format!("«&{0} @ &{1}¦product(&{0}, &{1})»", names[0], names[1]);
        Some(text + &self.let_of(&matrix(rows, columns), &product))
    }

    pub(super) fn tensor_operation(&mut self, (ty, _): Want) -> Option<String> {
        let element = integers_of(ty)?;
        let a = self.locked_place(Access::Read, |it| it == ty)?.text;
        let [first, second] = [(); 2].map(|()| self.choose(&["+", "-", "*"]));
        let number = self.purely(|it| it.value(element, 0));
        self.note(Feature::TensorOperator);
        if matches!(ty, Ty::Tensor(_)) {
            let rust = format!("{a}.iter().map(|&x| (x {first} x) {second} {number})");
            return Some(format!(
                "«(({a} {first} {a}) {second} {number})¦{rust}.collect::<{ty}>()»"
            ));
        }
        let b = self.locked_place(Access::Read, |it| it == ty)?.text;
        let rust = format!("zip(&{a}, &{b}, |x, y| x {first} y).map(|x| x {second} {number})");
        Some(format!("«(({a} {first} {b}) {second} {number})¦{rust}»"))
    }

    pub(super) fn tensor_reduction(&mut self, (ty, _): Want) -> Option<String> {
        let tensor = self.locked_place(Access::Read, |it| integers_of(it) == Some(ty))?.text;
        let operator = self.choose(&["+", "^", "|"]);
        self.note(Feature::TensorOperator);
        let arguments = format!("0{ty}, |x: {ty}, y: {ty}| x {operator} y");
        Some(format!("{tensor}.«reduce¦iter().copied().fold»({arguments})"))
    }
}
