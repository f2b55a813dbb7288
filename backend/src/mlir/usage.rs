//! How a function uses each of its locals, which decides where they live and which copies of them
//! can be left out.

use vx_ir::SecondaryMap;
use vx_ir::cfg::{Access, BlockId, Body, LocalId, Operand, Place, Step, Terminator};
use vx_ir::decls::Decls;

#[derive(Clone, Copy, Default)]
struct Uses {
    /// Writes to all of it. A parameter starts with one.
    assignments: u32,
    /// Every other time that it is named.
    mentions: u32,
    last_assigned_in: Option<BlockId>,
    last_mentioned_in: Option<BlockId>,
    /// Its address, or that of a part of it, is taken.
    borrowed: bool,
    /// A part of it is named.
    projected: bool,
}

pub struct Usage<'a> {
    body: &'a Body,
    decls: &'a Decls,
    uses: SecondaryMap<LocalId, Uses>,
    /// The locals that are used, as they are first met. Their ids would not survive a dump.
    pub locals_in_order: Vec<LocalId>,
}

impl<'a> Usage<'a> {
    /// Counts only what happens in `blocks`.
    pub fn new(body: &'a Body, blocks: &[BlockId], decls: &'a Decls) -> Usage<'a> {
        let uses = SecondaryMap::with_capacity(body.locals.len());
        let mut usage = Usage { body, decls, uses, locals_in_order: Vec::new() };
        for param in body.params() {
            usage.record(&param.into(), Access::Write, BlockId::ENTRY);
        }
        for &block in blocks {
            for &param in &body.blocks[block].params {
                usage.record(&param.into(), Access::Write, block);
            }
            body.blocks[block].for_each_place(|place, access| usage.record(place, access, block));
        }
        usage
    }

    fn record(&mut self, place: &Place, access: Access, block: BlockId) {
        for index in place.locals().skip(1) {
            self.record(&index.into(), Access::Read, block);
        }
        let borrowed = matches!(access, Access::Borrow(_)) && self.is_direct(place);
        let uses = &mut self.uses[place.local];
        if uses.assignments + uses.mentions == 0 {
            self.locals_in_order.push(place.local);
        }
        if place.defined_by(access).is_some() {
            uses.assignments += 1;
            uses.last_assigned_in = Some(block);
        } else {
            uses.mentions += 1;
            uses.last_mentioned_in = Some(block);
            uses.borrowed |= borrowed;
            uses.projected |= matches!(place.path.first(), Some(Step::Field(..)));
        }
    }

    /// Whether a scalar local can be an SSA value. Every read of a local follows a write on every
    /// path, so if there is just one write, it dominates them all.
    pub fn is_ssa(&self, local: LocalId) -> bool {
        let uses = self.uses[local];
        uses.assignments == 1 && !uses.borrowed && !uses.projected
    }

    fn is_direct(&self, place: &Place) -> bool {
        self.body.is_direct(place, self.decls)
    }

    /// Whether no pointer can reach the place.
    pub fn is_private(&self, place: &Place) -> bool {
        !self.uses[place.local].borrowed && self.is_direct(place)
    }

    pub fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        if self.is_direct(a) && self.is_direct(b) {
            a.local == b.local
        } else {
            !self.is_private(a) && !self.is_private(b)
        }
    }

    /// Whether nothing reads the place after this use of it. The local is written once and named
    /// once, and both in one block, so that a loop cannot repeat the one without the other.
    pub fn is_last_use(&self, place: &Place) -> bool {
        let uses = self.uses[place.local];
        (uses.assignments, uses.mentions) == (1, 1)
            && uses.last_assigned_in == uses.last_mentioned_in
            && self.is_private(place)
    }

    /// Locals that can be built in the memory for the result, because no two are alive at once:
    /// either the one that every `return` names, or those that are made just before theirs.
    pub fn built_in_result(&self, blocks: &[BlockId]) -> Vec<LocalId> {
        let mut returned = Vec::new();
        let mut made_last = Vec::new();
        for block in blocks.iter().map(|&block| &self.body.blocks[block]) {
            let Terminator::Return(operand) = &block.terminator else { continue };
            let place = Operand::place(operand).filter(|place| place.path.is_empty());
            returned.push(place.map(|place| place.local));
            let last_target = block.statements.last().and_then(|last| last.target.as_ref());
            if let Some(place) = place.filter(|&it| last_target == Some(it) && self.is_last_use(it))
            {
                made_last.push(place.local);
            }
        }
        returned.dedup();
        match returned[..] {
            [Some(only)] if !self.body.is_param(only) => vec![only],
            _ => made_last,
        }
    }
}
