//! What every writer of a file checks first.

use std::path::Path;

use vx_ir::Sources;

/// A slip of the hand, as in `vxc prog.vx -o prog.vx`, must not cost anyone their program.
pub fn spare_sources(output: &Path, sources: &Sources) -> Result<(), String> {
    let is_output = |path: &str| same_file::is_same_file(path, output).unwrap_or(false);
    let is_source = output.extension().is_some_and(|it| it == "vx")
        || sources.files().any(|(_, it)| is_output(&it.path));
    if is_source && output.is_file() {
        let shown = output.display().to_string();
        return Err(format!("refusing to write over the source file `{}`", shown.escape_debug()));
    }
    Ok(())
}
