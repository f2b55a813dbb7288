//! Iterator chains.

use super::loops::TRIPS;
use super::scope::Access;
use super::values::Want;
use super::{Writer, require};
use crate::feature::Feature;
use crate::ty::Ty;

impl Writer {
    /// A chain, and the type of its items.
    ///
    /// Rust's `zip`, `skip` and their kin may leave out a call of an earlier closure, so a chain
    /// has either those or closures with effects.
    pub(super) fn chain(&mut self) -> (String, Ty) {
        self.note(Feature::IteratorChain);
        let has_effects = self.chance(40);
        let (mut text, mut item) = self.source();
        if self.chance(25) {
            text += ".rev()";
        }
        for _ in 0..self.random.u32(1..=3) {
            let count = self.random.u32(1..=3);
            let closure = |it: &mut Writer, param: &Ty, result: &Ty| match has_effects {
                true => it.closure(std::slice::from_ref(param), result),
                false => it.purely(|it| it.closure(std::slice::from_ref(param), result)),
            };
            // A pure closure's locks end with `purely`, so they are taken again below.
            let uses = self.scope.uses.len();
            let adaptor = match self.random.u32(..if has_effects { 7 } else { 11 }) {
                0..=2 => {
                    let param = std::mem::replace(&mut item, self.item_type());
                    format!("map({})", closure(self, &param, &item))
                }
                3..=4 => {
                    let name = self.choose(&["filter", "filter", "take_while", "skip_while"]);
                    format!("{name}({})", closure(self, &item.shared(), &Ty::Bool))
                }
                5 => {
                    let param = std::mem::replace(&mut item, self.item_type());
                    format!("filter_map({})", closure(self, &param, &self.option(item.clone())))
                }
                6 => {
                    item = Ty::Tuple(vec![crate::ty::U8, item]);
                    "enumerate().map(|(index, item)| (index as u8, item))".to_owned()
                }
                7 => {
                    let (other, other_item) = self.source();
                    item = Ty::Tuple(vec![item, other_item]);
                    format!("zip({other})")
                }
                8 if let Ty::Int(int) = item => format!("chain({})", self.range(int)),
                _ => format!("{}({count})", self.choose(&["skip", "take", "step_by"])),
            };
            self.lock_uses_since(uses);
            text += &format!("\n.{adaptor}");
        }
        (text, item)
    }

    fn item_type(&mut self) -> Ty {
        Some(self.ty()).filter(|it| it.is_copy()).unwrap_or_else(|| self.scalar())
    }

    fn source(&mut self) -> (String, Ty) {
        if self.chance(65)
            && let Some(place) = self.locked_place(Access::Read, |it| matches!(it, Ty::Vec(_)))
            && let Some(element) = place.ty.element()
        {
            return match element.is_copy() && self.chance(70) {
                true => (format!("{}.iter().copied()", place.text), element.clone()),
                false => (format!("{}.iter()", place.text), element.shared()),
            };
        }
        let int = self.int();
        (self.range(int), Ty::Int(int))
    }

    pub(super) fn chain_value(&mut self, (ty, depth): Want) -> Option<String> {
        require(self.context.repeats <= TRIPS * TRIPS && !self.context.is_in_closure)?;
        require(!ty.is_noisy() && !matches!(ty, Ty::Tensor(_)))?;
        let (chain, item) = self.chain();
        let item = std::slice::from_ref(&item);
        Some(match ty {
            Ty::Bool => {
                format!("{chain}.{}({})", self.choose(&["any", "all"]), self.closure(item, ty))
            }
            Ty::Int(_) if self.chance(20) => format!("({chain}.count() as {ty})"),
            Ty::Int(_) if self.chance(60) => {
                let end = self.choose(&["sum::<T>()", "max().unwrap_or(0)", "last().unwrap_or(1)"]);
                let map = self.closure(item, ty);
                format!("{chain}.map({map}).{}", end.replace('T', &ty.to_string()))
            }
            Ty::Vec(element) => {
                let items = format!("{chain}.map({}).collect()", self.closure(item, element));
                format!("keep({items}, {})", self.value(element, 0))
            }
            _ => {
                let start = self.value(ty, depth);
                format!(
                    "{chain}.fold({start}, {})",
                    self.closure(&[ty.clone(), item[0].clone()], ty)
                )
            }
        })
    }
}
