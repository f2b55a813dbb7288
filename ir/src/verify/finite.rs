//! Checks that every struct and enum has a size.

use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Locate, Located, Rule};
use crate::decls::{AdtId, Decls};
use crate::ty::{Ty, TyKind};

/// The pairs of a type and the number of a type parameter that it holds by value.
type Held = FxHashSet<(AdtId, u32)>;

pub fn check(decls: &Decls) -> Located {
    let (mut held, mut contains) = (Held::default(), DiGraphMap::<_, (), FxBuildHasher>::default());
    // A parameter that is found to be held can show more of what another type holds.
    let mut known = usize::MAX;
    while std::mem::replace(&mut known, held.len()) != held.len() {
        for (owner, decl) in &decls.adts {
            let fields = decl.variants.values().flat_map(|variant| &variant.fields);
            let mut pending: Vec<Ty> = fields.map(|field| field.ty).collect();
            while let Some(ty) = pending.pop() {
                match ty.kind() {
                    TyKind::Param(param) => drop(held.insert((owner, param.index))),
                    TyKind::Tuple(_) | TyKind::Array(..) => pending.extend(ty.kind().children()),
                    TyKind::Adt(inner, args) => {
                        contains.add_edge(owner, inner, ());
                        let by_value = (0..).zip(args).filter(|it| held.contains(&(inner, it.0)));
                        pending.extend(by_value.map(|(_, arg)| arg));
                    }
                    _ => {}
                }
            }
        }
    }
    let Err(cycle) = toposort(&contains, None) else { return Ok(()) };
    let message = format!("`{}` contains itself, so it has no size", decls.show(cycle.node_id()));
    Err(Rule::FiniteType.broken(message)).at(decls.adts[cycle.node_id()].span)
}
