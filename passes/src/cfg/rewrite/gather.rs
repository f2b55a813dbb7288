//! Gathers the statements of a block into expressions.
//!
//! An expression stands where its last statement does, and all its leaves will be read there. So
//! it takes in an earlier statement only if that one's operands are sure to be unchanged: they are
//! constants, or whole locals that are never borrowed and have not been written since. Any other
//! operand is a leaf only in its own statement.

use egg::Id;
use vx_ir::cfg::{Access, BlockId, Body, LocalId, Operand, Rvalue};
use vx_ir::decls::Decls;
use vx_ir::prim::{BinaryOp, Prim};
use vx_ir::{EntitySet, SecondaryMap};

use super::term::Term;

/// How many earlier statements one expression may take in.
const MAX_STATEMENTS: usize = 12;

/// What a function does with its locals.
pub struct Usage {
    borrowed: EntitySet<LocalId>,
    reads: SecondaryMap<LocalId, u32>,
}

impl Usage {
    pub fn of(body: &Body) -> Usage {
        let (mut borrowed, mut reads) = (EntitySet::new(), SecondaryMap::new());
        for block in body.blocks.values() {
            block.for_each_place(|place, access| {
                if let Access::Borrow(_) = access {
                    borrowed.insert(place.local);
                }
                if place.defined_by(access).is_none() {
                    place.locals().for_each(|local| reads[local] += 1);
                }
            });
        }
        Usage { borrowed, reads }
    }

    /// The local that the operand reads, if only an assignment to it can change it.
    fn private(&self, operand: &Operand) -> Option<LocalId> {
        operand.place()?.as_local().filter(|&local| !self.borrowed.contains(local))
    }
}

#[derive(Default)]
pub struct Expression {
    /// Each term comes after its operands, so the root is last.
    pub terms: Vec<Term>,
    pub leaves: Vec<Operand>,
    /// The terms whose values are in a local anyway, each with the leaf that reads that local.
    pub shared: Vec<(Id, Term)>,
    /// The cost of the statements that only this expression needs.
    pub cost: u32,
    /// Whether some operand occurs twice.
    pub repeats: bool,
}

pub struct Gatherer<'a> {
    body: &'a Body,
    block: BlockId,
    decls: &'a Decls,
    usage: &'a Usage,
    /// Each local that the block assigns, with the statement that does, in sorted order.
    writes: Vec<(LocalId, usize)>,
    /// The statements that are parts of a later one's expression, and of nothing else.
    absorbed: Vec<bool>,
    /// The expression that is being gathered, where it stands, and how much more it may take in.
    expression: Expression,
    root: usize,
    room: usize,
}

impl<'a> Gatherer<'a> {
    pub fn new(body: &'a Body, block: BlockId, decls: &'a Decls, usage: &'a Usage) -> Self {
        let statements = &body.blocks[block].statements;
        let targets = statements.iter().zip(0..);
        let mut writes: Vec<_> = targets
            .filter_map(|(it, index)| Some((it.target.as_ref()?.as_local()?, index)))
            .collect();
        writes.sort_unstable();
        let (absorbed, expression) = (vec![false; statements.len()], Expression::default());
        Gatherer { body, block, decls, usage, writes, absorbed, expression, root: 0, room: 0 }
    }

    /// The expression that ends in this statement, unless it is impure or part of a later one.
    pub fn expression(&mut self, root: usize) -> Option<Expression> {
        let is_copy = matches!(self.value(root), Rvalue::Use(_));
        if is_copy || self.absorbed[root] || !self.is_pure(root) {
            return None;
        }
        (self.root, self.room) = (root, MAX_STATEMENTS);
        self.statement(root, true);
        Some(std::mem::take(&mut self.expression))
    }

