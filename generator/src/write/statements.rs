//! Blocks, and the statements that declare, assign, print and branch.

use super::places::{Place, element};
use super::scope::Access;
use super::{Form, Writer, require};
use crate::feature::Feature;
use crate::ty::{Ty, U8};

const MAX_NESTING: u32 = 3;

impl Writer {
    pub(super) fn may_nest(&self) -> bool {
        self.context.nesting <= MAX_NESTING && self.statements_left > 0
    }

    /// About so many statements in braces. Callers give it a scope.
    pub(super) fn block(&mut self, len: u32) -> String {
        let len = self.random.u32(1..=len + 1);
        format!("{{\n{}{}}}", self.statements(len), self.show_variables(50))
    }

    pub(super) fn statements(&mut self, len: u32) -> String {
        self.context.nesting += 1;
        (0..len).map(|_| self.statement() + "\n").collect()
    }

    fn statement(&mut self) -> String {
        self.statements_left -= 1;
        self.work += self.context.repeats;
        if let Some(text) = self.sabotage() {
            return text;
        }
        let declarations: &[Form<()>] = &[
            (12, Self::plain_let),
            (3, Self::destructuring_let),
            (7, Self::borrowing_let),
            (2, Self::closure_let),
            (2, Self::tensor_let),
        ];
        let others: &[Form<()>] = &[
            (8, Self::assignment),
            (8, Self::compound_assignment),
            (3, Self::self_assignment),
            (5, Self::refill),
            (4, Self::swap),
            (3, Self::vec_change),
            (5, Self::show),
            (2, Self::give_away),
            (7, Self::call_statement),
            (5, Self::if_statement),
            (9, Self::match_statement),
            (4, Self::conditional_jump),
            (15, Self::any_loop),
        ];
        let text = match self.chance(30) {
            true => self.one_of(declarations, ()),
            false => self.briefly(|it| it.one_of(others, ())),
        };
        text.expect("a `let` fits anywhere, and so does a `show`")
    }

    pub(super) fn let_of(&mut self, ty: &Ty, value: &str) -> String {
        let annotation = if self.chance(50) { format!(": {ty}") } else { String::new() };
        format!("let {}{annotation} = {value};", self.binder(ty))
    }

    fn plain_let(&mut self, (): ()) -> Option<String> {
        let ty = self.ty();
        let value = self.briefly(|it| it.value(&ty, 3));
        Some(self.let_of(&ty, &value))
    }

    /// The value comes first, in both languages, so the place is chosen after it and may be one
    /// that it has used.
    fn assignment(&mut self, (): ()) -> Option<String> {
        let ty = self.place(Access::Change, |it| !matches!(it, Ty::Tensor(_)))?.ty;
        let value = self.value(&ty, 2);
        Some(format!("{} = {value};", self.place(Access::Change, |it| *it == ty)?.text))
    }

    fn compound_assignment(&mut self, (): ()) -> Option<String> {
        let Place { root, text, ty } = self.place(Access::Change, Ty::is_scalar)?;
        self.lock(root, Access::Read);
        Some(format!("{text} {}= {};", self.operator(&ty), self.value(&ty, 2)))
    }

    /// `x = f(x)`, which may move `x` even in a loop. The result is written where the argument was.
    fn self_assignment(&mut self, (): ()) -> Option<String> {
        let variable = self.mutable_variable(|it, index| it.allows(index, Access::Change))?;
        require(!self.context.is_in_closure)?;
        let (name, ty) = (variable.text, variable.ty);
        let call = self.scoped(|it| {
            it.context.loops.clear();
            it.lock(variable.root, if ty.is_copy() { Access::Read } else { Access::Change });
            it.call_through(&name, &ty)
        })?;
        self.note(Feature::SelfAssignment);
        Some(format!("{name} = {call};"))
    }

    /// Assigns to a variable that may have been moved, which takes a drop flag.
    fn refill(&mut self, (): ()) -> Option<String> {
        require(!self.context.is_in_closure)?;
        let Place { root, text, ty } = self.mutable_variable(|it, index| {
            it.scope.variables[index].is_moved && !it.is_locked(index, Access::Change)
        })?;
        let value = self.value(&ty, 1);
        self.scope.variables[root].is_moved = root < self.context.block_start;
        self.note(Feature::Refill);
        Some(format!("{text} = {value};"))
    }

    fn mutable_variable(&mut self, fits: impl Fn(&Writer, usize) -> bool) -> Option<Place> {
        let variables = self.scope.variables.iter().enumerate().filter(|&(index, it)| {
            let is_plain = !it.ty.holds_borrow() && !matches!(it.ty, Ty::Tensor(_));
            it.is_mutable && is_plain && fits(self, index)
        });
        let (root, variable) = self.random.choice(variables.collect::<Vec<_>>())?;
        Some(Place { root, text: variable.name.clone(), ty: variable.ty.clone() })
    }

