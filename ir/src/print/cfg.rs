//! Prints Cfg, in the manner of rustc's MIR.
//!
//! ```text
//! fn length(shape: &Shape) -> i32 {
//! bb0:
//!   let _0: u32 = tag!(*shape)
//!   switch _0 [0u32 => bb1, _ => bb2]
//! bb1:
//!   return (*shape).Line.0
//! bb2:
//!   return 0i32
//! }
//! ```
//!
//! A local has its `let` and its type at the first line that assigns all of it. A local that
//! nothing mentions is not shown. A block may have parameters, as in `bb1(i: i32):`, and a jump to it
//! has arguments, as in `goto bb1(0i32)`.

use super::needed::Needed;
use super::outline::Printable;
use super::printer::{Page, Printer, put};
use crate::cfg::{Body, Operand, Place, Rvalue, Statement, Step, Terminator};
use crate::decls::FnId;
use crate::listing::Listing;
use crate::prim::Constant;
use crate::tree::LocalId;
use crate::ty::Ty;
use crate::{EntityRef, EntitySet, Stage};

impl Printable for Body {
    const STAGE: Stage = Stage::Cfg;

    fn mention(&self, needed: &mut Needed) {
        for statement in self.statements() {
            needed.types([statement.ty]);
            statement.value.callee().into_iter().for_each(|callee| needed.callee(callee));
        }
        for block in self.blocks.values() {
            needed.types(block.params.iter().filter_map(|&it| Some(self.locals.get(it)?.ty)));
            block.for_each_place(|place, _| {
                needed.types(place.locals().filter_map(|local| Some(self.locals.get(local)?.ty)));
            });
            block.for_each_operand(|operand| {
                if let Operand::Constant(_, ty) | Operand::Undefined(ty) = operand {
                    needed.types([*ty]);
                }
            });
        }
    }

    fn print(&self, function: FnId, page: &Page) -> Listing {
        let generics = &page.decls.functions[function].generics;
        let mut printer = Printer::new(page, generics, self, &self.locals);
        printer.function(function);
        printer.finish()
    }
}

fn parameters(body: &Body) -> EntitySet<LocalId> {
    let mut set = EntitySet::new();
    set.extend(body.params());
    set.extend(body.blocks.values().flat_map(|block| &block.params).copied());
    set
}

/// The locals that are mentioned but never assigned, as they may be where control never gets.
fn unassigned(body: &Body) -> Vec<LocalId> {
    let mut has_binder = parameters(body);
    has_binder.extend(body.statements().filter_map(|it| it.target.as_ref()?.as_local()));
    let mut rest = Vec::new();
    for block in body.blocks.values() {
        block.for_each_place(|place, _| {
            rest.extend(place.locals().filter(|&local| has_binder.insert(local)));
        });
    }
    rest
}

