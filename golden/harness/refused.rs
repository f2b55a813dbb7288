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
    snapshots::check(&program.path, &ran.stderr);
}
