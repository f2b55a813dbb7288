//! The places whose state is tracked: those that something moves out of, and all that contain them.

use std::collections::BTreeMap;
use std::ops::{Index, Range};

use vx_ir::cfg::{Body, LocalId, Operand, Place, Rvalue, Step};
use vx_ir::decls::Decls;
use vx_ir::ty::Ty;
use vx_ir::{EntitySet, SecondaryMap};

/// The paths inside one come right after it, so they are a range of ids.
pub type PathId = usize;

pub struct Path {
    pub place: Place,
    /// The first id after the paths inside this one.
    end: PathId,
}

pub struct Paths {
    all: Vec<Path>,
    roots: SecondaryMap<LocalId, Option<PathId>>,
}

/// Why nothing can be moved out of a place.
pub enum Obstacle {
    /// It is behind this reference or raw pointer.
    Behind(Ty),
    Element,
    /// It is a part of this type, whose `drop` will look at it.
    InsideDrop(Ty),
}

pub fn obstacle(place: &Place, body: &Body, decls: &Decls) -> Option<Obstacle> {
    let (mut ty, mut in_box) = (body.locals[place.local].ty, false);
    for &step in &place.path {
        match step {
            Step::Deref if in_box => {}
            Step::Index(_) if ty.pointee().is_none() => return Some(Obstacle::Element),
            Step::Deref | Step::Index(_) => return Some(Obstacle::Behind(ty)),
            Step::Field(..) if decls.boxed(ty).is_none() && decls.own_drop(ty).is_some() => {
                return Some(Obstacle::InsideDrop(ty));
            }
            Step::Field(..) => {}
        }
        in_box = decls.boxed(ty).is_some();
        ty = step.apply(ty, decls).expect("a verified place is well typed");
    }
    None
}

impl Paths {
    pub fn of(body: &Body, decls: &Decls) -> Paths {
        // No mistake can be made with a temporary, so one matters only if it is dropped.
        let mut dropped = EntitySet::new();
        for statement in body.statements() {
            if let Rvalue::Drop(place) = &statement.value {
                dropped.insert(place.local);
            }
        }
        let mut sorted = BTreeMap::new();
        let mut track = |place: &Place| {
            let matters = body.locals[place.local].name.is_some() || dropped.contains(place.local);
            if matters && obstacle(place, body, decls).is_none() {
                for length in 0..=place.path.len() {
                    let prefix = Place { local: place.local, path: place.path[..length].into() };
                    sorted.insert((place.local, prefix.path.clone()), prefix);
                }
            }
        };
        for block in body.blocks.values() {
            block.for_each_operand(|operand| {
                if let Operand::Move(place) = operand {
                    track(place);
                }
            });
            let unset = block.statements.iter().filter(|it| super::is_unset(it, decls));
            unset.filter_map(|it| it.target.as_ref()).for_each(&mut track);
        }

        let mut paths = Paths { all: Vec::new(), roots: SecondaryMap::new() };
        let mut open: Vec<PathId> = Vec::new();
        for (id, place) in sorted.into_values().enumerate() {
            paths.roots[place.local].get_or_insert(id);
            open.truncate(place.path.len());
            open.push(id);
            paths.all.push(Path { place, end: id });
            open.iter().for_each(|&outer| paths.all[outer].end = id + 1);
        }
        paths
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The path and all inside it.
    pub fn range(&self, path: PathId) -> Range<PathId> {
        path..self.all[path].end
    }

    pub fn children(&self, path: PathId) -> impl Iterator<Item = PathId> {
        let within = move |id: PathId| (id < self.all[path].end).then_some(id);
        std::iter::successors(within(path + 1), move |&child| within(self.all[child].end))
    }

    /// The innermost path that is `place` or contains it.
    pub fn closest(&self, place: &Place) -> Option<PathId> {
        let mut path = self.roots[place.local]?;
        for step in &place.path {
            match self.children(path).find(|&child| self.all[child].place.path.last() == Some(step))
            {
                Some(child) => path = child,
                None => break,
            }
        }
        Some(path)
    }

    pub fn exact(&self, place: &Place) -> Option<PathId> {
        self.closest(place).filter(|&path| self.all[path].place.path.len() == place.path.len())
    }
}

impl Index<PathId> for Paths {
    type Output = Path;

    fn index(&self, path: PathId) -> &Path {
        &self.all[path]
    }
}
