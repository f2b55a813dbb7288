//! Decides, for each `drop`, whether there is still a value to drop.
//!
//! ```vx-before
//! bb1:
//!   let _spent: Ticket = move ticket
//!   drop!(_spent)
//!   goto bb2
//! bb2:
//!   drop!(ticket)
//! ```
//! ```vx-after
//! bb1:
//!   let _spent: Ticket = move ticket
//!   has_ticket = false
//!   drop!(_spent)
//!   goto bb2
//! bb2:
//!   if has_ticket goto bb3 else bb4
//! bb3:
//!   drop!(ticket)
//! ```
//!
//! `to-cfg` wrote a `drop` wherever a variable goes out of scope or is overwritten. If the value was
//! moved on every path to there, the `drop` goes. If on none, it stays. If on some, a *drop flag*
//! records at run time what happened, and the `drop` tests it. If only some fields were moved, the
//! others are dropped one by one. Afterwards a `drop` always has a whole value to work on.
//!
//! This is the scheme of Rust's RFC 320, "Non-zeroing dynamic drop".

use vx_ir::cfg::{BlockId, Body, LocalId, Operand, Place, Rvalue, Statement};
use vx_ir::ownership::Ownership;
use vx_ir::prim::Prim;
use vx_ir::ty::Ty;

use super::moves::{Moves, PathId, State};
use super::rebuild::{Writer, box_contents, fields_to_drop};
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "elaborate-drops",
    role: Role::Required,
    requires: &[],
    ensures: &[Fact::ExactDrops],
    source: include_str!("elaborate_drops.rs"),
    run: Run::CfgFunction(run),
};

struct Elaborator<'a> {
    moves: Moves<'a>,
    types: Ownership<'a>,
    /// By path.
    flags: Vec<Option<LocalId>>,
}

fn run(body: &mut Body, cx: &mut FnCx) {
    for block in body.blocks.values_mut() {
        block.statements.retain(|statement| !matches!(statement.value, Rvalue::End(_)));
    }
    if !body.statements().any(|statement| matches!(statement.value, Rvalue::Drop(_))) {
        return;
    }
    let moves = Moves::of(body, cx.decls);
    let flags = vec![None; moves.paths.len()];
    let mut elaborator = Elaborator { moves, types: Ownership::new(cx.solver()), flags };
    if elaborator.flags.is_empty() {
        return;
    }
    elaborator.add_flags(body);
    body.blocks.keys().for_each(|block| elaborator.rewrite(body, block));
    body.keep_blocks(&body.reverse_postorder());
}

impl Elaborator<'_> {
    /// A path needs a flag if some `drop` finds it both maybe set and maybe not.
    fn add_flags(&mut self, body: &mut Body) {
        let mut flagged = Vec::new();
        for (id, block) in &body.blocks {
            let Some(mut state) = self.moves.entries[id].clone() else { continue };
            for statement in &block.statements {
                if let Rvalue::Drop(place) = &statement.value
                    && let Some(path) = self.moves.paths.exact(place)
                {
                    let is_unsure = |&it: &PathId| state.maybe_set[it] && state.maybe_unset[it];
                    flagged.extend(self.moves.paths.range(path).filter(is_unsure));
                }
                self.moves.apply(&mut state, statement);
            }
        }
        for path in flagged {
            let owner = body.locals[self.moves.paths[path].place.local];
            let name = Some(format!("has_{}", owner.name.map_or("value", |it| it.as_str())).into());
            let flag = vx_ir::cfg::Local { name, ty: Ty::BOOL, mutable: true, ..owner };
            self.flags[path].get_or_insert_with(|| body.locals.push(flag));
        }
    }

    fn rewrite(&mut self, body: &mut Body, block: BlockId) {
        let Some(mut state) = self.moves.entries[block].clone() else { return };
        let (mut writer, old) = Writer::reopen(body, block);
        if block == BlockId::ENTRY {
            (0..self.flags.len())
                .for_each(|path| self.set_flag(&mut writer, path, state.maybe_set[path]));
        }
        for statement in old.statements {
            writer.origin = statement.origin;
            match &statement.value {
                Rvalue::Drop(place) => self.drop(&mut writer, place.clone(), &state),
                _ => writer.keep(statement.clone()),
            }
            self.update_flags(&mut writer, &statement);
            self.moves.apply(&mut state, &statement);
        }
        writer.close(old.terminator, old.origin);
    }

    fn update_flags(&self, writer: &mut Writer, statement: &Statement) {
        self.moves.effects(statement, |path, fills| {
            self.moves.paths.range(path).for_each(|inner| self.set_flag(writer, inner, fills));
        });
    }

    fn set_flag(&self, writer: &mut Writer, path: PathId, value: bool) {
        if let Some(flag) = self.flags[path] {
            writer.push(
                Some(flag.into()),
                Rvalue::Use(Operand::scalar(value.into(), Prim::Bool)),
                Ty::BOOL,
            );
        }
    }

    fn drop(&mut self, writer: &mut Writer, place: Place, state: &State) {
        let paths = &self.moves.paths;
        let Some(path) = paths
            .exact(&place)
            .filter(|&it| state.maybe_unset.contains_any_in_range(paths.range(it)))
        else {
            return writer.push(None, Rvalue::Drop(place), Ty::VOID);
        };
        let (is_whole, flag) = (paths.range(path).len() == 1, self.flags[path]);
        let drop_rest = |writer: &mut Writer| match is_whole {
            true => writer.push(None, Rvalue::Drop(place), Ty::VOID),
            false => self.drop_parts(writer, place, state),
        };
        let flag = flag.filter(|_| state.maybe_unset[path]);
        if state.maybe_set[path] {
            writer.only_if(flag.map(|flag| Operand::Copy(flag.into())), drop_rest);
        }
    }

    fn drop_parts(&mut self, writer: &mut Writer, place: Place, state: &State) {
        let decls = self.moves.decls;
        let ty = writer.body.place_type(&place, decls);
        if let (Some(contents), Some(free)) = (decls.boxed(ty), decls.own_drop(ty)) {
            if self.types.needs_drop(contents) {
                self.drop(writer, box_contents(place.clone()), state);
            }
            return writer.call_on(free, place, ty);
        }
        let mut fields = fields_to_drop(ty, &mut self.types);
        fields.retain(|&(variant, index, _)| {
            let field = place.clone().then(vx_ir::cfg::Step::Field(variant, index));
            self.moves.paths.exact(&field).is_none_or(|path| state.maybe_set[path])
        });
        let is_enum = decls.adt_of(ty).is_some_and(|adt| adt.is_enum());
        writer.for_live_fields(&place, is_enum, &fields, |writer, field, _| {
            self.drop(writer, field, state)
        });
    }
}
