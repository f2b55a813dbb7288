//! The variables in scope, and which of them may be read, changed or moved.
//!
//! This is stricter than either borrow checker. A borrow locks a whole variable until its statement
//! ends, or its block if a `let` keeps it. A move on any path counts on all that are written later.

use super::Writer;
use crate::ty::Ty;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Read,
    Change,
    Move,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub is_mutable: bool,
    pub is_moved: bool,
}

#[derive(Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// The borrows that are alive: of which variable, and whether to read or to change it.
    pub locks: Vec<(usize, Access)>,
    /// Every use so far, from which a closure learns what it has captured.
    pub uses: Vec<(usize, Access)>,
}

/// What surrounds the code that is being written.
#[derive(Clone, Default)]
pub struct Context {
    /// The variables before this one are outside the innermost block.
    pub block_start: usize,
    /// Those before this one are outside a loop or closure, so they cannot be moved.
    pub first_movable: usize,
    /// The labels of the loops that can be left from here.
    pub loops: Vec<String>,
    /// What `return` takes, where it is allowed.
    pub result: Option<Ty>,
    /// How often this code may run in one call.
    pub repeats: u32,
    /// How many blocks are open, and how many lists of arguments.
    pub nesting: u32,
    pub open_calls: u32,
    pub is_in_closure: bool,
    /// The parameter `&T` of a generic function, from which any `T` can be cloned.
    pub witness: Option<String>,
    /// The code must have no effect, because the two libraries may not run it equally often.
    pub is_pure: bool,
}

impl Writer {
    pub(super) fn declare(&mut self, ty: Ty, is_mutable: bool) -> String {
        let name = format!("v{}", self.number());
        self.scope.variables.push(Variable { name: name.clone(), ty, is_mutable, is_moved: false });
        name
    }

    /// Declares a variable that may be mutable, and gives the pattern that binds it.
    pub(super) fn binder(&mut self, ty: &Ty) -> String {
        let is_mutable = matches!(ty, Ty::Closure(..)) || !ty.holds_borrow() && self.chance(75);
        let name = self.declare(ty.clone(), is_mutable);
        if is_mutable { format!("mut {name}") } else { name }
    }

    pub(super) fn is_locked(&self, variable: usize, access: Access) -> bool {
        let conflicts = |held| held != Access::Read || access != Access::Read;
        self.scope.locks.iter().any(|&(locked, held)| locked == variable && conflicts(held))
    }

    pub(super) fn allows(&self, variable: usize, access: Access) -> bool {
        !self.scope.variables[variable].is_moved
            && !self.is_locked(variable, access)
            && (access != Access::Move || variable >= self.context.first_movable)
            && (access == Access::Read || !self.context.is_pure)
    }

    pub(super) fn touch(&mut self, variable: usize, access: Access) {
        self.scope.uses.push((variable, access));
        self.scope.variables[variable].is_moved |= access == Access::Move;
    }

    pub(super) fn lock(&mut self, variable: usize, access: Access) {
        self.touch(variable, access);
        self.scope.locks.push((variable, access));
    }

    /// The borrows that `write` takes end with it.
    pub(super) fn briefly<T>(&mut self, write: impl FnOnce(&mut Writer) -> T) -> T {
        let locks = self.scope.locks.len();
        let written = write(self);
        self.scope.locks.truncate(locks);
        written
    }

    /// So do its variables, and its changes to the context.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Writer) -> T) -> T {
        let (outer, variables) = (self.context.clone(), self.scope.variables.len());
        self.context.block_start = variables;
        let written = self.briefly(write);
        self.scope.variables.truncate(variables);
        self.scope.uses.retain(|&(variable, _)| variable < variables);
        self.context = outer;
        written
    }

    /// The same, for code that runs about so many times.
    pub(super) fn repeated<T>(&mut self, times: u32, write: impl FnOnce(&mut Writer) -> T) -> T {
        self.scoped(|it| {
            it.context.first_movable = it.scope.variables.len();
            it.context.repeats *= times;
            write(it)
        })
    }

    pub(super) fn purely<T>(&mut self, write: impl FnOnce(&mut Writer) -> T) -> T {
        self.scoped(|it| {
            it.context.is_pure = true;
            write(it)
        })
    }
}
