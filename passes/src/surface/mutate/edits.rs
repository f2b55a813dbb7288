//! The edits that `mutate` makes, and where in a function each applies.

use vx_ir::Sources;
use vx_ir::prim::{BinaryOp, LogicOp, Prim, UnaryOp};
use vx_ir::source::FileId;
use vx_ir::surface::{Expr, ExprId, Form, Function, FunctionKind, Literal};
use vx_ir::tree::Tree;

use super::Mutant;
use super::order::may_depend_on_order;
use crate::pass::prelude::*;
use crate::surface::build::Shorthand;

/// One edit of one node.
pub struct Site {
    /// It has no number yet.
    pub mutant: Mutant,
    node: ExprId,
    edit: Edit,
}

enum Edit {
    /// The same operands, or none, under another operator or constant.
    Become(Expr),
    /// The operand alone.
    Unwrap(ExprId),
    AddOne,
    Negate,
    Delete,
    SwapWith(ExprId),
}

impl Site {
    pub fn is_statement(&self) -> bool {
        matches!(self.edit, Edit::Delete | Edit::SwapWith(_))
            || matches!(self.edit, Edit::Become(Expr::Assign(..)))
    }

    /// Adds the edited code to the tree. Gives each node that changes, with what stands for it.
    pub fn edited_copies(&self, tree: &mut Tree<Expr>) -> Vec<(ExprId, ExprId)> {
        let (node, ir) = (self.node, &mut tree.derive_from(self.node));
        let new = match self.edit {
            Edit::Become(ref new) => {
                let mut new = new.clone();
                new.for_each_child_mut(|operand| *operand = ir.duplicate(*operand));
                new
            }
            Edit::Unwrap(operand) => return vec![(node, ir.duplicate(operand))],
            Edit::AddOne => Expr::Binary(BinaryOp::Add, ir.duplicate(node), ir.integer(1)),
            Edit::Negate => Expr::Unary(UnaryOp::Not, ir.duplicate(node)),
            Edit::Delete => Expr::void(),
            Edit::SwapWith(next) => {
                return vec![(node, ir.duplicate(next)), (next, ir.duplicate(node))];
            }
        };
        vec![(node, ir.build(new))]
    }
}

/// Whether an edit may change the node itself, and not only what is below or around it.
pub fn is_editable(expr: &Expr) -> bool {
    use Expr::*;
    matches!(expr, Literal(_) | Unary(..) | Binary(..) | Logic(..) | Assign(Some(_), ..))
}

/// An order gets the mistake at its boundary, and the opposite order.
fn replacements(op: BinaryOp) -> &'static [BinaryOp] {
    use BinaryOp::*;
    match op {
        Add => &[Sub],
        Sub => &[Add],
        Mul | Rem => &[Div],
        Div => &[Mul],
        BitAnd => &[BitOr],
        BitOr | BitXor => &[BitAnd],
        Shl => &[Shr],
        Shr | Rotate => &[Shl],
        Eq => &[Ne],
        Ne => &[Eq],
        Lt => &[Le, Gt],
        Le => &[Lt, Gt],
        Gt => &[Ge, Lt],
        Ge => &[Gt, Lt],
    }
}

/// Every edit of the parts of a function that were written in `files`. Tests are left alone.
pub fn sites(function: &Function, sources: &Sources, files: &[FileId]) -> Vec<Site> {
    let Some(body) = function.body.filter(|_| !function.attributes.test) else { return Vec::new() };
    let tree = &function.exprs;
    // No type or pattern can need a table, so `inline-consts` lets the program compute one.
    let is_compile_time = function.kind == FunctionKind::Const && tree[body].form() != Form::Array;
    let mut finder = Finder { tree, sources, files, body, is_compile_time, sites: Vec::new() };
    finder.visit(body);
    finder.sites
}

struct Finder<'a> {
    tree: &'a Tree<Expr>,
    sources: &'a Sources,
    files: &'a [FileId],
    body: ExprId,
    is_compile_time: bool,
    sites: Vec<Site>,
}

