//! Snapshots, each in a file `NAME.snap` beside the input `NAME.*` that it comes from.

use std::path::Path;

use libtest_mimic::Trial;

use crate::showcase;
use crate::support::{files, has_extension, root, trials};

pub fn tests() -> Vec<Trial> {
    trials![each_has_an_input]
}

/// Compares `text` with the snapshot that has the folder and the stem of `path`.
pub fn check(path: &Path, text: &str) {
    let folder = path.parent().expect("a file is in a folder");
    let name = path.file_stem().expect("a file has a name").to_string_lossy();
    insta::with_settings!({
        snapshot_path => root().join(folder),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(&*name, text);
    });
}

pub fn is_snapshot(file: &Path) -> bool {
    has_extension(file, "snap")
}

fn is_blessing() -> bool {
    std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always")
}

/// Fails on a snapshot that no test reads, or removes it if snapshots are being updated.
pub fn stale(snapshot: &Path) {
    assert!(is_blessing(), "{} is stale; `./x bless` removes it", snapshot.display());
    std::fs::remove_file(snapshot).expect("the snapshot was just listed");
}

fn each_has_an_input() {
    for snapshot in files("golden").iter().filter(|file| is_snapshot(file)) {
        // A showcase has a folder of snapshots, and its own test finds the stale ones.
        let is_showcase = snapshot.starts_with(showcase::FOLDER);
        let stem = snapshot.parent().filter(|_| is_showcase).unwrap_or(snapshot);
        if !["vx", "vxir", "mlir", "ll"].iter().any(|input| stem.with_extension(input).exists()) {
            stale(snapshot);
        }
    }
}
