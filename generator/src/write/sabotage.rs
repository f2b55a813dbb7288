//! Statements that break ownership on purpose.
//!
//! The generator's own rules are stricter than the language's, so some of these programs are in fact
//! sound, and vxc may accept them. Those lie close to the line, which is where a checker goes wrong.

use super::scope::Access;
use super::{Form, Writer, require};
use crate::ty::Ty;

fn owns_memory(ty: &Ty) -> bool {
    ty.owns(&|it| matches!(it, Ty::Box(_) | Ty::Vec(_) | Ty::Tensor(_) | Ty::Param(_)))
}

impl Writer {
    pub(super) fn sabotage(&mut self) -> Option<String> {
        require(self.sabotages_left > 0 && self.chance(12))?;
        let forms: &[Form<()>] = &[
            (4, |it, ()| it.forbidden(Access::Read)),
            (8, |it, ()| it.forbidden(Access::Change)),
            (8, |it, ()| it.forbidden(Access::Move)),
            (1, Self::move_from_behind_a_borrow),
            (2, Self::outlive),
        ];
        // None of these statements may hold another.
        self.sabotages_left -= 1;
        let text = self.briefly(|it| it.one_of(forms, ()));
        self.sabotages_left += u32::from(text.is_none());
        Some(text? + " // breaks ownership")
    }

    /// Uses memory that is moved, borrowed or outside the loop, and then every borrow in scope.
    fn forbidden(&mut self, access: Access) -> Option<String> {
        let variables = 0..self.scope.variables.len();
        let roots: Vec<_> = variables.clone().filter(|&it| !self.allows(it, access)).collect();
        let fits = |ty: &Ty| owns_memory(ty) && !matches!(ty, Ty::Tensor(_));
        let place = self.place_in(&roots, access, fits)?;
        let mut text = match access {
            Access::Read => format!("show(0, &{});\n", place.text),
            Access::Change => format!("{} = {};\n", place.text, self.value(&place.ty, 0)),
            Access::Move => format!("show(0, {});\n", place.text),
        };
        for index in variables {
            if self.scope.variables[index].ty.holds_borrow() && self.allows(index, Access::Read) {
                text += &self.show_variable(index);
            }
        }
        Some(text.trim_end().to_owned())
    }

    fn move_from_behind_a_borrow(&mut self, (): ()) -> Option<String> {
        let place =
            self.place(Access::Read, |ty| owns_memory(ty) && !matches!(ty, Ty::Tensor(_)))?;
        Some(format!("show(0, {});", place.text))
    }

    /// Lets a reference to a heap block out of the block that owns it, by one of several routes.
    fn outlive(&mut self, (): ()) -> Option<String> {
        let outer = self.locked_place(Access::Read, |ty| !matches!(ty, Ty::Tensor(_)))?;
        let value = self.value(&outer.ty, 0);
        let route = self.choose(&[
            "kept = Some(&*inner);",
            "kept = same(Some(&*inner));",
            "kept = kept.map(|old| pick(false, old, &*inner));",
            "kept.replace(&*inner);",
            "swap(&mut kept, &mut Some(&*inner));",
            "*pick_mut(true, &mut kept, &mut None) = Some(&*inner);",
            "let slot = &mut kept; *slot = Some(&*inner);",
            "let mut store = || { kept = Some(&*inner); }; store();",
            "if let Some(slot) = &mut kept { *slot = &*inner; }",
            "for item in vec![&*inner] { kept = Some(item); }",
            "kept = keep(Vec::new(), &*inner).pop();",
            "kept = (0..1).fold(kept, |_, _| Some(&*inner));",
            "(0..1).for_each(|_| { kept = Some(&*inner); });",
            "let slot = &mut kept; let mut store = move || { *slot = Some(&*inner); }; store();",
            "let pair = (&mut kept, &*inner); *pair.0 = Some(pair.1);",
            "kept = Some(&*inner); kept = None;",
        ]);
        let start = format!("let mut kept = Some(&{});", outer.text);
        Some(format!(
            "{{\n{start}\n{{ let inner = Box::new({value}); {route} }}\nshow(0, kept);\n}}"
        ))
    }
}
