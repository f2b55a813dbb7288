//! What the generator counts, so that a form that it has stopped writing is noticed.

use std::collections::BTreeMap;

use strum::{Display, EnumIter};

pub type Counts = BTreeMap<Feature, u32>;

#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Display, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    // Numbers
    Int8, Int16, Int32, Int64, Int128, Float, Cast, Shift, Division, NumberMethod, BitIdiom,
    // Data
    Struct, Tuple, Array, Enum, NestedEnum, EnumOfReference, EnumOfBox, EnumOfBool, Box, Vec,
    Tensor, TensorOperator, MatrixProduct,
    // Control
    If, Match, NestedPattern, Guard, LetElse, For, While, Loop, Break, Continue, Return, Question,
    // Indices
    Index, GuardedIndex, IndexedLoop, RiskyIndex, LoopPastTheEdge,
    // Calls
    Call, GenericCall, TraitMethod, Recursion, FunctionPointer, Closure, ClosureInGeneric,
    IteratorChain,
    // Ownership
    Move, PartialMove, Refill, SharedBorrow, MutableBorrow, BorrowThroughCall, SelfAssignment, Swap,
    SwapInLoop, Drop,
}
