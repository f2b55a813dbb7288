//! What the passes over MLIR share: walking operations, and catching MLIR's error messages.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::iter::successors;

use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::attribute::StringAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{
    BlockLike, BlockRef, Location, Module, Operation, OperationRef, RegionLike, Value, ValueLike,
};
use vx_ir::{Code, Diagnostic, Sources, Span};

/// The operations of a block. One that has been yielded may be moved or erased.
pub fn operations<'c: 'a, 'a>(
    block: BlockRef<'c, 'a>,
) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    successors(block.first_operation(), OperationLike::next_in_block)
}

/// The operations directly inside `parent`.
pub fn children<'c: 'a, 'a>(
    parent: OperationRef<'c, 'a>,
) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    let regions = (0..parent.region_count()).filter_map(move |index| parent.region(index).ok());
    let blocks = regions.flat_map(|it| successors(it.first_block(), BlockLike::next_in_region));
    blocks.flat_map(operations)
}

/// Visits the operations inside `parent`, at any depth.
pub fn walk<'c: 'a, 'a>(parent: OperationRef<'c, 'a>, f: &mut impl FnMut(OperationRef<'c, 'a>)) {
    for operation in children(parent) {
        f(operation);
        walk(operation, f);
    }
}

/// Takes an operation out of its block.
#[allow(unsafe_code, reason = "melior cannot pass on the ownership of an operation")]
pub fn detach<'c>(operation: OperationRef<'c, '_>) -> Operation<'c> {
    // SAFETY: once removed, the operation has no other owner.
    unsafe {
        mlir_sys::mlirOperationRemoveFromParent(operation.to_raw());
        Operation::from_raw(operation.to_raw())
    }
}

/// Makes all that uses `old` use `new`, which has the same type.
#[allow(unsafe_code, reason = "melior cannot replace a value")]
pub fn replace_uses(old: Value, new: Value) {
    // SAFETY: both values are alive.
    unsafe { mlir_sys::mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()) };
}

#[allow(unsafe_code, reason = "melior cannot change an operation that it has only lent")]
pub fn set_operand(operation: OperationRef, index: usize, value: Value) {
    assert!(index < operation.operand_count());
    // SAFETY: both are alive, and the operation has that operand.
    unsafe { mlir_sys::mlirOperationSetOperand(operation.to_raw(), index as isize, value.to_raw()) }
}

/// Puts the operations in `text` before `next`, with its location. They may use the values in
/// `given`, and end in a `return` of the types `results`. Gives what that returns.
#[allow(unsafe_code, reason = "melior cannot know that a value has moved to another block")]
pub fn insert_text<'c: 'a, 'a>(
    context: &'c Context,
    next: OperationRef<'c, 'a>,
    given: &[(&str, Value<'c, '_>)],
    text: &str,
    results: &str,
) -> Option<Vec<Value<'c, 'a>>> {
    let param = |(name, value): &(&str, Value)| format!("%{name}: {}", value.r#type());
    let params = given.iter().map(param).collect::<Vec<_>>().join(", ");
    let text = format!("func.func @new({params}) -> ({results}) {{\n{text}\n}}");
    let module = Module::parse(context, &text)?;
    let function = module.body().first_operation()?;
    set_locations(&function, next.location());
    let (body, target) = (function.region(0).ok()?.first_block()?, next.block()?);
    for (index, &(_, value)) in given.iter().enumerate() {
        replace_uses(body.argument(index).ok()?.into(), value);
    }
    let end = body.terminator()?;
    for operation in operations(body).filter(|&it| name_of(it) != "func.return") {
        target.insert_operation_before(next, detach(operation));
    }
    // SAFETY: each of these now belongs to the block of `next`, and outlives the module.
    Some(end.operands().map(|value| unsafe { Value::from_raw(value.to_raw()) }).collect())
}

#[allow(unsafe_code, reason = "melior cannot change an operation that it has only lent")]
pub fn set_location(operation: OperationRef, location: Location) {
    // SAFETY: both are alive.
    unsafe { mlir_sys::mlirOperationSetLocation(operation.to_raw(), location.to_raw()) }
}

/// Gives one location to all that is inside `parent`.
#[allow(unsafe_code, reason = "melior cannot lend an operation that it owns")]
pub fn set_locations(parent: &Operation, location: Location) {
    // SAFETY: `parent` is alive, and so is all that is in it.
    walk(unsafe { OperationRef::from_raw(parent.to_raw()) }, &mut |it| set_location(it, location));
}

/// The `arith` of `arith.addi`.
pub fn dialect_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(dialect, _)| dialect)
}

/// `arith.addi`, say.
pub fn name_of(operation: OperationRef) -> String {
    operation.name().as_string_ref().as_str().expect("operations have ASCII names").into()
}

/// The symbol that a function or global defines.
pub fn symbol_of<'c>(operation: OperationRef<'c, '_>) -> Option<&'c str> {
    Some(StringAttribute::try_from(operation.attribute("sym_name").ok()?).ok()?.value())
}

/// Something that MLIR or LLVM says is wrong.
pub struct Complaint {
    pub message: String,
    /// A path and a line.
    pub place: Option<(String, u32)>,
}

impl Complaint {
    pub fn at(location: Location, message: String) -> Complaint {
        let place = location.is_file_line_col_range().then(|| {
            let path = location.file_line_col_range_filename();
            let path = path.as_string_ref().as_str().unwrap_or_default().to_owned();
            (path, location.file_line_col_range_start_line() as u32)
        });
        Complaint { message, place }
    }

    /// An error that marks the line complained of, if it is in one of `blocks`, or else the first
    /// of them.
    pub fn blame(self, blocks: &[Span], sources: &Sources) -> Diagnostic {
        let line = blocks.iter().find_map(|&block| self.line_within(block, sources));
        let headline = format!("this `mlir!` block is not valid: {}", self.message);
        Diagnostic::new(Code::BadMlir, line.unwrap_or(blocks[0]), headline)
    }

    fn line_within(&self, block: Span, sources: &Sources) -> Option<Span> {
        let (path, line) = self.place.as_ref()?;
        let file = &sources[block.file];
        if *path != file.path
            || !(file.line_of(block.start)..=file.line_of(block.end)).contains(line)
        {
            return None;
        }
        let range = file.line_range(*line);
        let (start, end) = (block.start.max(range.start as u32), block.end.min(range.end as u32));
        let text = sources.text(Span { start, end, ..block });
        let start = end - text.trim_start().len() as u32;
        let line = Span { start, end: start + text.trim().len() as u32, ..block };
        (line.start < line.end).then_some(line)
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some((path, line)) = &self.place {
            write!(f, "{path}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Runs `action` with MLIR kept off stderr. If it fails, the result is MLIR's first error.
pub fn first_complaint<T>(
    context: &Context,
    action: impl FnOnce() -> Option<T>,
) -> Result<T, Complaint> {
    let first = RefCell::new(None);
    let handler = context.attach_diagnostic_handler(|diagnostic| {
        if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
            let mut message = String::new();
            // This stops early if MLIR quotes half a character, and what came before will do.
            let _ = write!(message, "{diagnostic}");
            first.borrow_mut().get_or_insert(Complaint::at(diagnostic.location(), message));
        }
        true
    });
    let result = action();
    context.detach_diagnostic_handler(handler);
    let silent = || Complaint { message: "MLIR gives no reason".into(), place: None };
    result.ok_or_else(|| first.take().unwrap_or_else(silent))
}
