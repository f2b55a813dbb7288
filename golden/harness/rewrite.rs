//! `rewrite` on whole programs. Its rules are proved beside it, in `passes/src/cfg/rewrite/tests/`.

use std::fmt::Write;
use std::path::Path;

use libtest_mimic::Trial;
use vx_ir::target::Target;
use vx_passes::cfg::rewrite;
use vxc::{Config, Outcome, Remarked, Snapshot};

use crate::support::{Scratch, trials};
use crate::{snapshots, stages};

const EXACT: &str = "golden/rewrite/exact.vx";
const FAST_MATH: &str = "golden/rewrite/fast_math.vx";

pub fn tests() -> Vec<Trial> {
    trials![
        each_rule_fires_in_the_function_of_its_name,
        inexact_rules_need_fast_math,
        fast_math_leaves_the_library_alone,
        asking_for_remarks_changes_nothing,
        a_remark_has_the_classes_of_the_graph,
        each_target_has_its_own_costs,
        random_functions_compute_the_same,
        work_is_linear_in_the_size_of_an_expression,
    ]
}

/// Compiles up to the end of the pass, and gives the program then.
fn rewritten(path: &Path, is_remarked: bool, set: impl Fn(&mut Config)) -> (String, Outcome) {
    let mut request = stages::pinned(path);
    set(&mut request.config);
    let step = *request.pipeline.find(rewrite::PASS.name).expect("it is a pass").end();
    (request.steps, request.watched, request.timed) = (step + 1, vec![step + 1], true);
    request.remarked.extend(is_remarked.then_some(step));
    let mut text = String::new();
    let outcome =
        vxc::compile(path, &request, &mut |_, state: Snapshot| text = state.print(&request.filter));
    assert!(
        outcome.result.is_ok(),
        "{:?}\n{}",
        outcome.result.as_ref().err(),
        stages::diagnostics(&outcome)
    );
    (text, outcome)
}

fn remarks(path: impl AsRef<Path>, set: impl Fn(&mut Config)) -> Vec<Remarked> {
    rewritten(path.as_ref(), true, set).1.remarks
}

fn each_rule_fires_in_the_function_of_its_name() {
    let all = [EXACT, FAST_MATH].map(|path| {
        let mut remarks = remarks(path, |it| it.fast_math = path == FAST_MATH);
        remarks.sort_by_key(|it| it.remark.span.start);
        (path, remarks)
    });
    let fires = |rule: &&str| {
        let own =
            all.iter().flat_map(|it| &it.1).filter(|it| it.function == rule.replace('-', "_"));
        let mut used = own.flat_map(|it| &it.remark.chain).filter_map(|it| it.rule.as_ref());
        used.any(|it| it.trim_end_matches(", backwards") == *rule)
    };
    let missing: Vec<_> = rewrite::rule_names().filter(|it| !fires(it)).collect();
    assert!(missing.is_empty(), "no function in golden/rewrite shows {missing:?}");

    for (path, remarks) in all {
        let mut text = String::new();
        for Remarked { function, remark, .. } in remarks {
            for link in remark.chain {
                _ = match link.rule {
                    None => writeln!(text, "{function}: {}", link.expression),
                    Some(rule) => writeln!(text, "  = {}    by {rule}", link.expression),
                };
            }
        }
        snapshots::check(Path::new(path), &text);
    }
}

fn inexact_rules_need_fast_math() {
    assert_eq!(remarks(FAST_MATH, |_| {}).len(), 0);
    let scratch = Scratch::with(&[(
        "a.vx",
        "fn lose(a : f32, b : f32) -> f32 { a + b - a }
        fn main() { for i in 1..3 { print(lose(1e9 * i as f32, i as f32)); } }",
    )]);
    assert_eq!(scratch.output("vxc a.vx"), "00");
    assert_eq!(scratch.output("vxc a.vx --fast-math"), "12");
    let checked = scratch.run("vxc a.vx --fast-math --check-passes");
    assert_eq!((checked.status, &*checked.stdout), (0, "00"), "{checked:?}");
    assert!(checked.stderr.contains("`rewrite`"), "{checked:?}");
}

/// It rounds by adding a large number and taking it away, and keeps what each sum loses.
fn fast_math_leaves_the_library_alone() {
    let scratch = Scratch::with(&[(
        "a.vx",
        r#"import core::num;
        fn main() {
            for i in 1..40 {
                let x = i as f64;
                println!("{} {} {} {}", x.exp(), x.ln(), x.sin(), (x as f32).exp());
            }
        }"#,
    )]);
    assert_eq!(scratch.output("vxc a.vx --fast-math"), scratch.output("vxc a.vx -O0"));
}

