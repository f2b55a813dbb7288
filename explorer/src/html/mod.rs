//! `--html`: the whole of a [`Trace`] as one page that needs no other file.
//!
//! The page is a fixed template, style sheet and script, and the trace as JSON. The script makes
//! every node of the user's text with `textContent`, so none of it is ever read as markup.

mod data;

use std::path::Path;
use std::sync::mpsc;

use crate::cells::printable;
use crate::worker::Worker;
use crate::{Settings, Trace};

/// Compiles, and writes the page to `output`. A program with errors gets one too, and then fails.
pub fn write(settings: Settings, output: &Path) -> Result<(), String> {
    let trace = whole_trace(settings)?;
    let errors: Vec<_> = trace.report.errors.iter().map(|it| &*it.text).collect();
    if trace.sources.files().next().is_none() {
        return Err(errors.concat().trim_start_matches("error: ").into());
    }
    vxc::spare_sources(output, &trace.sources)?;
    let shown = printable(&output.to_string_lossy());
    std::fs::write(output, page(&trace)).map_err(|why| format!("cannot write `{shown}`: {why}"))?;
    match errors[..] {
        [] => Ok(()),
        _ => {
            Err(format!("`{shown}` stops where the program was refused\n\n{}", errors.join("\n\n")))
        }
    }
}

fn whole_trace(settings: Settings) -> Result<Trace, String> {
    let (mut trace, (tell, told)) = (Trace::new(settings)?, mpsc::channel());
    let _worker = Worker::start(&trace, trace.request.start, move |news| _ = tell.send(news));
    for news in told {
        trace.learn(news);
    }
    let is_finished = trace.is_finished;
    is_finished.then_some(trace).ok_or("a file changed while it was being compiled".into())
}

fn page(trace: &Trace) -> String {
    // A script element ends at `</script`, or later after a `<!--`. JSON has a `<` only in strings.
    let data = data::of(trace).to_string().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a gap.
    include_str!("page.html")
        .replace("/* style */", include_str!("page.css"))
        .replace("/* script */", include_str!("page.js"))
        .replace("/* data */", &data)
}
