//! The standard library is embedded in the compiler, so a change to it must rebuild this crate.

fn main() {
    println!("cargo::rerun-if-changed=../stdlib");
}
