//! Draws one function's blocks as boxes, one above the other, with its jumps in the margin.
//!
//! All the jumps to one block from above share a *lane*, and so do all from below. Short lanes go
//! nearest to the boxes, so that loops and branches nest as they do in the source.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vx_ir::Stage;

use crate::Text;
use crate::cells::width;
use crate::page::{Kind, Link, Sheet, SheetRow};
use crate::tokens::{Class, label, significant};

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
/// For each set of the four directions, the character whose lines go there.
const LINES: [char; 16] =
    [' ', '│', '│', '│', '─', '╯', '╮', '┤', '─', '╰', '╭', '├', '─', '┴', '┬', '┼'];

struct Block<'a> {
    /// The line that has its label. The first block of MLIR or LLVM has none.
    heading: Option<usize>,
    lines: Range<usize>,
    targets: Vec<&'a str>,
}

/// The jumps to one block from one side.
struct Lane {
    target: usize,
    sources: Vec<usize>,
    /// Counted outwards from the boxes.
    column: usize,
}

impl Lane {
    fn is_loop(&self) -> bool {
        self.sources[0] >= self.target
    }

    /// Where it runs, if each block has its top at `2 * block` and its bottom just after.
    fn reach(&self) -> Range<usize> {
        let ends = self.sources.iter().map(|source| 2 * source + 1).chain([2 * self.target]);
        ends.clone().min().unwrap_or(0)..ends.max().unwrap_or(0) + 1
    }
}

pub fn has_blocks(stage: Stage) -> bool {
    matches!(stage, Stage::Cfg | Stage::Mlir | Stage::Llvm)
}

/// The graph of the function that a line is in, or else of the nearest one.
pub fn graph(text: &Arc<Text>, line: usize, pane_width: u16) -> Option<Sheet> {
    let functions = text.parts().filter(|(part, lines)| part.function.is_some() && lines.len() > 1);
    let (_, lines) = functions.min_by_key(|(_, it)| {
        it.start.saturating_sub(line).max((line + 1).saturating_sub(it.end))
    })?;
    let opening = lines.clone().find(|&at| text.line(at).ends_with('{'))?;
    let closing = (opening..lines.end).find(|&at| text.line(at) == "}")?;
    let blocks = blocks(text, opening + 1..closing);
    let (mut lanes, falls) = edges(text, &blocks);

    let room = usize::from(pane_width).saturating_sub(2);
    let needed = place(&mut lanes);
    let columns = needed.min(room / 6);
    lanes.retain(|lane| lane.column < columns);
    let margin = 2 * columns + 1;
    let longest = (opening + 1..closing).map(|at| width(shown(text, at))).max().unwrap_or(0);
    let inner = longest.max(8).min(room.saturating_sub(margin + 4)).max(8);

    let mut sheet = Sheet { text: Some(text.clone()), has_cursor: true, ..Sheet::default() };
    let row = |kind, text, line| SheetRow {
        kind,
        text,
        accents: Vec::new(),
        link: Some(Link::Line(line)),
    };
    let header = lines.start..=opening;
    sheet.rows.extend(header.map(|at| row(Kind::Code(text.stage), text.line(at).into(), at)));
    if needed > columns {
        sheet.rows.push(row(Kind::Quiet, "The longest jumps have no room here.".into(), opening));
    }
    for (index, block) in blocks.iter().enumerate() {
        // The lanes that pass the block or end at it, as they are at its top, middle and bottom.
        let near: Vec<_> = lanes
            .iter()
            .filter(|it| it.reach().end > 2 * index && it.reach().start < 2 * index + 2)
            .collect();
        let [top, middle, bottom] =
            [0, 1, 2].map(|height| margin_at(&near, columns, index, height));
        let mut push = |margin: &Margin, left: &str, body: &str, right: &str, kind, line| {
            let mut row = row(kind, [&margin.text, left, body, right].concat(), line);
            let start = margin.text.len() + left.len();
            row.accents.extend(margin.accents.iter().cloned());
            row.accents.push((margin.text.len()..start, Kind::Quiet));
            row.accents.push((start + body.len()..row.text.len(), Kind::Quiet));
            sheet.rows.push(row);
            sheet.rows.len() - 1
        };

        let title = block.heading.map_or("entry", |at| shown(text, at).trim_end_matches(':'));
        let titles = textwrap::wrap(title, inner - 1);
        let rule = format!(" {}╮", "─".repeat((inner - 1).saturating_sub(width(&titles[0]))));
        let first = block.heading.unwrap_or(block.lines.start);
        let stop = push(&top, "╭─ ", &titles[0], &rule, Kind::Strong, first);
        let wrapped = |at| {
            let options = textwrap::Options::new(inner).subsequent_indent("  ");
            textwrap::wrap(shown(text, at), options).into_iter().map(move |piece| (piece, at))
        };
        let more_titles = titles[1..].iter().map(|piece| (piece.clone(), first));
        for (piece, at) in more_titles.chain(block.lines.clone().flat_map(wrapped)) {
            let padding = " ".repeat(inner.saturating_sub(width(&piece)));
            push(&middle, "│ ", &piece, &format!("{padding} │"), Kind::Code(text.stage), at);
        }
        let corner = if bottom.text.ends_with('─') { "┴─" } else { "╰─" };
        let (exit, rule) =
            (if falls[index] { "▼" } else { "─" }, format!("{}╯", "─".repeat(inner)));
        let kind = if falls[index] { Kind::Heading } else { Kind::Quiet };
        push(&bottom, corner, exit, &rule, kind, block.lines.end.saturating_sub(1).max(first));
        sheet.stops.push(stop);
    }
    Some(sheet)
}

