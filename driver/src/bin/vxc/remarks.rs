//! `--remarks`: what the passes did and left undone, as text.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use vx_ir::Sources;
use vx_ir::print::Filter;
use vxc::{Action, Remarked, Request};

use crate::cli::LookOptions;
use crate::{Stop, conclude, to_stdout};

/// With no `passes`, it is all the optimisations.
pub fn print(
    file: &Path,
    mut request: Request,
    passes: &[String],
    look: &LookOptions,
) -> Result<(), Stop> {
    let steps = &request.pipeline.steps;
    let named = passes.iter().map(|name| request.pipeline.find(name));
    let named = named.collect::<Result<Vec<_>, _>>().map_err(Stop::BadOption)?;
    // Other passes lie between the runs of a repeated one.
    let is_named = |step: usize, range: &RangeInclusive<usize>| {
        let (first, it) = (steps[*range.start()], steps[step]);
        range.contains(&step) && (it.group.is_some() || it.pass.name == first.pass.name)
    };
    let is_wanted = |&step: &usize| match passes {
        [] => steps[step].pass.role == vxc::Role::Optimisation,
        _ => named.iter().any(|range| is_named(step, range)),
    };
    request.remarked = (0..steps.len()).filter(is_wanted).collect();
    let front_end = steps.iter().take_while(|it| matches!(it.pass.run, Action::Front(_))).count();
    request.steps = front_end.max(request.start);
    request.filter = Filter { library: look.dump_std, function: look.dump_fn.clone() };

    let mut outcome = vxc::compile(file, &request, &mut |_, _| {});
    let mut remarks = std::mem::take(&mut outcome.remarks);
    let (_, sources) = conclude(file, &request, outcome)?;
    remarks.sort_by_cached_key(|it| {
        let at = sources.position(it.remark.span);
        (at.path, at.line, at.column, it.function.clone(), it.step)
    });
    to_stdout(&remarks.iter().map(|it| text(it, &request, &sources)).collect::<String>())
}

fn text(
    Remarked { step, function, remark }: &Remarked,
    request: &Request,
    sources: &Sources,
) -> String {
    let (at, pass) = (sources.position(remark.span), request.pipeline.steps[*step].pass.name);
    let (path, verdict, message) = (at.path.escape_debug(), remark.verdict, &remark.message);
    let mut text =
        format!("{path}:{}:{}: {verdict}[{pass}] in `{function}`: {message}\n", at.line, at.column);
    let width =
        remark.chain.iter().map(|it| it.expression.chars().count()).max().unwrap_or(0).min(60);
    for link in &remark.chain {
        _ = match &link.rule {
            Some(rule) => writeln!(text, "  = {:width$}  by {rule}", link.expression),
            None => writeln!(text, "    {}", link.expression),
        };
    }
    remark.notes.iter().for_each(|note| _ = writeln!(text, "  note: {note}"));
    text
}
