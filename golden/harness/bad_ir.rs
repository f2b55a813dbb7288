//! Each text in `golden/bad-ir/` is refused at the line that has an `// error: CODE message`
//! comment, and together they break every rule that the verifiers have.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use strum::VariantArray;
use vx_ir::verify::Rule;
use vx_ir::{Diagnostic, Fact, Stage};
use vxc::{Pipeline, Request};

use crate::programs::stated;
use crate::round_trip::request;
use crate::stages::diagnostics;
use crate::support::{files, read, trial, trials};

const FOLDER: &str = "golden/bad-ir";

pub fn tests() -> Vec<Trial> {
    let one = |path: PathBuf| {
        let name = path.file_stem().expect("it was listed").to_string_lossy().into_owned();
        trial(format!("bad_ir::{name}"), move || drop(error_in(&path)))
    };
    files(FOLDER).into_iter().map(one).chain(trials![every_rule_and_fact_has_a_case]).collect()
}

/// The one error in a text, once it is found to be the one that its comment states.
fn error_in(path: &Path) -> Diagnostic {
    let request = request(path);
    let outcome = vxc::compile(path, &Request { steps: request.start, ..request }, &mut |_, _| {});
    let said = diagnostics(&outcome);
    let [error] = &outcome.diagnostics[..] else {
        panic!("not one error: {:?}\n{said}", outcome.result.err())
    };

    let (text, at) = (read(path), outcome.sources.position(error.span));
    let line = text.lines().nth(at.line as usize - 1).unwrap_or_default();
    let found = format!("{} {}", error.code.text(), error.headline);
    assert!(
        Path::new(at.path) == path && stated(line, "error") == [&found],
        "{}: {found}\n{said}",
        path.display()
    );
    error.clone()
}

fn every_rule_and_fact_has_a_case() {
    let errors: Vec<_> = files(FOLDER).iter().map(|path| error_in(path)).collect();
    // No text can break these two. The verifier's own tests do, by changing what was read.
    let in_text = Rule::VARIANTS.iter().filter(|rule| !matches!(rule, Rule::Exists | Rule::Tree));
    for rule in in_text {
        let is_broken =
            errors.iter().flat_map(|it| &it.notes).any(|note| note.ends_with(&rule.to_string()));
        assert!(is_broken, "nothing in {FOLDER} breaks `Rule::{rule:?}`");
    }

    let steps = Pipeline::full().steps;
    let typed = steps.iter().filter(|step| matches!(step.stages().1, Stage::Core | Stage::Cfg));
    // Only running a program can refute this one.
    for fact in typed.flat_map(|step| step.pass.ensures).filter(|it| **it != Fact::NoImplicitChecks)
    {
        let is_broken = errors.iter().any(|error| error.headline.contains(&format!("\"{fact}\"")));
        assert!(is_broken, "nothing in {FOLDER} breaks `Fact::{fact:?}`");
    }
}
