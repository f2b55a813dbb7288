//! Loops. The counter of each is a variable that the body cannot change.

use super::places::element;
use super::scope::Access;
use super::{Form, Writer, require};
use crate::feature::Feature;
use crate::ty::{Int, Ty};

/// What is assumed of a loop's count, in guessing the work of a function.
pub const TRIPS: u32 = 4;

impl Writer {
    pub(super) fn any_loop(&mut self, (): ()) -> Option<String> {
        require(self.may_nest() && self.context.repeats <= TRIPS * TRIPS)?;
        let forms: &[Form<()>] = &[
            (3, Self::range_loop),
            (2, Self::while_loop),
            (5, Self::indexed_loop),
            (2, Self::mutating_loop),
            (2, Self::chain_loop),
        ];
        self.one_of(forms, ())
    }

    /// `start` declares the loop's variable, and gives its head and its first statements.
    fn loop_with(&mut self, start: impl FnOnce(&mut Writer) -> (String, String)) -> String {
        self.repeated(TRIPS, |it| {
            let label = format!("'l{}", it.number());
            it.context.loops.push(label.clone());
            let (head, mut first) = start(it);
            it.note(match head.split(' ').next() {
                Some("for") => Feature::For,
                Some("while") => Feature::While,
                _ => Feature::Loop,
            });
            let likely: [Form<()>; 2] = [(25, Self::conditional_jump), (30, Self::swap)];
            for (percent, form) in likely {
                if it.chance(percent)
                    && let Some(statement) = it.briefly(|it| form(it, ()))
                {
                    first += &(statement + "\n");
                }
            }
            let rest = it.block(2);
            let is_named = [&first, &rest].iter().any(|text| text.contains(&format!("{label};")));
            let label = if is_named { label + ": " } else { String::new() };
            format!("{label}{head} {{\n{first}{}", &rest["{\n".len()..])
        })
    }

    fn for_loop(&mut self, item: Ty, items: &str) -> String {
        self.loop_with(|it| (format!("for {} in {items}", it.declare(item, false)), String::new()))
    }

    /// A range of a few numbers, which may be at either end of its type.
    pub(super) fn range(&mut self, int: Int) -> String {
        let (max, len) = (int.max() as i128, self.random.i128(0..=5));
        let (low, high) = match self.random.u32(..8) {
            0 => (max - len, max),
            1 => (max.wrapping_add(1), max.wrapping_add(1) + len),
            2 if int.signed => (-2, len - 2),
            3..=5 => {
                let end = self.briefly(|it| it.value(&Ty::Int(int), 1));
                return format!("({}..({end} & 7))", int.literal(self.random.i128(0..=1)));
            }
            _ => (0, len),
        };
        format!("({}{}{})", int.literal(low), self.choose(&["..", "..="]), int.literal(high))
    }

    fn range_loop(&mut self, (): ()) -> Option<String> {
        let int = self.int();
        let range = self.range(int) + self.choose(&["", "", "", ".rev()", ".step_by(2)"]);
        Some(self.for_loop(Ty::Int(int), &range))
    }

    fn while_loop(&mut self, (): ()) -> Option<String> {
        let int = self.int();
        let (start, step) = (self.interesting(int), self.choose(&[1, 1, 2, 3, -1, -2]));
        // The counter may wrap on its way to the end.
        let end = int.literal(start.wrapping_add(step * self.random.i128(1..=5)));
        let (start, step) = (int.literal(start), int.literal(step));
        let mut counter = String::new();
        let text = self.loop_with(|it| {
            counter = it.declare(Ty::Int(int), false);
            match it.chance(60) {
                true => (format!("while {counter} != {end}"), format!("{counter} += {step};\n")),
                false => {
                    let first =
                        format!("if {counter} == {end} {{ break; }}\n{counter} += {step};\n");
                    ("loop".to_owned(), first)
                }
            }
        });
        Some(format!("let mut {counter} = {start};\n{text}"))
    }

    /// Goes through the indices of a sequence, in the ways that let bounds checks be removed. If it
    /// takes a risk, it goes one too far, or shortens the sequence on its way.
    fn indexed_loop(&mut self, (): ()) -> Option<String> {
        let access = self.choose(&[Access::Read, Access::Change]);
        let place = self.place(access, |it| it.element().is_some())?;
        // An index on the way could name another sequence in each pass.
        require(!place.text.contains('['))?;
        let (sequence, item) = (&place.text, place.ty.element()?.clone());
        let int = Int { signed: self.chance(65), bits: self.choose(&[8, 16, 32, 32, 32, 64]) };
        let ty = Ty::Int(int);
        let mut len = match &place.ty {
            Ty::Array(_, len) if self.chance(50) => int.literal((*len).into()),
            _ => format!("({sequence}.len() as {ty})"),
        };
        let (mut low, mut shrink) = (int.literal(0), String::new());
        if self.takes_risk(40) {
            self.note(Feature::LoopPastTheEdge);
            // Without `same`, vxc would see the mistake in a loop over an array, and refuse it.
            match self.random.u32(..3) {
                _ if access == Access::Change
                    && matches!(place.ty, Ty::Vec(_))
                    && self.chance(50) =>
                {
                    shrink = format!("if {sequence}.len() > 1 {{ {sequence}.pop(); }}\n");
                }
                0 if int.signed => low = format!("same({})", int.literal(-1)),
                _ => len = format!("same({len} + 1)"),
            }
        }
        self.note(Feature::IndexedLoop);
        let mut before = String::new();
        let text = self.loop_with(|it| {
            let i = it.declare(ty, false);
            let (head, step, index) = match it.random.u32(..8) {
                0 => (format!("for {i} in ({low}..{len}).rev()"), "", i.clone()),
                1 => (format!("for {i} in {low}..={len} - 1"), "", i.clone()),
                2 => (format!("for {i} in {low} + 1..{len} + 1"), "", format!("({i} - 1)")),
                3 => (format!("for {i} in {low}..{len} - 1"), "", format!("({i} + 1)")),
                4 => {
                    before = format!("let mut {i} = {low};\n");
                    (format!("while {i} < {len}"), "+= 1", format!("({i} - 1)"))
                }
                5 => {
                    before = format!("let mut {i} = {len};\n");
                    (format!("while {i} > {low}"), "-= 1", i.clone())
                }
                _ => (format!("for {i} in {low}..{len}"), "", i.clone()),
            };
            let step = if step.is_empty() { String::new() } else { format!("{i} {step};\n") };
            it.lock(place.root, Access::Read);
            let at = element(sequence, &index);
            let access = match access {
                Access::Change => format!("{at} = {};", it.briefly(|it| it.value(&item, 2))),
                _ if item.is_copy() => it.let_of(&item, &at),
                _ => format!("show({}, &{at});", it.number()),
            };
            (head, format!("{step}{shrink}{access}\n"))
        });
        Some(before + &text)
    }

    fn mutating_loop(&mut self, (): ()) -> Option<String> {
        let place = self.locked_place(Access::Change, |it| matches!(it, Ty::Vec(_)))?;
        let item = Ty::Mut(place.ty.element()?.clone().into());
        Some(self.for_loop(item, &format!("{}.iter_mut()", place.text)))
    }

    fn chain_loop(&mut self, (): ()) -> Option<String> {
        if self.chance(25) {
            let place = self.place(Access::Move, |it| matches!(it, Ty::Vec(_)))?;
            return Some(self.for_loop(place.ty.element()?.clone(), &place.text));
        }
        let (chain, item) = self.chain();
        Some(self.for_loop(item, &chain))
    }
}