    pub(super) fn swap(&mut self, (): ()) -> Option<String> {
        let first = self.locked_place(Access::Change, |it| !matches!(it, Ty::Tensor(_)))?;
        let second = self.locked_place(Access::Change, |it| *it == first.ty)?;
        self.note(if self.context.loops.is_empty() { Feature::Swap } else { Feature::SwapInLoop });
        let (a, b) = (&first.text, &second.text);
        let are_variables = (a.clone() + b).chars().all(char::is_alphanumeric);
        let may_move = first.ty.is_copy() || are_variables && !self.context.is_in_closure;
        Some(match self.random.u32(..4) {
            0 if may_move => format!("({a}, {b}) = ({b}, {a});"),
            1 if may_move => format!("{{ let old = {a}; {a} = {b}; {b} = old; }}"),
            2 if first.ty.is_scalar() => {
                format!("({a}, {b}) = ({b}, {a} {} {b});", self.operator(&first.ty))
            }
            _ => format!("swap(&mut {a}, &mut {b});"),
        })
    }

    pub(super) fn vec_change(&mut self, (): ()) -> Option<String> {
        let Place { root, text, ty } = self.place(Access::Change, |it| matches!(it, Ty::Vec(_)))?;
        self.lock(root, Access::Change);
        let label = self.number();
        Some(match self.random.u32(..9) {
            0..=1 => format!("if {text}.len() > 1 {{ show({label}, {text}.pop()); }}"),
            2 => format!("if {text}.len() > 1 {{ show({label}, {text}.remove(0)); }}"),
            4 => {
                let index = format!("({} as u32) % ({text}.len() as u32)", self.value(&U8, 1));
                let value = self.value(ty.element()?, 1);
                format!("{{ let at = {index}; {} = {value}; }}", element(&text, "at"))
            }
            3 => format!("{text}.{};", self.choose(&["reverse()", "truncate(2)"])),
            // A limit on the length is one on the loops over it.
            _ => {
                format!("if {text}.len() < 9 {{ {text}.push({}); }}", self.value(ty.element()?, 2))
            }
        })
    }

    fn show(&mut self, (): ()) -> Option<String> {
        let ty = self.ty();
        Some(format!("show({}, {});", self.number(), self.value(&ty, 3)))
    }

    fn give_away(&mut self, (): ()) -> Option<String> {
        let place = self.place(Access::Move, |it| !it.is_copy() && !matches!(it, Ty::Tensor(_)))?;
        let text = format!("show({}, {});", self.number(), place.text);
        Some(if self.chance(50) { text } else { format!("if {} {{ {text} }}", self.condition()) })
    }

    /// Prints each variable of this block with some chance, so that its value matters.
    pub(super) fn show_variables(&mut self, percent: u32) -> String {
        let mut text = String::new();
        for index in self.context.block_start..self.scope.variables.len() {
            if self.allows(index, Access::Read) && self.chance(percent) {
                text += &self.show_variable(index);
            }
        }
        text
    }

    pub(super) fn show_variable(&mut self, index: usize) -> String {
        let label = self.number();
        let (name, ty) = (&self.scope.variables[index].name, &self.scope.variables[index].ty);
        match ty {
            Ty::Closure(..) => String::new(),
            Ty::Tensor(_) => format!("say({label}, digest_tensor(&{name}));\n"),
            Ty::Mut(_) => format!("show({label}, &*{name});\n"),
            _ if ty.is_copy() => format!("show({label}, {name});\n"),
            _ => format!("show({label}, &{name});\n"),
        }
    }

    fn if_statement(&mut self, (): ()) -> Option<String> {
        require(self.may_nest())?;
        self.note(Feature::If);
        let mut text = format!("if {} {}", self.condition(), self.scoped(|it| it.block(2)));
        if self.chance(50) {
            text += &format!(" else {}", self.scoped(|it| it.block(2)));
        }
        Some(text)
    }

    pub(super) fn conditional_jump(&mut self, (): ()) -> Option<String> {
        let test = match self.chance(50) {
            true => self.condition(),
            false => format!("{} % 4 == 1", self.value(&U8, 1)),
        };
        Some(format!("if {test} {{ {} }}", self.jump()?))
    }

    pub(super) fn jump(&mut self) -> Option<String> {
        let Some(label) = self.random.choice(&self.context.loops).cloned() else {
            let result = self.context.result.clone()?;
            self.note(Feature::Return);
            return Some(format!("return {};", self.value(&result, 1)));
        };
        let jump = self.choose(&[Feature::Break, Feature::Continue]);
        self.note(jump);
        let is_innermost = self.context.loops.last() == Some(&label);
        Some(if is_innermost { format!("{jump};") } else { format!("{jump} {label};") })
    }
}
