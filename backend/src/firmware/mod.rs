//! What is particular to firmware: getting its code ready for the linker, linking it, and running it.

mod qemu;

use std::ffi::OsString;
use std::path::Path;

use inkwell::comdat::ComdatSelectionKind;
use inkwell::module::Module;
use inkwell::values::GlobalValue;

pub use self::qemu::{Emulated, Emulation, Sink};
pub use crate::link::LinkError;
use crate::link::{Libraries, temporary_folder, try_link};

/// LLVM 22 gives up on these for this processor, so functions of the runtime stand for them.
const UNSUPPORTED: [(&str, &str); 2] =
    [("llvm.maximum.f64", "__maximumdf"), ("llvm.minimum.f64", "__minimumdf")];

/// The last changes before the code generator runs.
pub(crate) fn prepare(module: &Module) {
    for (intrinsic, helper) in UNSUPPORTED {
        if let Some(old) = module.get_function(intrinsic) {
            old.replace_all_uses_with(module.add_function(helper, old.get_type(), None));
        }
    }
    // The linker can drop only whole sections. LLVM's C interface has no `-ffunction-sections`, and a
    // section with a name would keep the outliner away, but each member of a group gets one too.
    let functions = module.get_functions().map(|it| it.as_global_value());
    let is_text = |it: &GlobalValue| it.get_name().to_bytes().starts_with(b"text.");
    let data = module.get_globals().filter(|it| !is_text(it));
    for item in functions.chain(data).filter(|it| !it.is_declaration()) {
        let group = module.get_or_insert_comdat(&item.get_name().to_string_lossy());
        group.set_selection_kind(ComdatSelectionKind::NoDuplicates);
        item.set_comdat(group);
    }
}

/// Links with lld and with nothing but `libraries`, and gives the ELF file.
pub fn link(objects: &[&[u8]], script: &str, libraries: &Libraries) -> Result<Vec<u8>, LinkError> {
    let folder = temporary_folder()?;
    let [script_path, image] = ["script.ld", "image.elf"].map(|it| folder.path().join(it));
    crate::link::write(&script_path, script.as_bytes())?;
    // Whoever reads the image sees whether it fits, and can say by how much it does not.
    let fixed =
        ["--gc-sections", "--nmagic", "--no-check-sections", "--error-limit=0", "-O2", "-T"];
    let mut options = Vec::from(fixed.map(OsString::from));
    options.push(script_path.into());
    // With `-g`, a dropped function would be said to be at address 0, which is in flash. In a list of
    // ranges the highest address has a meaning of its own.
    let nowhere = [".debug_*=0xffffffff", ".debug_ranges=0xfffffffe"];
    options.extend(nowhere.map(|it| format!("-zdead-reloc-in-nonalloc={it}").into()));
    for folder in libraries.folders.iter().flat_map(std::path::absolute) {
        options.extend(["-L".into(), folder.into()]);
    }
    options.extend(libraries.names.iter().map(|name| format!("-l{name}").into()));
    try_link(&lld(), &options, objects, &image)?;
    Ok(std::fs::read(image).map_err(|why| format!("cannot read what lld wrote: {why}"))?)
}

/// Joins the objects of firmware into one.
pub fn link_object(objects: &[Vec<u8>], path: &Path) -> Result<(), String> {
    crate::link::join(&lld(), objects, path)
}

/// Debian's, or that of the LLVM that we were built with, or any other.
fn lld() -> String {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_installed =
        |name: &String| std::env::split_paths(&path).any(|it| it.join(name).is_file());
    let beside_llvm = option_env!("MLIR_SYS_220_PREFIX").map(|it| format!("{it}/bin/ld.lld"));
    ["ld.lld-22".into()]
        .into_iter()
        .chain(beside_llvm)
        .find(is_installed)
        .unwrap_or("ld.lld".into())
}
