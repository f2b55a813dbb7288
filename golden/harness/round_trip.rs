//! Every Core and Cfg dump reads back as the program that it was printed from.

use std::path::Path;

use libtest_mimic::Trial;
use vx_ir::print::Filter;
use vx_ir::{Sources, Stage, read};
use vxc::{BuildOptions, Ir, Request, Snapshot, dump};

use crate::programs::{Program, for_each, in_folder, runnable};
use crate::showcase;
use crate::stages::built;
use crate::support::Scratch;

pub fn tests() -> Vec<Trial> {
    let programs = runnable().into_iter().chain(in_folder(showcase::FOLDER)).collect();
    for_each("round_trip", programs, every_dump_reads_back)
}

const RESUMABLE: Filter = Filter { library: true, function: None };

/// A Core or Cfg state, in both forms. Each starts with the line that says which pass it follows.
pub struct Dump {
    pub stage: Stage,
    pub resumable: String,
    pub reading: String,
    /// Whether the reading form is all there is to know, but for what the prelude declares.
    pub is_fragment: bool,
}

pub fn request(path: &Path) -> Request {
    let options = BuildOptions { jobs: Some(1.try_into().expect("1 > 0")), ..Default::default() };
    Request { filter: RESUMABLE, ..options.request(path).unwrap_or_else(|why| panic!("{why}")) }
}

/// The state in which a request's program is first in this form.
pub fn first_state(request: &Request, stage: Stage) -> usize {
    let step = request.pipeline.steps.iter().position(|step| step.stages().1 == stage);
    step.expect("every pipeline goes through every stage") + 1
}

/// The dumps of a program, without those of the passes that leave it as it is.
pub fn dumps(path: &Path) -> Vec<Dump> {
    let request = request(path);
    let states = first_state(&request, Stage::Core)..first_state(&request, Stage::Mlir);
    let request = Request { steps: states.end - 1, watched: states.collect(), ..request };
    let (mut dumps, mut previous) = (Vec::new(), String::new());
    let outcome = vxc::compile(path, &request, &mut |state, snapshot| {
        let text = snapshot.print(&RESUMABLE);
        if text != previous {
            let header = dump::header(&request, state);
            let reading = snapshot.print(&Filter::default());
            let is_fragment = !mentions_library(&snapshot, &reading);
            let (resumable, reading) = (header.clone() + &text, header + &reading);
            dumps.push(Dump { stage: snapshot.stage(), resumable, reading, is_fragment });
            previous = text;
        }
    });
    built(outcome);
    dumps
}

/// It errs towards yes: any word counts that the library has a type, trait or function for.
fn mentions_library(snapshot: &Snapshot, text: &str) -> bool {
    let decls = match &snapshot.ir {
        Ir::Core(program) => &program.decls,
        Ir::Cfg(program) => &program.decls,
        _ => unreachable!("only Core and Cfg are watched"),
    };
    let in_prelude = [
        "main",
        "fail",
        "text_equal",
        "flush_output",
        "Copy",
        "Drop",
        "drop_in_place",
        "unset",
        "Fn",
        "FnMut",
        "FnOnce",
    ];
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !in_prelude.contains(word)).any(|word| {
        let items = decls.items_by_name.get(&word.into()).into_iter().flatten();
        let is_method = |id| {
            decls.is_library(decls.functions[id].module) && text.contains(&format!("::{word}"))
        };
        let mut methods =
            decls.inherent_by_name.iter().filter(|it| it.0.0 == word).flat_map(|it| it.1);
        items.clone().any(|&(module, _)| decls.is_library(module))
            || methods.any(|&id| is_method(id))
    })
}

/// The whole MLIR of a source or a dump. It has every position in it, and all that follows depends
/// on it alone.
fn mlir(path: &Path) -> String {
    let request = request(path);
    let steps = first_state(&request, Stage::Mlir);
    let (request, mut text) = (Request { steps, watched: vec![steps], ..request }, String::new());
    built(vxc::compile(path, &request, &mut |_, snapshot| text = snapshot.print(&RESUMABLE)));
    text
}

fn every_dump_reads_back(program: &Program) {
    let dumps = dumps(&program.path);
    for dump in &dumps {
        prints_the_same(dump.stage, &dump.resumable, &RESUMABLE);
        if dump.is_fragment {
            prints_the_same(dump.stage, &dump.reading, &Filter::default());
        }
    }
    // With the first, every later pass runs on what was read. With the last, only the back end does.
    let (scratch, straight) = (Scratch::with(&[]), mlir(&program.path));
    for dump in [&dumps[0], &dumps[dumps.len() - 1]] {
        scratch.write("resumed.vxir", &dump.resumable);
        let difference = dump::diff(&straight, &mlir(&scratch.path("resumed.vxir")));
        assert!(difference.is_empty(), "other MLIR from the dump in {}:\n{difference}", dump.stage);
    }
}

fn prints_the_same(stage: Stage, text: &str, filter: &Filter) {
    let mut sources = Sources::default();
    let file = sources.add("dump.vxir".into(), text);
    let ir = match stage {
        Stage::Core => read::core(&mut sources, file).map(Ir::Core),
        _ => read::cfg(&mut sources, file).map(Ir::Cfg),
    };
    let (header, body) = text.split_once('\n').expect("a dump has a first line");
    let ir = ir.unwrap_or_else(|errors| panic!("{header}\n{}", errors[0].render(&sources, false)));
    let difference = dump::diff(body, &Snapshot { ir, sources }.print(filter));
    assert!(difference.is_empty(), "{header}\n{difference}");
}
