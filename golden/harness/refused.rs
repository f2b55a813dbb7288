//! Each program with a mistake is refused where its comments say, in the words of its snapshot.

use libtest_mimic::Trial;

use crate::programs::{Program, for_each, in_folder};
use crate::snapshots;

pub fn tests() -> Vec<Trial> {
    for_each("refused", in_folder("golden/refused"), is_refused)
}

fn is_refused(program: &Program) {
    let ran = program.vxc(&["--verify-each"]);
    program.expect(&ran);
    assert!(ran.stderr.contains("error["), "it needs an `// error: CODE` comment");
    snapshots::check(&program.path, diagnostics_only(&ran.stderr));
}

/// Leaves out the last line, which points to `--explain` and would be the same in every snapshot.
pub fn diagnostics_only(stderr: &str) -> &str {
    stderr.rsplit_once("For the rule and an example").map_or(stderr, |(before, _)| before)
}
