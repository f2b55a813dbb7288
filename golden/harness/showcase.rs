//! A few programs at every stage, from source to assembly.
//!
//! `NAME.vx` has a folder `NAME/`, with a snapshot for each pass that changes it.

use std::path::PathBuf;

use libtest_mimic::Trial;

use crate::programs::{Program, for_each, in_folder};
use crate::support::entries;
use crate::{snapshots, stages};

pub const FOLDER: &str = "golden/showcase";

pub fn tests() -> Vec<Trial> {
    for_each("showcase", in_folder(FOLDER), every_stage)
}

fn every_stage(program: &Program) {
    let request = stages::pinned(&program.path);
    let (texts, outcome) = stages::watch(&program.path, &request);
    stages::built(outcome);

    let (folder, mut checked) = (program.path.with_extension(""), Vec::new());
    let steps = (1..).zip(&request.pipeline.steps);
    for ((state, step), [before, after]) in steps.zip(texts.array_windows()) {
        if before != after {
            // Numbering the passes would rename every later file when one is added.
            let (from, to) = step.stages();
            let pass = request.pipeline.label(state).replace('#', "-");
            let name = format!("{}-{to}-{pass}.snap", to as usize).to_lowercase();
            snapshots::check(&folder.join(&name), &stages::change((from, to), before, after));
            checked.push(folder.join(name));
        }
    }
    let is_stale = |file: &PathBuf| snapshots::is_snapshot(file) && !checked.contains(file);
    entries(folder).into_iter().filter(is_stale).for_each(|file| snapshots::stale(&file));
}