impl Finder<'_> {
    fn visit(&mut self, node: ExprId) {
        let (expr, outer) = (&self.tree[node], self.is_compile_time);
        self.is_compile_time |= expr.form() == Form::Comptime;
        self.edit(node, expr);
        match expr {
            Expr::If(condition, ..) => self.condition(*condition),
            Expr::While(it) if it.pat.is_none() => self.condition(it.condition),
            Expr::Match(_, arms) => {
                arms.iter().filter_map(|arm| arm.guard).for_each(|it| self.condition(it))
            }
            Expr::Block(statements, last) => self.block(node, statements, *last),
            _ => {}
        }
        expr.for_each_child(|child| self.visit(child));
        self.is_compile_time = outer;
    }

    fn add(&mut self, node: ExprId, span: Span, change: impl Into<String>, edit: Edit) {
        if !self.files.contains(&span.file) {
            return;
        }
        let last = if let Edit::SwapWith(next) = edit { next } else { node };
        let (extent, change) = (self.tree.span(node).to(self.tree.span(last)), change.into());
        let is_compile_time = self.is_compile_time;
        let mutant = Mutant { number: 0, span, extent, change, is_compile_time };
        self.sites.push(Site { mutant, node, edit });
    }

    fn edit(&mut self, node: ExprId, expr: &Expr) {
        let span = self.tree.span(node);
        match *expr {
            Expr::Literal(literal) => self.constant(node, neighbour(literal)),
            Expr::Unary(op, operand) => {
                self.add(node, span, format!("`{op}` is removed"), Edit::Unwrap(operand))
            }
            Expr::Binary(op, left, right) => {
                for &new in replacements(op) {
                    let edited = Expr::Binary(new, left, right);
                    self.operator(node, [left, right], [op, new].map(|it| it.to_string()), edited);
                }
                self.shift_distance(node, op, [left, right]);
            }
            Expr::Assign(Some(op), left, right) => {
                for &new in replacements(op) {
                    let edited = Expr::Assign(Some(new), left, right);
                    self.operator(
                        node,
                        [left, right],
                        [op, new].map(|it| format!("{it}=")),
                        edited,
                    );
                }
                self.shift_distance(node, op, [left, right]);
            }
            Expr::Logic(op, left, right) => {
                let new = if op == LogicOp::And { LogicOp::Or } else { LogicOp::And };
                let edited = Expr::Logic(new, left, right);
                self.operator(node, [left, right], [op, new].map(|it| it.to_string()), edited);
            }
            _ => {}
        }
    }

    fn operator(
        &mut self,
        node: ExprId,
        operands: [ExprId; 2],
        [old, new]: [String; 2],
        edited: Expr,
    ) {
        if let Some(span) = self.place_of(&old, node, operands) {
            self.add(node, span, format!("`{old}` becomes `{new}`"), Edit::Become(edited));
        }
    }

    fn constant(&mut self, node: ExprId, new: Option<Literal>) {
        let span = self.tree.span(node);
        let old = self.sources.text(span);
        let text = match new {
            Some(Literal::Bool(value)) => value.to_string(),
            Some(Literal::Integer(it, _)) if old.starts_with("0x") => format!("{:#X}", it.bits()),
            Some(Literal::Integer(it, _)) => it.bits().to_string(),
            Some(Literal::Float(digits, _)) => digits.to_string(),
            Some(Literal::Text(_)) | None => return,
        };
        let edit = Edit::Become(Expr::Literal(new.expect("it has a text")));
        self.add(node, span, format!("`{old}` becomes `{text}`"), edit);
    }

    /// A constant distance is already made one more, so here it is made one less.
    fn shift_distance(&mut self, shift: ExprId, op: BinaryOp, operands: [ExprId; 2]) {
        let distance = operands[1];
        match self.tree[distance] {
            _ if !matches!(op, BinaryOp::Shl | BinaryOp::Shr) => {}
            Expr::Literal(Literal::Integer(old, ty)) => {
                let new = old.bits().checked_sub(1);
                self.constant(distance, new.map(|it| Literal::Integer(Prim::U128.wrap(it), ty)));
            }
            _ => {
                if let Some(span) = self.place_of(&op.to_string(), shift, operands) {
                    self.add(distance, span, "the shift goes one further", Edit::AddOne);
                }
            }
        }
    }

    fn place_of(&self, op: &str, node: ExprId, operands: [ExprId; 2]) -> Option<Span> {
        find_operator(op, self.tree.span(node), operands.map(|it| self.tree.span(it)), self.sources)
    }

    fn condition(&mut self, node: ExprId) {
        match self.tree[node] {
            // An edit of the operator has negated these.
            Expr::Unary(UnaryOp::Not, _) | Expr::Literal(_) => {}
            Expr::Binary(BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Le | BinaryOp::Ge, ..) => {}
            Expr::Comptime(inner) => {
                let outer = std::mem::replace(&mut self.is_compile_time, true);
                self.condition(inner);
                self.is_compile_time = outer;
            }
            _ => self.add(node, self.tree.span(node), "the condition is negated", Edit::Negate),
        }
    }

    fn block(&mut self, block: ExprId, statements: &[ExprId], last: Option<ExprId>) {
        use Expr::*;
        let tree = self.tree;
        let has_no_value = |&it: &ExprId| {
            matches!(tree[it], For(_) | While(_) | Assign(..) | If(_, _, None) | IfLet(.., None))
        };
        let mut all: Vec<ExprId> =
            statements.iter().copied().chain(last.filter(has_no_value)).collect();
        // Without its last `return` a function has no result, or else is the same.
        all.pop_if(|it| block == self.body && last.is_none() && matches!(tree[*it], Return(_)));

        let is_free = |it: ExprId| tree[it].form() != Form::Let;
        for (index, &node) in all.iter().enumerate().filter(|it| is_free(*it.1)) {
            let span = tree.span(node);
            self.add(node, span, "the statement is deleted", Edit::Delete);
            // To swap with a jump is to be deleted.
            if let Some(&next) = all.get(index + 1)
                && !matches!(tree[next], Let(_) | Return(_) | Break(..) | Continue(_))
                && may_depend_on_order(tree, node, next)
            {
                self.add(node, span, "the statement swaps with the next", Edit::SwapWith(next));
            }
        }
    }
}

