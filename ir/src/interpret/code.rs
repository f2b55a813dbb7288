//! What a function becomes once its types are known: operations on the bytes of a frame.

use std::ops::Range;

use super::builtins::Builtin;
use super::bytes::Bytes;
use super::memory::Misuse;
use super::mlir::Block;
use crate::prim::{BinaryOp, Prim, Scalar, Trap, UnaryOp};
use crate::{PrimaryMap, Span, Symbol};

ids! {
    /// Something that can be called: a function at some types, a closure or a thunk.
    RoutineId,
    /// A place in the code to jump to.
    Label,
}

/// The most bytes that all frames together may take. Ours are larger than native ones, so this is
/// well above the usual 8 MiB.
pub const MAX_STACK: usize = 128 << 20;

/// Moving this many bytes counts as one more step.
pub const BYTES_PER_STEP: usize = 64;

/// How a pointer with all its bits is read, written and compared.
pub const ADDRESS: Prim = Prim::U64;

pub struct Code {
    pub instructions: Vec<Instruction>,
    pub labels: PrimaryMap<Label, usize>,
    /// How a frame starts: the constants are set, and nothing else is. `None` if it is larger than
    /// the whole stack.
    pub frame: Option<Bytes>,
    pub params: Vec<Slot>,
    pub result_size: u32,
}

pub struct Instruction {
    pub op: Op,
    pub steps: u32,
    pub span: Span,
}

/// Some bytes of a frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Slot {
    pub start: u32,
    pub size: u32,
}

impl Slot {
    pub fn part(self, offset: u32, size: u32) -> Slot {
        Slot { start: self.start.saturating_add(offset), size }
    }

    /// Where it starts on the stack, in the frame at `base`.
    #[inline(always)]
    pub fn at(self, base: usize) -> usize {
        base + self.start as usize
    }

    pub fn range(self, base: usize) -> Range<usize> {
        self.at(base)..self.at(base) + self.size as usize
    }
}

/// A pointer in a slot, and a distance on from where it points.
#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Slot,
    pub offset: u32,
}

/// An operation reads all its operands before it writes `to`.
pub enum Op {
    Copy {
        to: Slot,
        from: Slot,
    },
    /// Makes the bytes as if they were never written.
    Clear(Slot),
    /// Fills an array.
    Repeat {
        to: Slot,
        element: Slot,
    },
    Unary {
        to: Slot,
        op: UnaryOp,
        ty: Prim,
        a: Slot,
    },
    Binary {
        to: Slot,
        op: BinaryOp,
        ty: Prim,
        a: Slot,
        b: Slot,
    },
    Cast {
        to: Slot,
        from: Prim,
        ty: Prim,
        a: Slot,
    },
    /// The number of the variant that a pattern stands for. If the one is not set, nor is the other.
    Variant {
        to: Slot,
        pattern: Slot,
        tag: Box<crate::layout::Tag>,
    },
    Mlir {
        to: Slot,
        block: Box<Block>,
        inputs: Box<[Slot]>,
    },

    /// Sets `pointer`, unless this call has done so already. Only a variable that is borrowed pays
    /// for an allocation.
    Borrow {
        pointer: Slot,
        variable: Slot,
        declared_at: Span,
    },
    /// Points this reference to a lasting copy, if it is to a variable of this frame. In Core, the
    /// header of a view that is returned outlives its function.
    Outlast(Slot),
    Offset {
        to: Slot,
        from: Address,
    },
    /// The address of an element. A raw pointer has no `length`.
    Index {
        to: Slot,
        first: Address,
        index: Slot,
        ty: Prim,
        stride: u32,
        length: Option<u64>,
    },
    /// Stops unless the index is inside an axis. The extent is an `i64`.
    Within {
        index: Slot,
        ty: Prim,
        extent: Slot,
    },
    /// A number or pointer has no padding, so all of it `must_be_set`.
    Load {
        to: Slot,
        from: Address,
        must_be_set: bool,
    },
    Store {
        to: Address,
        from: Slot,
    },

    Jump(Label),
    Branch {
        condition: Slot,
        yes: Label,
        no: Label,
    },
    Switch {
        value: Slot,
        ty: Prim,
        cases: Box<[(Scalar, Label)]>,
        otherwise: Label,
    },
    Halt(Halt),
    Call(Call),
}

/// The operations that involve more than one frame.
pub enum Call {
    Direct {
        to: Slot,
        routine: RoutineId,
        args: Box<[Slot]>,
    },
    Indirect {
        to: Slot,
        pointer: Slot,
        args: Box<[Slot]>,
    },
    Builtin {
        to: Slot,
        function: Builtin,
        args: Box<[Slot]>,
    },
    /// The address of a const's value, which is computed the first time.
    Const {
        to: Slot,
        routine: RoutineId,
    },
    Return(Slot),
    /// Counts a pass of a loop. Only `comptime` code has this and the next.
    CountLoopPass,
    RefuseOverflow {
        op: BinaryOp,
        ty: Prim,
        a: Slot,
        b: Slot,
    },
}

/// Why the program cannot go on to its next operation.
#[derive(Clone, Copy, Debug)]
pub enum Halt {
    Exit(u8),
    Abort,
    Trap(Trap),
    StackOverflow,
    Misuse(Misuse),
    /// A value in the frame was used, and not all of it is set.
    Unset,
    Leak,
    /// The program did this, which has no meaning.
    Undefined(Symbol),
    /// The interpreter cannot run this.
    Unsupported(Symbol),
    OutOfSteps,
    Refused,
    // Only in `comptime` code.
    Overflow,
    TooManyCalls,
    TooManyLoopPasses,
}

impl From<Misuse> for Halt {
    fn from(misuse: Misuse) -> Halt {
        Halt::Misuse(misuse)
    }
}

impl From<Trap> for Halt {
    fn from(trap: Trap) -> Halt {
        Halt::Trap(trap)
    }
}

impl Op {
    pub fn steps(&self) -> u32 {
        match self {
            Op::Copy { to: moved, .. }
            | Op::Repeat { to: moved, .. }
            | Op::Load { to: moved, .. }
            | Op::Store { from: moved, .. } => 1 + moved.size / BYTES_PER_STEP as u32,
            _ => 1,
        }
    }
}
