//! Every code has a page in docs/errors, whose examples do what the page says.
//!
//! A block fenced as `vx,wrong` must give that code and no other, and one fenced as `vx,fixed` must
//! give none. A plain `vx` block belongs to both. A block is the entry file, unless its first line
//! is `// file: NAME`. A line `// vxc OPTIONS` says how to run the compiler, if not as for a build.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Trial;
use regex_lite::Regex;
use strum::VariantArray;
use vx_ir::Code;

use crate::programs::stated;
use crate::refused::diagnostics_only;
use crate::snapshots;
use crate::support::{Ran, Scratch, entries, read, trial, trials};

pub const PAGES: &str = "docs/errors";
pub const SNAPSHOTS: &str = "golden/codes";

pub fn tests() -> Vec<Trial> {
    let one = |&code: &Code| trial(format!("codes::{}", code.text()), move || page_is_true(code));
    let others = trials![every_page_has_a_code, errors_point_to_explain_once];
    Code::VARIANTS.iter().map(one).chain(others).collect()
}

fn page_is_true(code: Code) {
    let (name, scratch) = (code.text(), Scratch::with(&[]));
    let page = read(format!("{PAGES}/{name}.md"));
    let title = page.lines().next().and_then(|line| line.strip_prefix("# "));
    let title = title.filter(|it| it.starts_with(name)).expect("it starts with `# CODE: title`");
    assert!(scratch.output(&format!("vxc --explain={name}")).starts_with(title));

    let wrong = run_example(&page, "wrong");
    let headline = Regex::new(r"(?m)^(?:error|warning)\[(\w+)\]").expect("it is well formed");
    let reported = headline.captures_iter(&wrong.stderr).map(|it| it.extract::<1>().1[0]);
    assert_eq!(reported.collect::<BTreeSet<_>>(), [name].into(), "{}", wrong.stderr);
    assert_eq!(wrong.status, i32::from(code.is_error()), "{}", wrong.stderr);

    let fixed = run_example(&page, "fixed");
    assert_eq!((fixed.status, &*fixed.stderr), (0, ""), "the fixed example");
    snapshots::check(&Path::new(SNAPSHOTS).join(name), diagnostics_only(&wrong.stderr));
}

fn run_example(page: &str, kind: &str) -> Ran {
    let block =
        Regex::new(&format!(r"(?ms)^```vx(?:,{kind})?\n(.*?)^```")).expect("it is well formed");
    let (scratch, mut options) = (Scratch::with(&[]), "main.vx -O0 --emit=mlir");
    for (_, [text]) in block.captures_iter(page).map(|it| it.extract()) {
        let name = stated(text, "file").first().copied().unwrap_or("main.vx");
        scratch.write(name, text);
        options = text.lines().find_map(|line| line.strip_prefix("// vxc ")).unwrap_or(options);
    }
    scratch.run(&format!("vxc {options}"))
}

fn every_page_has_a_code() {
    for page in entries(PAGES) {
        let is_it = |code: &Code| page.ends_with(format!("{}.md", code.text()));
        assert!(Code::VARIANTS.iter().any(is_it), "no code has {}", page.display());
    }
}

fn errors_point_to_explain_once() {
    let scratch = Scratch::with(&[("a.vx", "fn main() { one(); two; }")]);
    let stderr = scratch.run("vxc a.vx").stderr;
    assert!(stderr.ends_with("run `vxc --explain=E2002`.\n"), "{stderr}");
    assert_eq!(stderr.matches("--explain").count(), 1);

    assert_eq!(scratch.output("vxc --explain e2002"), scratch.output("vxc --explain=2002"));
    assert_eq!(scratch.run("vxc --explain=E0001").status, 2);
}
