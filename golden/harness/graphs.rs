//! `--dot`, as the real Graphviz reads it.

use libtest_mimic::Trial;
use serde_json::Value;
use vx_ir::remark::{Class, Remark, Term, Verdict};
use vx_ir::{Sources, Span};
use vxc::Remarked;

use crate::support::{Ran, Scratch, trials};

pub fn tests() -> Vec<Trial> {
    trials![
        a_cfg_has_its_blocks_and_edges,
        text_stays_text,
        an_egraph_has_its_classes,
        other_dumps_are_refused,
    ]
}

fn drawn(file: &str, source: &str, options: &str) -> Value {
    laid_out(&Scratch::with(&[(file, source)]).output(&format!("vxc {file} {options}")))
}

fn laid_out(graph: &str) -> Value {
    let json = Scratch::with(&[("graph.dot", graph)]).output("dot -Tjson graph.dot");
    serde_json::from_str(&json).expect("it is JSON")
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], |it| it)
}

/// The lines that are drawn on a node, an edge or a frame.
fn lines(object: &Value) -> Vec<&str> {
    list(object, "_ldraw_").iter().filter_map(|it| Some(it["text"].as_str()?.trim())).collect()
}

fn all_lines(graph: &Value) -> Vec<&str> {
    list(graph, "objects").iter().flat_map(lines).collect()
}

fn a_cfg_has_its_blocks_and_edges() {
    let source = "// after to-cfg
        fn pick(n: i32, c: bool) -> i32 {
        bb0:
          switch n [-7i32 => bb1, _ => bb2]
        bb1:
          if c goto bb2 else bb1
        bb2:
          return n
        }";
    let graph = drawn("prog.vxir", source, "--dump-after=to-cfg --dot");
    let objects = list(&graph, "objects");
    assert_eq!(lines(&objects[0]), ["kept fn pick(n: i32, c: bool) -> i32"]);
    assert_eq!(lines(&objects[3]), ["bb2:", "return n"]);
    let block = |end: &Value| lines(&objects[end.as_u64().expect("it is an index") as usize])[0];
    let edge =
        |it: &Value| format!("{}{}:{}", block(&it["tail"]), lines(it)[0], block(&it["head"]));
    let mut edges: Vec<_> = list(&graph, "edges").iter().map(edge).collect();
    edges.sort();
    assert_eq!(edges, ["bb0:-7:bb1:", "bb0:_:bb2:", "bb1:false:bb1:", "bb1:true:bb2:"]);
}

fn text_stays_text() {
    let literal = r#""\"]; x -> y \\N \\l &lt; <b> é\n""#;
    let source =
        format!("fn main() {{ let _a = {literal}; let _b = \"{}\"; }}", "long ".repeat(9000));
    let graph = drawn("prog.vx", &source, "--dump-after=to-cfg --dot");
    let lines = all_lines(&graph);
    assert!(lines.contains(&&*format!("let _a: *const i8 = {literal}")), "{lines:?}");
    assert!(lines.iter().any(|it| it.starts_with("let _b") && it.ends_with('…')), "{lines:?}");
}

fn an_egraph_has_its_classes() {
    let term =
        |label: &str, operands: &[usize]| Term { label: label.into(), operands: operands.into() };
    let class = |terms, known: &str| Class { terms, known: known.into() };
    let mut sources = Sources::default();
    let span = Span { file: sources.add("a\"b.vx".into(), "x & 1"), start: 0, end: 5 };
    let classes = vec![
        class(vec![term("x", &[]), term("&", &[0, 1])], "0 or 1"),
        class(vec![term("1", &[])], ""),
    ];
    let remark = Remark { classes, ..Remark::new(span, Verdict::Done, "`x & 1` is `x`") };
    let remarks = [Remarked { step: 0, function: "f<u8>".into(), remark }];
    let graph = laid_out(&vxc::dot::egraphs("rewrite", &remarks, &sources));
    let expected = ["a\"b.vx:1:1 in f<u8>", "`x & 1` is `x`", "e0 0 or 1", "e1", "x", "&", "1"];
    assert_eq!(all_lines(&graph), expected);
    let edges = list(&graph, "edges").iter().map(|it| (lines(it)[0], it["lhead"].as_str()));
    assert_eq!(edges.collect::<Vec<_>>(), [("1", None), ("2", Some("cluster_0_1"))]);
}

fn other_dumps_are_refused() {
    let scratch = Scratch::with(&[("prog.vx", "fn main() {}")]);
    for (options, expected, says) in [
        ("--dump-after=lift --dot", 2, "`--dot` draws a Cfg"),
        ("--dump-after=to-cfg --dot=egraph", 2, "--dump-after=rewrite"),
        ("--dump-after=to-cfg --dot --diff", 2, "cannot be used with"),
        ("--dump-after=to-cfg --dot --dump-fn=nothing", 1, "no function `nothing`"),
    ] {
        let Ran { status, stdout, stderr } = scratch.run(&format!("vxc prog.vx {options}"));
        assert!(
            (status, &*stdout) == (expected, "") && stderr.contains(says),
            "{options}: {stderr}"
        );
    }
}
