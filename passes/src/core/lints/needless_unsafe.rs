//! Warns about an `unsafe` block that holds nothing unsafe.
//!
//! Each such block asks a reader to check something by hand, so there should be no more of them
//! than needed. The test is to run the `unsafety` pass on what is inside, as if the keyword were
//! not there.

use vx_ir::core::{Body, ExprId, ExprKind, Form};

use super::is_users_function;
use crate::core::unsafety::is_unsafe;
use crate::pass::prelude::*;

pub const PASS: Pass = Pass {
    name: "needless-unsafe",
    role: Role::Required,
    requires: &[],
    ensures: &[],
    source: include_str!("needless_unsafe.rs"),
    run: Run::CoreCheck(run),
};

const KEYWORD: &str = "unsafe";

fn run(body: &Body, cx: &mut FnCx) {
    if !body.exprs.may_contain(Form::Unsafe) || !is_users_function(body, cx) {
        return;
    }
    for (id, expr) in body.exprs.iter() {
        let span = body.exprs.span(id);
        if let ExprKind::Unsafe(inside) = expr.kind
            && cx.sources.text(span).starts_with(KEYWORD)
            && !cx.sources.is_in_macro(span)
            && !is_unsafe(body, inside, cx)
            && !names_a_box_pointer(body, inside, cx)
        {
            let keyword = Span { end: span.start + KEYWORD.len() as u32, ..span };
            let headline = "nothing in this block needs its `unsafe`";
            cx.report(Diagnostic::new(Code::NeedlessUnsafe, keyword, headline).help("remove it"));
        }
    }
}

/// `*b.ptr` is the same Core as the safe `*b`, but it reads as going through a raw pointer.
fn names_a_box_pointer(body: &Body, id: ExprId, cx: &FnCx) -> bool {
    let mut found = body.exprs.is_box_pointer(id, cx.decls)
        && cx.sources.text(body.exprs.span(id)).ends_with(".ptr");
    body.exprs[id].for_each_child(|child| found |= names_a_box_pointer(body, child, cx));
    found
}