    fn value(&self, statement: usize) -> &'a Rvalue {
        &self.body.blocks[self.block].statements[statement].value
    }

    fn result_type(&self, statement: usize) -> Option<Prim> {
        self.body.blocks[self.block].statements[statement].ty.as_prim().filter(|ty| !ty.is_float())
    }

    fn operand_type(&self, operand: &Operand) -> Option<Prim> {
        self.body.operand_type(operand, self.decls).as_prim().filter(|ty| !ty.is_float())
    }

    /// Whether the statement works on integers or `bool`s, and has a value for any operands.
    fn is_pure(&self, statement: usize) -> bool {
        let Some(ty) = self.result_type(statement) else { return false };
        match self.value(statement) {
            Rvalue::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), _, divisor) => {
                // The least value is the one dividend that can overflow.
                divisor.as_scalar().is_some_and(|it| op.apply(ty, ty.min_value(), it).is_ok())
            }
            Rvalue::Cast(_) if ty == Prim::Usize => false,
            Rvalue::Use(a) | Rvalue::Unary(_, a) | Rvalue::Binary(_, a, _) | Rvalue::Cast(a) => {
                self.operand_type(a).is_some()
            }
            _ => false,
        }
    }

    /// The last statement before the root that assigns the local.
    fn last_write(&self, local: LocalId) -> Option<usize> {
        let before = self.writes.partition_point(|&write| write < (local, self.root));
        self.writes[..before].last().filter(|write| write.0 == local).map(|write| write.1)
    }

    /// Whether the statement would compute the same value where the root stands.
    fn can_move_to_root(&self, statement: usize) -> bool {
        let mut can = self.is_pure(statement);
        self.value(statement).for_each_operand(|operand| {
            let is_unchanged = |local| self.last_write(local).is_none_or(|write| write < statement);
            can &=
                operand.place().is_none() || self.usage.private(operand).is_some_and(is_unchanged);
        });
        can
    }

    /// Adds a pure statement. It `is_own` if nothing but this expression needs it.
    fn statement(&mut self, statement: usize, is_own: bool) -> Id {
        self.absorbed[statement] |= is_own;
        let type_of =
            |this: &Self, operand| this.operand_type(operand).expect("the statement is pure");
        let term = match self.value(statement) {
            Rvalue::Use(a) => return self.operand(a, is_own),
            Rvalue::Unary(op, a) => Term::Unary(*op, type_of(self, a), [self.operand(a, is_own)]),
            Rvalue::Binary(op, a, b) => {
                Term::Binary(*op, type_of(self, a), [a, b].map(|it| self.operand(it, is_own)))
            }
            Rvalue::Cast(a) => {
                let to = self.result_type(statement).expect("the statement is pure");
                Term::Cast(type_of(self, a), to, [self.operand(a, is_own)])
            }
            _ => unreachable!("the statement is pure"),
        };
        self.expression.cost += if is_own { term.cost() } else { 0 };
        self.add(term)
    }

    fn operand(&mut self, operand: &Operand, is_own: bool) -> Id {
        let ty = self.operand_type(operand).expect("the statement is pure");
        if let Some(value) = operand.as_scalar() {
            return self.add(Term::Constant(ty, value));
        }
        let local = self.usage.private(operand);
        let source = local.and_then(|local| self.last_write(local));
        let Some(source) = source.filter(|&it| self.room > 0 && self.can_move_to_root(it)) else {
            let leaf = self.leaf(operand, ty);
            return self.add(leaf);
        };
        self.room -= 1;
        if is_own && local.is_some_and(|local| self.usage.reads[local] == 1) {
            return self.statement(source, true);
        }
        let (computed, leaf) = (self.statement(source, false), self.leaf(operand, ty));
        self.expression.shared.push((computed, leaf));
        computed
    }

    fn leaf(&mut self, operand: &Operand, ty: Prim) -> Term {
        let Expression { leaves, repeats, .. } = &mut self.expression;
        let known = leaves.iter().position(|leaf| leaf == operand);
        *repeats |= known.is_some();
        let number = known.unwrap_or_else(|| {
            leaves.push(operand.clone());
            leaves.len() - 1
        });
        Term::Leaf(ty, number)
    }

    fn add(&mut self, term: Term) -> Id {
        self.expression.terms.push(term);
        Id::from(self.expression.terms.len() - 1)
    }
}
