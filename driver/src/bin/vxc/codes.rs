//! `--explain=E4001`: the pages in docs/errors.

use include_dir::{Dir, include_dir};

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../docs/errors");

/// Whether `name` looks like the code of an error or a warning, and so like no pass's name.
pub fn is_code(name: &str) -> bool {
    name.strip_prefix(['E', 'e', 'W', 'w']).unwrap_or(name).parse::<u32>().is_ok()
}

/// The page as a terminal should show it: with its examples indented, not fenced.
pub fn explain(code: &str) -> Result<String, String> {
    let code = code.to_uppercase();
    let page = ["", "E", "W"].iter().find_map(|level| PAGES.get_file(format!("{level}{code}.md")));
    let page = page.ok_or_else(|| format!("vxc has no error or warning with the code `{code}`"))?;
    let text = page.contents_utf8().expect("the pages are UTF-8").trim_start_matches("# ");

    let (mut shown, mut is_in_example) = (String::new(), false);
    for line in text.lines() {
        if line.starts_with("```") {
            is_in_example = !is_in_example;
        } else {
            shown.extend([if is_in_example && !line.is_empty() { "    " } else { "" }, line, "\n"]);
        }
    }
    Ok(shown)
}
