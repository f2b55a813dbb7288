//! The pages of `--explain` are embedded in the compiler, so a change to them must rebuild it.

fn main() {
    println!("cargo::rerun-if-changed=../docs/errors");
}
