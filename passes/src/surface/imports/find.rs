//! Finds the text of a module, or says why it cannot be had.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};
use vx_ir::decls::Package;
use vx_ir::surface::Import;
use vx_ir::{Code, Diagnostic, Symbol};

static LIBRARY: Dir = include_dir!("$CARGO_MANIFEST_DIR/../stdlib");

/// The modules of Vx's library, with those below them, that ours may not have.
#[rustfmt::skip]
const KNOWN_TO_VX: &[&str] = &[
    "alloc", "graph",
    "core::ascii", "core::c_str", "core::cell", "core::char", "core::distinct", "core::hash",
    "core::hint", "core::mem", "core::ptr", "core::slice", "core::str", "core::sync", "core::time",
    "core::tuple",
    "std::alloc", "std::box", "std::bulk_hash", "std::collective", "std::env", "std::fs",
    "std::googletest", "std::hash_map", "std::hash_set", "std::io", "std::libc", "std::llama",
    "std::mmap", "std::net", "std::nn", "std::process", "std::root", "std::simd", "std::string",
    "std::sync", "std::task", "std::tensor", "std::time", "std::unicode", "std::vec",
];

pub struct Found {
    pub package: Package,
    /// The path that messages show.
    pub shown_as: String,
    pub text: Cow<'static, str>,
}

pub enum Failure {
    Missing,
    TooLarge,
    Unreadable(String),
}

/// `a::b` is in `a/b.vx`.
fn file_name(path: &str) -> String {
    path.replace("::", "/") + ".vx"
}

pub fn is_in_library(path: Symbol) -> bool {
    LIBRARY.contains(file_name(&path))
}

/// Looks in the standard library, and then in the entry file's `folder`.
pub fn module(path: Symbol, folder: &Path) -> Result<Found, Failure> {
    let name = file_name(&path);
    if let Some(file) = LIBRARY.get_file(&name) {
        let text = file.contents_utf8().expect("the standard library is UTF-8").into();
        return Ok(Found { package: Package::Library, shown_as: format!("stdlib/{name}"), text });
    }
    let file = folder.join(name);
    let failure = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Failure::Missing,
        io::ErrorKind::FileTooLarge => Failure::TooLarge,
        io::ErrorKind::InvalidData => Failure::Unreadable("it is not UTF-8 text".into()),
        kind => Failure::Unreadable(kind.to_string()),
    };
    let metadata = fs::metadata(&file).map_err(failure)?;
    // Reading a pipe or a device might never end.
    if !metadata.is_file() {
        return Err(Failure::Unreadable("it is not a regular file".into()));
    }
    let text = vx_ir::source::read(&file).map_err(failure)?.into();
    Ok(Found { package: Package::Program, shown_as: file.display().to_string(), text })
}

impl Failure {
    /// The error to give at an import of the module.
    pub fn at(&self, import: &Import, folder: &Path) -> Diagnostic {
        let Import { path, span } = *import;
        let file = folder.join(file_name(&path));
        let holds = |known: &&str| {
            path.strip_prefix(known)
                .is_some_and(|below| below.is_empty() || below.starts_with("::"))
        };
        match self {
            Failure::Missing if KNOWN_TO_VX.iter().any(holds) => {
                Diagnostic::unsupported(span, &format!("the library module `{path}`"))
            }
            Failure::Missing => {
                let mut known = siblings(path, &file);
                library_modules(&LIBRARY, &mut known);
                Diagnostic::new(Code::ModuleNotFound, span, format!("there is no module `{path}`"))
                    .note(format!("it is not in the standard library, nor at {}", file.display()))
                    .suggest(&path, known.iter().map(String::as_str))
            }
            Failure::TooLarge => vx_ir::syntax::file_too_large(span, &file.display().to_string()),
            Failure::Unreadable(why) => {
                let headline = format!("cannot read {}: {why}", file.display());
                Diagnostic::new(Code::ModuleNotFound, span, headline)
            }
        }
    }
}

/// The import paths of the modules in the folder where `file`, the module `path`, would be.
fn siblings(path: Symbol, file: &Path) -> Vec<String> {
    let parents = path.trim_end_matches(|c| c != ':');
    let folder = Path::new(".").join(file.parent().unwrap_or(Path::new("")));
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = files.map(|file| PathBuf::from(file.file_name()));
    names.filter_map(|name| Some(format!("{parents}{}", import_path(&name)?))).collect()
}

fn library_modules(folder: &Dir, paths: &mut Vec<String>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) if inner.path() == Path::new("rt") => {}
            DirEntry::Dir(inner) => library_modules(inner, paths),
            DirEntry::File(file) => paths.extend(import_path(file.path())),
        }
    }
}

fn import_path(file: &Path) -> Option<String> {
    Some(file.to_str()?.strip_suffix(".vx")?.replace('/', "::"))
}
