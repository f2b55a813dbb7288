//! Diagnostics as JSON, for editors and scripts. docs/diagnostics.md describes the record.

use serde_json::{Value, json};
use vx_ir::{Diagnostic, Sources, Span};
use vxc::Outcome;

/// One line, which has every diagnostic.
pub fn record(outcome: &Outcome) -> String {
    let all: Value =
        outcome.diagnostics.iter().map(|it| diagnostic(it, &outcome.sources)).collect();
    format!("{}\n", json!({ "success": outcome.result.is_ok(), "diagnostics": all }))
}

fn diagnostic(it: &Diagnostic, sources: &Sources) -> Value {
    let mark = |span: Span, label: Option<&str>, is_primary: bool| {
        let start = sources.position(span);
        let end = sources.position(Span { start: span.end, ..span });
        json!({
            "file": start.path,
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
            "primary": is_primary,
            "label": label,
        })
    };
    let secondary = it.secondary.iter().map(|(span, label)| mark(*span, Some(label), false));
    let spans = [mark(it.span, it.label.as_deref(), true)].into_iter().chain(secondary);
    json!({
        "code": it.code.text(),
        "level": if it.is_error() { "error" } else { "warning" },
        "message": it.headline,
        "spans": spans.collect::<Value>(),
        "notes": it.notes,
        "help": it.help,
    })
}
