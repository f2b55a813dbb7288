use vx_ir::EntityRef;
use vx_ir::decls::{ModuleId, Package};

use crate::surface::testing::load;

#[test]
fn modules_load_once_and_sort_by_path_with_the_entry_last() {
    let (program, errors, _) = load(&[
        ("main.vx", b"import z; import b::c;"),
        ("z.vx", b"import a; import main;"),
        ("b/c.vx", b"import a;"),
        ("a.vx", b""),
    ]);
    assert_eq!(errors, [""; 0]);
    let own = program.modules.iter().filter(|module| module.package == Package::Program);
    assert_eq!(
        own.map(|module| module.path.as_str()).collect::<Vec<_>>(),
        ["a", "b::c", "z", "main"]
    );

    let seen_by = |path: &str| {
        let index = program.modules.iter().position(|module| module.path == path);
        let seen = &program.transitive_imports()[ModuleId::new(index.expect("it is loaded"))];
        seen.iter().map(|id| program.modules[id.index()].path.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(seen_by("b::c"), ["a", "b::c"]);
    assert_eq!(seen_by("z"), ["a", "b::c", "z", "main"]);
    assert!(seen_by("core::builtins").contains(&"core::fmt"));
}

#[test]
fn the_library_comes_before_the_programs_folder() {
    let (_, errors, _) = load(&[("main.vx", b"import std::rand;"), ("std/rand.vx", b"not Vx")]);
    assert_eq!(errors, [""; 0]);
}

#[test]
fn an_import_that_cannot_be_had_is_an_error_at_the_import() {
    let (_, errors, _) = load(&[
        (
            "main.vx",
            b"import absent; import binary; import folder; import rt::host; import std::llama;",
        ),
        ("binary.vx", b"\xFF"),
        ("folder.vx/inner.vx", b""),
    ]);
    assert_eq!(
        errors,
        ["E9006 absent", "E9006 binary", "E9006 folder", "E9005 rt::host", "E9003 std::llama"]
    );
}
