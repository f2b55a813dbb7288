//! The one walker over Cfg: operands, places, successors and types.

use super::{Block, BlockId, Body, Operand, Place, Rvalue, Statement, Terminator};
use crate::Lang;
use crate::decls::{Callee, Decls, Def};
use crate::ty::{Mutability, Ty};

/// What a statement or terminator does with a place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Read,
    Write,
    Borrow(Mutability),
}

/// Defines the walkers once, for `&` and for `&mut`.
macro_rules! walkers {
    ($operands:ident, $places:ident, $successors:ident $(, $mut:tt)?) => {
        impl Rvalue {
            pub fn $operands(& $($mut)? self, mut f: impl FnMut(& $($mut)? Operand)) {
                use Rvalue::*;
                match self {
                    Function(_) | Borrow(..) | Tag(_) | Drop(_) | End(_) => {}
                    Use(a) | Repeat(a) | Unary(_, a) | Cast(a) | Erase(a) => f(a),
                    Binary(_, a, b) => [a, b].into_iter().for_each(f),
                    Select(all) => (& $($mut)? **all).into_iter().for_each(f),
                    Construct(_, all) | Call(_, all) | Mlir(_, all) => all.into_iter().for_each(f),
                    Invoke(a, rest) => [a].into_iter().chain(rest).for_each(f),
                }
            }
        }

        impl Statement {
            /// Visits the places that the statement names, the target last.
            pub fn $places(& $($mut)? self, mut f: impl FnMut(& $($mut)? Place, Access)) {
                match & $($mut)? self.value {
                    Rvalue::Borrow(mutability, place) => f(place, Access::Borrow(*mutability)),
                    Rvalue::Tag(place) | Rvalue::End(place) => f(place, Access::Read),
                    Rvalue::Drop(place) => f(place, Access::Borrow(Mutability::Mut)),
                    value => value.$operands(|operand| operand.$places(&mut f)),
                }
                if let Some(target) = & $($mut)? self.target {
                    f(target, Access::Write);
                }
            }
        }

        impl Operand {
            fn $places(& $($mut)? self, mut f: impl FnMut(& $($mut)? Place, Access)) {
                if let Operand::Copy(place) | Operand::Move(place) = self {
                    f(place, Access::Read);
                }
            }
        }

        impl Terminator {
            pub fn $operands(& $($mut)? self, mut f: impl FnMut(& $($mut)? Operand)) {
                use Terminator::*;
                match self {
                    If(a, ..) | Switch(a, ..) | Return(a) => f(a),
                    Goto(_, all) => all.into_iter().for_each(f),
                    Unreachable => {}
                }
            }

            pub fn $successors(& $($mut)? self) -> impl Iterator<Item = & $($mut)? BlockId> {
                let (cases, others) = match self {
                    Terminator::Goto(next, _) => (None, [Some(next), None]),
                    Terminator::If(_, yes, no) => (None, [Some(yes), Some(no)]),
                    Terminator::Switch(_, cases, other) => (Some(cases), [Some(other), None]),
                    Terminator::Return(_) | Terminator::Unreachable => (None, [None, None]),
                };
                let cases = cases.into_iter().flatten().map(|(_, block)| block);
                cases.chain(others.into_iter().flatten())
            }
        }

        impl Block {
            pub fn $operands(& $($mut)? self, mut f: impl FnMut(& $($mut)? Operand)) {
                for statement in & $($mut)? self.statements {
                    statement.value.$operands(&mut f);
                }
                self.terminator.$operands(f);
            }

            /// The block's own parameters are not places, and are left out.
            pub fn $places(& $($mut)? self, mut f: impl FnMut(& $($mut)? Place, Access)) {
                for statement in & $($mut)? self.statements {
                    statement.$places(&mut f);
                }
                self.terminator.$operands(|operand| operand.$places(&mut f));
            }
        }
    };
}

walkers!(for_each_operand, for_each_place, successors);
walkers!(for_each_operand_mut, for_each_place_mut, successors_mut, mut);

impl Rvalue {
    /// The function that this names.
    pub fn callee(&self) -> Option<Callee> {
        if let Rvalue::Function(callee) | Rvalue::Call(callee, _) = *self {
            Some(callee)
        } else {
            None
        }
    }

    /// Whether this is the call that `comptime-blocks` made of a block.
    pub fn is_comptime_block(&self, decls: &Decls) -> bool {
        self.callee()
            .is_some_and(|it| decls.is_lang(Def::Function(it.function), Lang::at_compile_time))
    }

    pub fn callee_mut(&mut self) -> Option<&mut Callee> {
        if let Rvalue::Function(callee) | Rvalue::Call(callee, _) = self {
            Some(callee)
        } else {
            None
        }
    }
}

impl Body {
    /// Applies `f` to every type in the body.
    pub fn map_types(&mut self, mut f: impl FnMut(Ty) -> Ty) {
        self.locals.values_mut().for_each(|local| local.ty = f(local.ty));
        for statement in self.statements_mut() {
            statement.ty = f(statement.ty);
            if let Some(callee) = statement.value.callee_mut() {
                callee.args = callee.args.map(&mut f);
            }
        }
        for block in self.blocks.values_mut() {
            block.for_each_operand_mut(|operand| {
                if let Operand::Constant(_, ty) | Operand::Undefined(ty) = operand {
                    *ty = f(*ty);
                }
            });
        }
    }
}
