//! The same source gives the same bytes, however and wherever it is compiled.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use libtest_mimic::Trial;
use vxc::Request;

use crate::stages;
use crate::support::{Scratch, files, has_extension, read, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        a_program_of_many_modules,
        a_program_with_many_errors,
        a_program_of_many_units,
        watching_changes_no_object_code,
    ]
}

const MANY_MODULES: &str = "golden/run/modules_share_traits_generics_and_closures";
const MANY_ERRORS: &str = "golden/refused/errors_in_several_modules_come_in_order";

/// The text of each file, by its path in the program's folder.
type Sources = BTreeMap<String, String>;

fn a_program_of_many_modules() {
    let commands = [
        ("vxc main.vx -o out/O2", 0),
        ("vxc main.vx -o out/O0 -O0", 0),
        ("vxc main.vx --dump-after=all", 0),
        ("vxc main.vx --dump-dir=out", 0),
    ];
    always_the_same(&sources_in(MANY_MODULES), &commands);
}

fn a_program_with_many_errors() {
    always_the_same(&sources_in(MANY_ERRORS), &[("vxc main.vx --check", 1)]);
}

fn a_program_of_many_units() {
    let sources = large_program();
    let scratch = copy(&sources);
    let path = scratch.path("main.vx");
    let request = Request { verify_each: false, ..stages::pinned(&path) };
    let units = stages::built(vxc::compile(&path, &request, &mut |_, _| {})).objects.len();
    assert!(units > 1, "the program must be large enough to be split");

    let commands = [
        ("vxc main.vx -o out/O2", 0),
        ("vxc main.vx --dump-after=infer,dead-functions,llvm --dump-std", 0),
    ];
    always_the_same(&sources, &commands);
}

fn watching_changes_no_object_code() {
    let path = Path::new(MANY_MODULES).join("main.vx");
    let mut request = Request { timed: true, ..stages::pinned(&path) };
    request.filter.library = true;
    let (texts, watched) = stages::watch(&path, &request);
    assert_eq!(texts.len(), request.steps + 1);

    let quiet = Request { verify_each: false, ..stages::pinned(&path) };
    let unwatched = stages::built(vxc::compile(&path, &quiet, &mut |_, _| {})).objects;
    assert!(!unwatched.is_empty() && unwatched == stages::built(watched).objects);
}

/// Each variation is another run too, and in another folder.
fn always_the_same(sources: &Sources, commands: &[(&str, i32)]) {
    let reordered: Sources =
        sources.iter().map(|(path, text)| (path.clone(), imports_reversed(text))).collect();
    assert_ne!(*sources, reordered);

    let first = everything_made(sources, commands, "-j1");
    for (variation, sources) in [("at -j4", sources), ("with imports reversed", &reordered)] {
        let again = everything_made(sources, commands, "-j4");
        assert!(first.keys().eq(again.keys()), "other files are made {variation}");
        for (name, bytes) in &first {
            if *bytes != again[name] {
                let texts = str::from_utf8(bytes).ok().zip(str::from_utf8(&again[name]).ok());
                let difference = texts.map(|(first, again)| vxc::dump::diff(first, again));
                panic!("{name} differs {variation}\n{}", difference.unwrap_or_default());
            }
        }
    }
}

/// What the commands print, and what they write in `out/`. Each comes with its exit status.
fn everything_made(
    sources: &Sources,
    commands: &[(&str, i32)],
    jobs: &str,
) -> BTreeMap<String, Vec<u8>> {
    let (scratch, mut made) = (copy(sources), BTreeMap::new());
    std::fs::create_dir(scratch.path("out")).expect("the folder is ours");
    for &(command, status) in commands {
        let ran = scratch.run(&format!("{command} {jobs}"));
        assert_eq!(ran.status, status, "`{command}` says:\n{}", ran.stderr);
        made.insert(format!("`{command}`"), (ran.stdout + &ran.stderr).into_bytes());
    }
    for file in files(scratch.path("out")) {
        let name = file.file_name().expect("it was listed").display().to_string();
        made.insert(name, std::fs::read(file).expect("it was listed"));
    }
    made
}

fn sources_in(folder: &str) -> Sources {
    let sources = files(folder).into_iter().filter(|file| has_extension(file, "vx"));
    let name = |file: &Path| file.strip_prefix(folder).expect("it is there").display().to_string();
    sources.map(|file| (name(&file), read(file))).collect()
}

pub fn copy(sources: &Sources) -> Scratch {
    Scratch::with(&sources.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())
}

/// Every other line stays where it is.
fn imports_reversed(text: &str) -> String {
    let is_import = |line: &&str| line.starts_with("import ");
    let mut imports: Vec<_> = text.split_inclusive('\n').filter(is_import).collect();
    let lines = text.split_inclusive('\n');
    lines.filter_map(|line| if is_import(&line) { imports.pop() } else { Some(line) }).collect()
}

/// Modules of many functions, which all use one generic function and call each other.
pub fn large_program() -> Sources {
    const MODULES: usize = 4;
    const FUNCTIONS: usize = 90;
    let shared = "pub fn twice<T, F: Fn(T) -> T>(step: F, start: T) -> T { step(step(start)) }\n";
    let mut sources = Sources::from([("shared.vx".into(), shared.into())]);
    let (mut imports, mut calls) = (String::new(), String::new());
    for module in 0..MODULES {
        let mut text = format!("import shared;\npub fn f{module}_0(n: u64) -> u64 {{ n }}\n");
        for index in 1..=FUNCTIONS {
            let (previous, factor) = (index - 1, 2 * (module * FUNCTIONS + index) + 1);
            _ = writeln!(
                text,
                "pub fn f{module}_{index}(mut n: u64) -> u64 {{
                   for round in 0..n % 5 {{ n = n / (round + 1) + {factor}; }}
                   let mixed = match (n % 3, n & 4) {{ (0, 0) => n + 1, (1, _) => n ^ 77, _ => n }};
                   if mixed == 0 {{ print(\"zero in f{module}_{index}\"); }}
                   f{module}_{previous}(twice(|x| x * {factor} + n, mixed))
                 }}"
            );
        }
        sources.insert(format!("m{module}.vx"), text);
        _ = writeln!(imports, "import m{module};");
        _ = writeln!(calls, "  print(f{module}_{FUNCTIONS}(7));");
    }
    sources.insert("main.vx".into(), format!("{imports}fn main() {{\n{calls}}}\n"));
    sources
}