impl Printer<'_, Body> {
    fn function(&mut self, function: FnId) {
        self.header(function, self.body.params());
        self.text("{");
        for local in unassigned(self.body) {
            self.new_line();
            self.text("  let ");
            self.binder(local);
        }
        let mut declared = parameters(self.body);
        for (id, block) in &self.body.blocks {
            self.new_line();
            put!(self, "bb{}", id.index());
            if !block.params.is_empty() {
                self.list(("(", ")"), block.params.iter().copied(), Self::binder);
            }
            self.text(":");
            self.indented(|this| {
                for statement in &block.statements {
                    this.new_line();
                    this.statement(statement, &mut declared);
                }
                this.new_line();
                this.mark(block.origin);
                this.terminator(&block.terminator);
            });
        }
        self.new_line();
        self.text("}");
    }

    fn statement(&mut self, statement: &Statement, declared: &mut EntitySet<LocalId>) {
        self.mark(statement.origin);
        if let Some(target) = &statement.target {
            if target.as_local().is_some_and(|local| declared.insert(local)) {
                self.text("let ");
                self.binder(target.local);
            } else {
                self.place(target);
            }
            self.text(" = ");
        }
        self.rvalue(&statement.value, statement.ty);
    }

    fn rvalue(&mut self, value: &Rvalue, ty: Ty) {
        match value {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Function(callee) => {
                self.text("fn ");
                self.callee(*callee);
            }
            Rvalue::Borrow(mutability, place) => {
                self.borrow(*mutability);
                self.place(place);
            }
            Rvalue::Construct(variant, fields) => {
                self.construct(ty, *variant, (0..).zip(fields), Self::operand);
            }
            Rvalue::Repeat(operand) => self.repeat(ty, |this| this.operand(operand)),
            Rvalue::Unary(op, operand) => {
                put!(self, "{op}");
                // Without them, `-(1i32)` would read as the literal `-1i32`.
                let brackets = if operand.as_scalar().is_some() { ("(", ")") } else { ("", "") };
                self.list(brackets, [operand], Self::operand);
            }
            Rvalue::Binary(op, left, right) => {
                self.operand(left);
                put!(self, " {op} ");
                self.operand(right);
            }
            Rvalue::Cast(operand) => {
                self.operand(operand);
                put!(self, " as {}", self.speller.show(ty));
            }
            Rvalue::Select(all) => self.list(("select!(", ")"), all.iter(), Self::operand),
            Rvalue::Drop(place) => self.list(("drop!(", ")"), [place], Self::place),
            Rvalue::End(place) => self.list(("end!(", ")"), [place], Self::place),
            Rvalue::Tag(place) => self.list(("tag!(", ")"), [place], Self::place),
            Rvalue::Erase(operand) => self.list(("erase!(", ")"), [operand], Self::operand),
            Rvalue::Call(callee, args) => {
                self.callee(*callee);
                self.list(("(", ")"), args, Self::operand);
            }
            Rvalue::Invoke(callable, args) => {
                let is_bare =
                    matches!(callable, Operand::Copy(it) if it.path.last() != Some(&Step::Deref));
                self.list(if is_bare { ("", "") } else { ("(", ")") }, [callable], Self::operand);
                self.list((".call(", ")"), args, Self::operand);
            }
            Rvalue::Mlir(block, inputs) => self.mlir(block, ty, inputs.iter(), Self::operand),
        }
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Goto(next, arguments) => {
                put!(self, "goto bb{}", next.index());
                if !arguments.is_empty() {
                    self.list(("(", ")"), arguments, Self::operand);
                }
            }
            Terminator::If(condition, yes, no) => {
                self.text("if ");
                self.operand(condition);
                put!(self, " goto bb{} else bb{}", yes.index(), no.index());
            }
            Terminator::Switch(operand, cases, otherwise) => {
                self.text("switch ");
                let ty = self.typed_operand(operand);
                self.text(" [");
                for (value, block) in cases {
                    self.constant(&Constant::Scalar(*value), ty);
                    put!(self, " => bb{}, ", block.index());
                }
                put!(self, "_ => bb{}]", otherwise.index());
            }
            Terminator::Return(operand) => {
                self.text("return ");
                self.operand(operand);
            }
            Terminator::Unreachable => self.text("unreachable"),
        }
    }

    fn operand(&mut self, operand: &Operand) {
        self.typed_operand(operand);
    }

    /// Prints an operand, and returns its type.
    fn typed_operand(&mut self, operand: &Operand) -> Ty {
        match operand {
            Operand::Copy(place) => self.projection(place.local, &place.path),
            Operand::Move(place) => {
                self.text("move ");
                self.projection(place.local, &place.path)
            }
            Operand::Constant(constant, ty) => {
                self.constant(constant, *ty);
                *ty
            }
            Operand::Undefined(ty) => {
                put!(self, "undefined!({})", self.speller.show(*ty));
                *ty
            }
        }
    }

    fn place(&mut self, place: &Place) {
        self.projection(place.local, &place.path);
    }

    /// Prints a place, and returns its type: a field's name depends on the type before it.
    fn projection(&mut self, local: LocalId, path: &[Step]) -> Ty {
        let Some((&last, path)) = path.split_last() else {
            self.local(local);
            return self.locals.get(local).map_or(Ty::ERROR, |local| local.ty);
        };
        let (before, after) = match (last, path.last()) {
            (Step::Deref, _) => ("*", ""),
            (_, Some(Step::Deref)) => ("(", ")"),
            _ => ("", ""),
        };
        self.text(before);
        let base = self.projection(local, path);
        self.text(after);
        match last {
            Step::Deref => base.pointee(),
            Step::Field(variant, index) => {
                self.field(base, variant, index);
                self.decls.field_type_checked(base, variant, index)
            }
            Step::Index(index) => {
                self.list(("[", "]"), [index], Self::local);
                self.decls.element_of(base)
            }
        }
        .unwrap_or(Ty::ERROR)
    }
}
