//! `--dump-after` and its companions.

use std::collections::BTreeSet;
use std::path::Path;

use vx_ir::print::Filter;
use vxc::{Pipeline, Request, Snapshot, dump};

use crate::cli::LookOptions;
use crate::{Stop, build, quoted, to_stdout, write_file};

pub fn dump(file: &Path, mut request: Request, options: &LookOptions) -> Result<(), Stop> {
    let shown = states(&request.pipeline, options).map_err(Stop::BadOption)?;
    let library = options.dump_std || options.dump_dir.is_some();
    request.filter = Filter { library, function: options.dump_fn.clone() };
    request.steps = shown.last().map_or(0, |&(_, state)| state);
    request.watched = shown
        .iter()
        .flat_map(|&(before, state)| [state].into_iter().chain(options.diff.then_some(before)))
        .collect();
    if let Some(folder) = &options.dump_dir {
        std::fs::create_dir_all(folder)
            .map_err(|why| Stop::Error(format!("cannot make {}: {why}", quoted(folder))))?;
    }

    let mut texts = vec![String::new(); request.steps + 1];
    let (mut written, mut found_any) = (Ok(()), false);
    let mut show = |state: usize, snapshot: Snapshot| {
        let text = snapshot.print(&request.filter);
        found_any |= state > 0 && !text.trim().is_empty();
        for &(before, _) in shown.iter().filter(|it| it.1 == state) {
            let name = state
                .checked_sub(1)
                .map_or("reading", |step| request.pipeline.steps[step].pass.name);
            let body = if options.diff { &dump::diff(&texts[before], &text) } else { &text };
            let whole = dump::header(snapshot.stage(), name) + body;
            written =
                std::mem::replace(&mut written, Ok(())).and_then(|()| match &options.dump_dir {
                    Some(folder) => write_file(
                        &folder.join(format!(
                            "{state:02}-{name}.{}",
                            dump::extension(snapshot.stage())
                        )),
                        &whole,
                    ),
                    None if Some(&(before, state)) == shown.first() => to_stdout(&whole),
                    None => to_stdout(&format!("\n{whole}")),
                });
        }
        if options.diff {
            texts[state] = text;
        }
    };
    build(file, &request, &mut show)?;
    match &options.dump_fn {
        Some(name) if !found_any => Err(Stop::Error(format!(
            "there is no function `{}` at that point",
            name.escape_debug()
        ))),
        _ => written,
    }
}

/// The states to show, in order, each after the state that `--diff` compares it with.
fn states(pipeline: &Pipeline, options: &LookOptions) -> Result<Vec<(usize, usize)>, String> {
    let every = || (1..=pipeline.steps.len()).map(|state| (state - 1, state));
    let mut states = BTreeSet::new();
    for name in &options.dump_after {
        match &**name {
            "all" => states.extend(every()),
            _ => states
                .extend([pipeline.find(name).map(|steps| (*steps.start(), steps.end() + 1))?]),
        }
    }
    for name in &options.dump_before {
        let state = *pipeline.find(name)?.start();
        states.insert((state.saturating_sub(1), state));
    }
    let mut states: Vec<_> =
        if states.is_empty() { every().collect() } else { states.into_iter().collect() };
    states.sort_by_key(|&(_, state)| state);
    Ok(states)
}
