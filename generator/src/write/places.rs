//! Places: a variable, followed by fields, indices and dereferences.

use super::scope::Access;
use super::{Writer, require};
use crate::feature::Feature;
use crate::ty::Ty;

#[derive(Clone)]
pub struct Place {
    pub root: usize,
    pub text: String,
    pub ty: Ty,
}

#[derive(Clone)]
enum Step {
    Field(String),
    Dereference,
    /// An element of a value of this type. Its index is chosen only if the path is.
    Element(Ty),
}

#[derive(Clone)]
struct Path {
    root: usize,
    steps: Vec<Step>,
    ty: Ty,
    is_mutable: bool,
    is_movable: bool,
}

impl Path {
    /// Adds this path and all that go on from it.
    fn extend(self, paths: &mut Vec<Path>) {
        let mut step = |step, ty: &Ty, is_mutable, is_movable: bool| {
            let steps = [&self.steps[..], &[step]].concat();
            // In Vx, an array that is part of something else can only be viewed.
            let is_movable = is_movable && !matches!(ty, Ty::Array(..));
            Path { root: self.root, steps, ty: ty.clone(), is_mutable, is_movable }.extend(paths);
        };
        let (is_mutable, is_movable) = (self.is_mutable, self.is_movable);
        match &self.ty {
            Ty::Tuple(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    step(Step::Field(index.to_string()), part, is_mutable, is_movable);
                }
            }
            Ty::Adt(adt, arguments) if !adt.is_enum => {
                for (index, field) in adt.variants[0].fields_with(arguments).iter().enumerate() {
                    let name = adt.variants[0].field_name(index);
                    step(Step::Field(name), field, is_mutable, is_movable && !adt.has_drop);
                }
            }
            Ty::Box(inner) => step(Step::Dereference, inner, is_mutable, is_movable),
            Ty::Ref(inner) => step(Step::Dereference, inner, false, false),
            Ty::Mut(inner) => step(Step::Dereference, inner, true, false),
            Ty::Array(element, _) | Ty::Vec(element) | Ty::Tensor(element) => {
                step(Step::Element(self.ty.clone()), element, is_mutable, false);
            }
            _ => {}
        }
        if !matches!(self.ty, Ty::Mut(_) | Ty::Closure(..)) {
            paths.push(self);
        }
    }
}

impl Writer {
    /// A place that allows `access`, and whose type passes `fits`. It is not locked.
    pub(super) fn place(&mut self, access: Access, fits: impl Fn(&Ty) -> bool) -> Option<Place> {
        let roots = (0..self.scope.variables.len()).filter(|&root| self.allows(root, access));
        self.place_in(&roots.collect::<Vec<_>>(), access, fits)
    }

    pub(super) fn place_in(
        &mut self,
        roots: &[usize],
        access: Access,
        fits: impl Fn(&Ty) -> bool,
    ) -> Option<Place> {
        let mut paths = Vec::new();
        for &root in roots {
            let variable = &self.scope.variables[root];
            let (ty, is_mutable) = (variable.ty.clone(), variable.is_mutable);
            Path { root, steps: Vec::new(), ty, is_mutable, is_movable: true }.extend(&mut paths);
        }
        paths.retain(|path| {
            fits(&path.ty)
                && match access {
                    Access::Read => true,
                    // Nothing knows how long a borrow that is stored in an older variable must last.
                    Access::Change => path.is_mutable && !path.ty.holds_borrow(),
                    Access::Move => path.is_movable,
                }
        });
        require(!paths.is_empty())?;
        // The later of two, since new variables are the ones that loops and arms bring.
        let index = self.random.usize(..paths.len()).max(self.random.usize(..paths.len()));
        let Path { root, steps, ty, .. } = paths.swap_remove(index);
        if access == Access::Move {
            self.note(if steps.is_empty() { Feature::Move } else { Feature::PartialMove });
        }
        self.touch(root, access);
        let mut text = self.scope.variables[root].name.clone();
        for step in steps {
            text = match step {
                Step::Field(name) => format!("{text}.{name}"),
                Step::Dereference => format!("(*{text})"),
                Step::Element(sequence) => {
                    let index = self.index(root, &text, &sequence, access);
                    element(&text, &index)
                }
            };
        }
        Some(Place { root, text, ty })
    }

    pub(super) fn locked_place(
        &mut self,
        access: Access,
        fits: impl Fn(&Ty) -> bool,
    ) -> Option<Place> {
        let place = self.place(access, fits)?;
        self.lock(place.root, access);
        Some(place)
    }

    /// An index for `sequence`, which is inside it unless a risk is taken.
    fn index(&mut self, root: usize, sequence: &str, ty: &Ty, access: Access) -> String {
        self.note(Feature::Index);
        let known_len = if let Ty::Array(_, len) = ty { Some(*len) } else { None };
        if self.chance(25) {
            return self.random.u32(..known_len.unwrap_or(1)).to_string();
        }
        let is_index = |ty: &Ty| matches!(ty, Ty::Int(int) if int.bits <= 64);
        let others = (0..self.scope.variables.len()).filter(|&it| {
            it != root && self.allows(it, Access::Read) && is_index(&self.scope.variables[it].ty)
        });
        let Some(Place { text, .. }) =
            self.place_in(&others.collect::<Vec<_>>(), Access::Read, is_index)
        else {
            return "0".to_owned();
        };
        if self.takes_risk(4) {
            self.note(Feature::RiskyIndex);
            return format!("({text} {})", self.choose(&["% 3", "% 5", "& 1", "& 3", "& 7"]));
        }
        match known_len {
            Some(len) if self.chance(30) => format!("({text} & {})", len - 1),
            Some(len) => format!("(({text} as u32) % {len})"),
            // Rust does not let an index read the `Vec` that is being changed.
            None if access == Access::Change => "0".to_owned(),
            None if self.chance(25) => format!("({sequence}.len() - 1)"),
            None => format!("(({text} as u32) % ({sequence}.len() as u32))"),
        }
    }
}

pub fn element(sequence: &str, index: &str) -> String {
    format!("{sequence}[{index}«¦ as usize»]")
}