/// A line without its indentation and its comment.
fn shown(text: &Text, line: usize) -> &str {
    let line = text.line(line);
    let last = significant(line, text.stage).last();
    line[..last.map_or(0, |it| it.start + it.text.len())].trim_start()
}

fn blocks(text: &Text, body: Range<usize>) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    for at in body.filter(|&at| !text.line(at).is_empty()) {
        let line = text.line(at);
        let heading = label(line, text.stage).map(|_| at);
        if heading.is_some() || blocks.is_empty() {
            let start = at + usize::from(heading.is_some());
            blocks.push(Block { heading, lines: start..start, targets: Vec::new() });
        }
        let Some(block) = blocks.last_mut().filter(|_| heading.is_none()) else { continue };
        block.lines.end = at + 1;
        // In LLVM a `phi` names blocks too, and only a jump says `label`.
        let mut previous = "";
        for token in significant(line, text.stage) {
            let is_jump = std::mem::replace(&mut previous, token.text) == "label";
            if is_jump || matches!(token.class, Class::Numbered("bb" | "^bb")) {
                block.targets.push(token.name());
            }
        }
    }
    blocks
}

/// The lanes, and for each block whether it can go on to the next, which needs none.
fn edges(text: &Text, blocks: &[Block]) -> (Vec<Lane>, Vec<bool>) {
    let name = |block: &Block| label(text.line(block.heading?), text.stage);
    let indices: FxHashMap<_, _> = blocks.iter().map(name).zip(0..).collect();
    let (mut sources, mut falls) = (std::collections::BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        let targets = block.targets.iter().filter_map(|&it| indices.get(&Some(it)).copied());
        falls.push(targets.clone().any(|target| target == index + 1));
        for target in targets.filter(|&target| target != index + 1) {
            sources.entry((target, index >= target)).or_default().push(index);
        }
    }
    let lanes =
        sources.into_iter().map(|((target, _), sources)| Lane { target, sources, column: 0 });
    (lanes.collect(), falls)
}

/// Gives each lane the nearest column that is free, and says how many columns that takes.
fn place(lanes: &mut [Lane]) -> usize {
    lanes.sort_by_key(|lane| lane.reach().len());
    let mut columns: Vec<Vec<Range<usize>>> = Vec::new();
    for lane in lanes {
        let reach = lane.reach();
        let is_apart = |other: &Range<usize>| other.end <= reach.start || reach.end <= other.start;
        lane.column =
            columns.iter().position(|it| it.iter().all(is_apart)).unwrap_or(columns.len());
        columns.resize(columns.len().max(lane.column + 1), Vec::new());
        columns[lane.column].push(reach);
    }
    columns.len()
}

struct Margin {
    text: String,
    accents: Vec<(Range<usize>, Kind)>,
}

/// The margin beside a block's top (`height` 0), its statements (1) or its bottom (2).
fn margin_at(lanes: &[&Lane], columns: usize, block: usize, height: usize) -> Margin {
    // Positions are doubled once more here, to have one between a top and a bottom.
    let (here, mut cells) = (4 * block + height, vec![(0, Kind::Heading); 2 * columns + 1]);
    let mut has_arrow = false;
    for lane in lanes {
        let (first, last) = (2 * lane.reach().start, 2 * (lane.reach().end - 1));
        let kind = if lane.is_loop() { Kind::Loop } else { Kind::Heading };
        let at = 2 * (columns - 1 - lane.column);
        if (first..=last).contains(&here) {
            cells[at].0 |= if here > first { UP } else { 0 } | if here < last { DOWN } else { 0 };
            cells[at].1 = kind;
        }
        let enters = height == 0 && lane.target == block;
        if enters || height == 2 && lane.sources.contains(&block) {
            cells[at].0 |= RIGHT;
            for cell in &mut cells[at + 1..] {
                *cell =
                    (cell.0 | LEFT | RIGHT, if cell.0 & (UP | DOWN) == 0 { kind } else { cell.1 });
            }
            has_arrow |= enters;
        }
    }
    let mut margin = Margin { text: String::new(), accents: Vec::new() };
    for (index, &(lines, kind)) in cells.iter().enumerate() {
        let start = margin.text.len();
        let is_head = has_arrow && index == 2 * columns;
        margin.text.push(if is_head { '►' } else { LINES[usize::from(lines)] });
        margin.accents.extend((lines != 0).then_some((start..margin.text.len(), kind)));
    }
    margin
}
