//! The passes that touched what is followed, each with what it made of it.

use rustc_hash::FxHashSet;
use vx_ir::diagnostic::counted;

use super::writer::Writer;
use crate::follow::Follow;
use crate::page::{Kind, Link, Sheet};
use crate::tokens::shape;
use crate::{Side, Text, Trace};

/// A line of source can become thousands, once it is inlined and unrolled.
const MAX_LINES: usize = 12;

pub fn history(trace: &Trace, follow: &Follow, width: u16) -> Sheet {
    let mut writer = Writer::with_cursor(width);
    for (index, step) in trace.steps.iter().enumerate() {
        let lines = follow.lines(index);
        let is_listed = follow.was_touched(index) == Some(true) || index == 0 && !lines.is_empty();
        let Some(text) = step.text.as_deref().filter(|_| is_listed) else { continue };
        writer.gap();
        writer.stop();
        writer.link = Some(Link::Step(index, None));
        let size =
            if lines.is_empty() { "nothing is left".into() } else { counted(lines.len(), "line") };
        let about = format!("  {}, {size}", trace.languages(index));
        writer.pieces(&[(Kind::Heading, &step.label), (Kind::Quiet, &about)]);

        let before = index
            .checked_sub(1)
            .and_then(|it| Some((trace.steps[it].text.as_deref()?, follow.lines(it))));
        let rows = rows(before.filter(|it| it.0.stage == text.stage), (text, lines));
        for &(side, text, line) in rows.iter().take(MAX_LINES) {
            writer.link =
                Some(Link::Step(index, Some(line).filter(|_| side != Some(Side::Before))));
            let sign = side.map_or(' ', |side| ['-', '+'][side as usize]);
            let kind = side.map_or(Kind::Code(text.stage), Kind::Changed);
            writer.verbatim(kind, &format!("{sign} {}", text.line(line).trim_start()));
        }
        if rows.len() > MAX_LINES {
            writer.paragraph(Kind::Quiet, &format!("  and {} more", rows.len() - MAX_LINES));
        }
    }
    if !trace.is_finished {
        writer.gap();
        writer.paragraph(Kind::Quiet, "The compiler is still running…");
    }
    writer.sheet
}

type Lines<'a> = (&'a Text, &'a [usize]);

/// The lines that went, and then those that there are now. If they are many, only the new ones.
fn rows<'a>(before: Option<Lines<'a>>, after: Lines<'a>) -> Vec<(Option<Side>, &'a Text, usize)> {
    let Some(before) = before else {
        return after.1.iter().map(|&line| (None, after.0, line)).collect();
    };
    let shapes = |(text, lines): Lines| {
        lines.iter().map(|&it| shape(text.line(it), text.stage)).collect::<Vec<_>>()
    };
    let [old, new] = [before, after].map(shapes);
    let mut rows = Vec::new();
    for (side, (text, lines), own, others) in
        [(Side::Before, before, &old, &new), (Side::After, after, &new, &old)]
    {
        let others: FxHashSet<_> = others.iter().collect();
        let signed = lines
            .iter()
            .zip(own)
            .map(|(&line, it)| ((!others.contains(it)).then_some(side), text, line));
        let shows_kept = side == Side::After && old.len() + new.len() <= MAX_LINES;
        let room = if side == Side::Before { MAX_LINES / 2 } else { usize::MAX };
        rows.extend(signed.filter(|row| shows_kept || row.0.is_some()).take(room));
    }
    rows
}