fn asking_for_remarks_changes_nothing() {
    let scratch = Scratch::with(&[("a.vx", &random_program(2))]);
    let [without, with] = [false, true].map(|it| rewritten(&scratch.path("a.vx"), it, |_| {}));
    assert_eq!((without.0, without.1.counters), (with.0, with.1.counters));
    assert!(without.1.remarks.is_empty() && with.1.remarks.len() > 50);
    for Remarked { remark, .. } in with.1.remarks {
        let mut operands =
            remark.classes.iter().flat_map(|it| &it.terms).flat_map(|it| &it.operands);
        assert!(operands.all(|&it| it < remark.classes.len()), "{remark:#?}");
        assert!(remark.chain[1..].iter().all(|it| it.rule.is_some()), "{remark:#?}");
    }
}

fn a_remark_has_the_classes_of_the_graph() {
    let scratch = Scratch::with(&[("a.vx", "fn f(x : u8) -> u8 { x * 3 + x * 5 }")]);
    let [Remarked { remark, .. }] = &remarks(scratch.path("a.vx"), |_| {})[..] else {
        panic!("there is one expression")
    };
    assert_eq!(remark.message, "`x * 3 + x * 5` became `x << 3`");
    assert_eq!(remark.notes[0], "the cost on x86-64 fell from 7 to 1");
    assert!(remark.notes[1].ends_with("no rule adds anything more"), "{remark:#?}");
    let labels = |class: usize| -> Vec<_> {
        remark.classes[class].terms.iter().map(|it| &*it.label).collect()
    };
    assert_eq!((labels(0), &*remark.classes[0].known), (vec!["<<", "+", "*"], "zeros 0x7"));
    let operands = remark.classes[0].terms[0].operands.iter().map(|&it| labels(it));
    assert_eq!(operands.collect::<Vec<_>>(), [["x"], ["3"]]);
}

fn each_target_has_its_own_costs() {
    let scratch = Scratch::with(&[
        ("a.vx", "fn f(x : u32) -> u32 { (x << 2) + x }\nfn g(x : u32) -> u32 { x * 8 }"),
        (
            "gpu.vx",
            "fn main() {
                let mut t = Tensor<i32, [64], Memory::HBM>::new();
                spawn on(Topology::GPU) { for x in 0..64 across blocks { t[x] = (x << 2) + x; } }
            }",
        ),
    ]);
    let said = |file, set: fn(&mut Config)| -> Vec<_> {
        let all = remarks(scratch.path(file), set).into_iter().map(|it| it.remark);
        all.map(|it| format!("{}; {}", it.message, it.notes[0])).collect()
    };
    let shift = |on| format!("`x * 8` became `x << 3`; the cost on {on} to 1");
    let product = |on| format!("`(x << 2) + x` became `x * 5`; the cost on {on} fell from 2 to 1");
    let aarch64 = |it: &mut Config| it.triple = Some("aarch64-unknown-linux-gnu".into());
    assert_eq!(said("a.vx", |_| {}), [shift("x86-64 fell from 3")]);
    assert_eq!(said("a.vx", aarch64), [shift("AArch64 fell from 2")]);
    assert_eq!(said("a.vx", |it| it.target = Target::CortexM7), [product("Cortex-M7")]);
    let mut on_gpu = said("gpu.vx", |_| {});
    on_gpu.retain(|it| it.contains("* 5"));
    assert!(matches!(&on_gpu[..], [one] if one.ends_with("a GPU fell from 2 to 1")), "{on_gpu:?}");
}