/// The tree does not keep where an operator is, so it is looked for beside its operands. In a macro's
/// template, either of those may have been written elsewhere, and so may the start of the whole.
fn find_operator(
    op: &str,
    whole: Span,
    [left, right]: [Span; 2],
    sources: &Sources,
) -> Option<Span> {
    let is_inside =
        |it: Span| it.file == whole.file && whole.start <= it.start && it.end <= whole.end;
    let at = |beside: Span, start: usize| Span {
        start: start as u32,
        end: (start + op.len()) as u32,
        ..beside
    };
    let is_padding = |it: char| it.is_whitespace() || "()".contains(it);

    let before = sources[right.file].text.get(..right.start as usize)?.trim_end_matches(is_padding);
    let after = sources[left.file].text.get(left.end as usize..)?.trim_start_matches(is_padding);
    let start = if is_inside(left) { left.end } else { whole.start };
    let end = if is_inside(right) { right.start } else { whole.end };
    let between = sources.text(Span { start, end: end.max(start), ..whole });
    match before.strip_suffix(op) {
        Some(rest) => Some(at(right, rest.len())),
        None if after.starts_with(op) => {
            Some(at(left, sources[left.file].text.len() - after.len()))
        }
        None => Some(at(whole, start as usize + between.find(op)?)),
    }
}

/// The constant that a slip might have left in this one's place.
fn neighbour(literal: Literal) -> Option<Literal> {
    Some(match literal {
        Literal::Bool(value) => Literal::Bool(!value),
        Literal::Integer(old, ty) => {
            // From 127 up, a run of ones may be the most that its type can hold.
            let old = old.bits();
            let is_full = old >= 127 && old & old.wrapping_add(1) == 0;
            Literal::Integer(Prim::U128.wrap(if is_full { old - 1 } else { old + 1 }), ty)
        }
        Literal::Float(digits, ty) => {
            // From 256 up, the narrowest float would round the 1 away.
            let old: f64 = digits.parse().ok()?;
            let new = Some(if old < 256.0 { old + 1.0 } else { old / 2.0 });
            Literal::Float(format!("{:?}", new.filter(|it| it.is_finite())?).into(), ty)
        }
        Literal::Text(_) => return None,
    })
}
