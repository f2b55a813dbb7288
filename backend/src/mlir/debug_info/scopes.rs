//! Which variables a debugger can name at each statement.
//!
//! Cfg has no scopes. But a variable is of use from where every path has set it, and the source
//! says where its block ends. Each variable opens a scope inside that of the one before, as in
//! rustc, so that a later `x` hides an earlier one.

use rustc_hash::{FxHashMap, FxHashSet};
use vx_ir::cfg::{BlockId, Body, LocalId};
use vx_ir::source::FileId;
use vx_ir::syntax::lexer::lex;
use vx_ir::syntax::token::Kind;
use vx_ir::{SecondaryMap, Sources, Span, Sugar};

#[derive(Default)]
pub struct Scopes {
    /// The variables but the parameters, each after the one whose scope it is in, and with that.
    pub variables: Vec<(LocalId, Option<LocalId>)>,
    /// The innermost variable at each statement of a block, and then at its terminator.
    pub innermost: SecondaryMap<BlockId, Vec<Option<LocalId>>>,
}

impl Scopes {
    /// `order` is the reverse postorder.
    pub fn new(body: &Body, order: &[BlockId], ends: &mut BlockEnds) -> Scopes {
        let (is_written, sources) = (written_by_user(body), ends.sources);
        let span_of = |local: LocalId| body.locals[local].origin.span;
        let predecessors = body.predecessors(order);
        let (mut scopes, mut end_of) = (Scopes::default(), FxHashMap::<LocalId, u32>::default());
        let mut set_after = SecondaryMap::<BlockId, Option<Vec<LocalId>>>::new();
        for &id in order {
            // A back edge has all that the loop started with, so it need not be waited for.
            let mut ways_in = predecessors[id].iter().filter_map(|&it| set_after[it].as_ref());
            let mut set = ways_in.next().cloned().unwrap_or_default();
            ways_in.for_each(|other| set.retain(|it| other.contains(it)));

            let block = &body.blocks[id];
            let statements = block.statements.iter().map(|it| (it.origin, it.target.as_ref()));
            for (origin, target) in statements.chain([(block.origin, None)]) {
                let has_ended =
                    |it: LocalId, at: Span| at.file == span_of(it).file && at.start > end_of[&it];
                scopes.innermost[id]
                    .push(set.iter().copied().rfind(|&it| !has_ended(it, origin.span)));

                let is_new =
                    |&it: &LocalId| !body.is_param(it) && is_written(it) && !set.contains(&it);
                let Some(local) = target.and_then(|it| it.as_local()).filter(is_new) else {
                    continue;
                };
                // Nobody outside a macro can name its variables.
                if sources.is_in_macro(span_of(local)) {
                    continue;
                }
                set.retain(|&it| !has_ended(it, span_of(local)));
                let end = ends.of_binder(span_of(local));
                if end_of.insert(local, end).is_none() {
                    scopes
                        .variables
                        .push((local, set.iter().copied().rfind(|it| end_of[it] >= end)));
                }
                set.push(local);
            }
            set_after[id] = Some(set);
        }
        scopes
    }
}

/// A variable that a desugaring made up, such as the `end` of a `for` loop, must not hide one of
/// the user's. It starts where the sugar does, and no name is bound there.
fn written_by_user(body: &Body) -> impl Fn(LocalId) -> bool {
    use Sugar::{Assert, For, Format, Range, Try, TupleAssignment};
    let origins =
        body.statements().map(|it| it.origin).chain(body.blocks.values().map(|it| it.origin));
    let sugared = origins.filter(|it| {
        matches!(it.sugar, Some(Assert | For | Format | Range | Try | TupleAssignment))
    });
    let starts: FxHashSet<_> = sugared.map(|it| (it.span.file, it.span.start)).collect();
    move |local| {
        let (name, span) = (body.locals[local].name, body.locals[local].origin.span);
        name.is_some() && !starts.contains(&(span.file, span.start))
    }
}

/// Finds the `}` at which a variable's block ends.
pub struct BlockEnds<'a> {
    sources: &'a Sources,
    by_file: FxHashMap<FileId, Vec<AfterPattern>>,
}

/// A token that can follow a pattern, and the braces around it.
struct AfterPattern {
    at: u32,
    open: u32,
    close: u32,
}

impl<'a> BlockEnds<'a> {
    pub fn new(sources: &'a Sources) -> BlockEnds<'a> {
        BlockEnds { sources, by_file: FxHashMap::default() }
    }

    /// The braces around the binder itself may be a pattern's, so it is those around what follows
    /// the pattern. With no text, as for a dump, a block never ends.
    fn of_binder(&mut self, Span { file, start, .. }: Span) -> u32 {
        let all = self.by_file.entry(file).or_insert_with(|| after_patterns(file, self.sources));
        let later = &all[all.partition_point(|it| it.at < start)..];
        later.iter().find(|it| it.open < start).map_or(u32::MAX, |it| it.close)
    }
}

fn after_patterns(file: FileId, sources: &Sources) -> Vec<AfterPattern> {
    let (mut found, mut open) = (Vec::<AfterPattern>::new(), Vec::<(u32, Vec<usize>)>::new());
    for token in lex(file, &sources[file].text).unwrap_or_default() {
        let at = token.span.start;
        match (token.kind, open.last_mut()) {
            (Kind::OpenBrace, _) => open.push((at, Vec::new())),
            (Kind::CloseBrace, Some((_, inside))) => {
                inside.iter().for_each(|&index| found[index].close = at);
                open.pop();
            }
            (Kind::Equal | Kind::Semicolon | Kind::FatArrow | Kind::In, Some((open, inside))) => {
                inside.push(found.len());
                found.push(AfterPattern { at, open: *open, close: u32::MAX });
            }
            _ => {}
        }
    }
    found
}