/// Functions over few values and few constants, so that rules often apply. They have a loop, overwrite
/// their variables, and write one through a call.
fn random_program(seed: u64) -> String {
    const TYPES: [&str; 8] = ["i8", "u8", "i16", "u32", "i32", "i64", "u64", "u128"];
    fn expression(random: &mut fastrand::Rng, ty: &str, names: &[String], depth: u32) -> String {
        let (shape, other) = (random.u32(..16), TYPES[random.usize(..TYPES.len())]);
        let number = format!("{}{ty}", [0, 1, 2, 3, 4, 5, 7, 8, 15, 24, 127][random.usize(..11)]);
        let name =
            &names[names.len() - 1 - random.usize(..names.len()).min(random.usize(..names.len()))];
        let op = ["+", "+", "+", "-", "-", "*", "&", "|", "^"][random.usize(..9)];
        let order = ["<", "<=", "==", "!=", ">"][random.usize(..5)];
        let (divide, shift) = (["/", "%"][random.usize(..2)], ["<<", ">>"][random.usize(..2)]);
        let (divisor, count) = (random.u32(1..9), random.u32(..8));
        let mut part = || expression(random, ty, names, depth - 1);
        match shape {
            _ if depth == 0 => name.clone(),
            0..6 => format!("({} {op} {})", part(), part()),
            6..9 => format!("({} {op} {number})", part()),
            9 => format!("({} {divide} {divisor})", part()),
            10 => format!("({} {shift} {count})", part()),
            11 => format!("(!{})", part()),
            12 => format!("({} as {other} as {ty})", part()),
            13 => format!("(({} {order} {}) as {ty})", part(), part()),
            14 => format!("(if {} {order} {number} {{ {name} }} else {{ {number} }})", part()),
            _ => name.clone(),
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::from("fn bump<T : Copy>(to : &mut T, value : T) { *to = value; }\n");
    let mut calls = String::new();
    for (number, ty) in TYPES.iter().cycle().take(24).enumerate() {
        let mut names: Vec<String> = ["c", "b", "a"].map(Into::into).into();
        _ = writeln!(text, "fn f{number}(mut a : {ty}, mut b : {ty}, mut c : {ty}) -> {ty} {{");
        text += "(a, b, c) = (b, c, a);\n";
        for line in 0..10 {
            let (depth, name) = (random.u32(1..4), format!("v{line}"));
            let value = expression(&mut random, ty, &names, depth);
            _ = match random.u32(..8) {
                0 => writeln!(text, "a = {value};"),
                1 => writeln!(text, "let t = {value}; bump(&mut c, t);"),
                2 => writeln!(text, "for _ in 0..3 {{ b = {value}; }}"),
                _ => {
                    names.push(name.clone());
                    writeln!(text, "let {name} = {value};")
                }
            };
        }
        let all = names.iter().fold("0".to_owned(), |sum, it| format!("({sum} * 33 ^ {it})"));
        _ = writeln!(text, "{all} }}");
        _ = writeln!(
            calls,
            "println!(\"{{}}\", f{number}(x as {ty}, y as {ty}, (x * y) as {ty}));"
        );
    }
    let values = "[0i64, 1, -1, 7, -128, 0x7654_3210_FEDC_BA98]";
    format!(
        "{text}fn main() {{ let all = {values};
        for i in 0..36 {{ let (x, y) = (all[i / 6], all[i % 6]);\n{calls} }} }}"
    )
}

/// With `--passes`, it meets code that is not in SSA form.
fn random_functions_compute_the_same() {
    let seeds = std::env::var("REWRITE_SEEDS").map_or(1, |it| it.parse().expect("it is a number"));
    for seed in 0..seeds {
        let scratch = Scratch::with(&[("a.vx", &random_program(seed))]);
        let expected = scratch.output("vxc a.vx -O0");
        for options in ["-O2", "-O1 --passes=rewrite,rewrite"] {
            let output = scratch.output(&format!("vxc a.vx --verify-each {options}"));
            assert!(output == expected, "with {options}:\n{}", random_program(seed));
        }
    }
}

/// Each line can be regrouped with the others, and no two stretches are alike.
fn work_is_linear_in_the_size_of_an_expression() {
    let shapes: [fn(usize) -> String; 2] = [
        |it| format!("(s + {it}) * 3 + x * s - (x - s) * y + x * {it}"),
        |it| format!("(s ^ x) + (s ^ {it}) + s"),
    ];
    for (shape, terms) in shapes.into_iter().zip([9, 4]) {
        let lines = (0..10_000 / terms).map(|it| format!("let s = {};\n", shape(it)));
        let text =
            format!("fn f(s : i64, x : i64, y : i64) -> i64 {{ {} s }}", String::from_iter(lines));
        let scratch = Scratch::with(&[("a.vx", &text)]);
        let (_, outcome) = rewritten(&scratch.path("a.vx"), false, |_| {});
        let steps = outcome.counters.iter().find_map(|it| it.get("matching steps"));
        assert!(
            steps.is_some_and(|it| (500_000..1_100_000).contains(it)),
            "{steps:?}: {}",
            shape(1)
        );
    }
}
