//! Fills the holes of a template, so that no two modules made from it are alike.
//!
//! A template is code that reads the same in Vx and in Rust, apart from its holes:
//!
//! | Hole | Becomes |
//! |---|---|
//! | `@` | the module's number, which keeps its names distinct |
//! | `${int 2, 9}`, `${float}`, `${pick x, y}` | a random literal; one of the choices |
//! | `${expr a, b}`, `${atom a, b}` | arithmetic that reads every operand; the same, in brackets |
//! | `${cond a, b}` | a condition on both operands |
//! | `${steps a, b}` | statements from `steps.txt` that read both and update `total` |
//! | `${call a, b}` | a call into an earlier module |
//! | `${each}` | this line once for each variant, with its `${Name}` and `${index}` |
//! | `${count}` | the number of variants |
//! | `${pub}`, `${as i64}`, `${range a, b}` | the three places where the languages differ |
//!
//! The last three draw no random number, so one seed gives the same program in both languages.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::program::Language;

/// Statement shapes, separated by blank lines. `$a` and `$b` are the operands, and `$v` and `$w`
/// are fresh names.
const STEPS: &str = include_str!("../templates/steps.txt");
const MAX_STEP_DEPTH: usize = 2;

/// The templates leave the numbers below 12 free for the indices of variants.
const VARIANTS: [&str; 12] = [
    "Audit", "Batch", "Carry", "Draft", "Extra", "Fixed", "Grace", "Heavy", "Inner", "Joint",
    "Local", "Minor",
];
const LOCALS: [&str; 8] = ["bias", "carry", "delta", "margin", "offset", "part", "share", "step"];

pub struct Filled {
    pub text: String,
    /// The numbers of the modules that `text` calls.
    pub callees: BTreeSet<usize>,
}

pub fn fill(template: &str, number: usize, language: Language, rng: &mut Rng) -> Filled {
    let count = rng.usize(2..=VARIANTS.len());
    let variants = rng.choose_multiple(VARIANTS, count);
    let callees = BTreeSet::new();
    let mut filler = Filler { number, language, rng, variants, callees, locals: 0, depth: 0 };
    let text = filler.lines(&template.replace('@', &number.to_string()), "");
    Filled { text, callees: filler.callees }
}

struct Filler<'a> {
    number: usize,
    language: Language,
    rng: &'a mut Rng,
    variants: Vec<&'static str>,
    callees: BTreeSet<usize>,
    /// How many fresh names have been handed out.
    locals: usize,
    /// How many `${steps}` holes are open.
    depth: usize,
}

impl Filler<'_> {
    fn lines(&mut self, template: &str, indent: &str) -> String {
        let mut text = String::new();
        for line in template.lines() {
            let line = format!("{indent}{line}");
            if line.contains("${each}") {
                for index in 0..self.variants.len() {
                    let copy = line
                        .replace("${each}", "")
                        .replace("${Name}", self.variants[index])
                        .replace("${index}", &index.to_string());
                    text += &self.line(&copy);
                }
            } else {
                text += &self.line(&line);
            }
        }
        text
    }

    fn line(&mut self, line: &str) -> String {
        let indent = &line[..line.len() - line.trim_start().len()];
        let mut text = String::new();
        let mut rest = line;
        while let Some((before, after)) = rest.split_once("${") {
            let (hole, after) = after.split_once('}').expect("templates close every hole");
            let (name, arguments) = hole.split_once(' ').unwrap_or((hole, ""));
            text += before;
            text += &self.hole(name, &arguments.split(", ").collect::<Vec<_>>(), indent);
            rest = after;
        }
        text + rest + "\n"
    }

    fn hole(&mut self, name: &str, arguments: &[&str], indent: &str) -> String {
        match (name, arguments, self.language) {
            ("int", [low, high], _) => {
                let bound =
                    |text: &str| text.parse::<u32>().expect("templates give `int` two numbers");
                self.rng.u32(bound(low)..=bound(high)).to_string()
            }
            ("float", ..) => format!("{}.{}", self.rng.u32(1..10), self.rng.u32(1..100)),
            ("pick", choices, _) => self.pick(choices).to_string(),
            ("expr", operands, _) => self.expr(operands).text,
            ("atom", operands, _) => self.expr(operands).bracketed(),
            ("cond", [a, b], _) => self.condition(a, b),
            ("steps", [a, b], _) => self.steps(a, b, indent),
            ("call", [a, b], _) => {
                let callee = self.rng.usize(..self.number);
                self.callees.insert(callee);
                format!("estimate{callee}({a}, {b})")
            }
            ("count", ..) => self.variants.len().to_string(),
            ("pub" | "as", _, Language::Vx) => String::new(),
            ("pub", _, Language::Rust) => "pub ".to_string(),
            ("as", [ty], Language::Rust) => format!(" as {ty}"),
            ("range", [start, end], Language::Vx) => format!("range({start}, {end})"),
            ("range", [start, end], Language::Rust) => format!("({start}..{end})"),
            _ => panic!("a template has an unknown hole: {name} {arguments:?}"),
        }
    }

    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.rng.usize(..choices.len())]
    }

    fn fresh_name(&mut self) -> String {
        self.locals += 1;
        format!("{}{}", self.pick(&LOCALS), self.locals)
    }

    fn steps(&mut self, a: &str, b: &str, indent: &str) -> String {
        self.depth += 1;
        let shapes: Vec<&str> = STEPS
            .split("\n\n")
            .filter(|shape| self.depth <= MAX_STEP_DEPTH || !shape.contains("${steps"))
            .collect();
        let count = if self.depth == 1 { self.rng.usize(1..=4) } else { 1 };
        let mut text = String::new();
        for _ in 0..count {
            let (a, b) = if self.rng.bool() { (a, b) } else { (b, a) };
            let shape = self.pick(&shapes).replace("$a", a).replace("$b", b);
            let shape = shape.replace("$v", &self.fresh_name()).replace("$w", &self.fresh_name());
            text += &self.lines(&shape, indent);
        }
        self.depth -= 1;
        text.trim().to_string()
    }

    /// Every operand appears, so that no variable is unused, and every operator has a variable
    /// under it, so that neither compiler can warn of a constant that overflows.
    fn expr(&mut self, operands: &[&str]) -> Expr {
        if let [operand] = operands {
            return self.with_constant(operand);
        }
        let (left, right) = operands.split_at(self.rng.usize(1..operands.len()));
        let (left, right) = (self.operand(left).bracketed(), self.operand(right));
        match self.pick(&["+", "+", "-", "-", "*", "^", "|", "min", "max"]) {
            method @ ("min" | "max") => Expr::tight(format!("{left}.{method}({})", right.text)),
            operator => Expr::infix(format!("{left} {operator} {}", right.bracketed())),
        }
    }

    fn operand(&mut self, operands: &[&str]) -> Expr {
        match operands {
            [name] if self.rng.bool() => Expr::tight(name.to_string()),
            _ => self.expr(operands),
        }
    }

    fn with_constant(&mut self, name: &str) -> Expr {
        let constant = self.rng.u32(2..100);
        match self.pick(&["+", "-", "*", "*", "/", "%", "&", "<<", ">>", "max", "rem_euclid"]) {
            method @ ("max" | "rem_euclid") => Expr::tight(format!("{name}.{method}({constant})")),
            shift @ ("<<" | ">>") => Expr::infix(format!("{name} {shift} {}", constant % 7 + 1)),
            operator => Expr::infix(format!("{name} {operator} {constant}")),
        }
    }

    fn condition(&mut self, a: &str, b: &str) -> String {
        let (a, b) = (self.operand(&[a]).bracketed(), self.operand(&[b]).bracketed());
        let (modulus, limit) = (self.rng.u32(2..6), self.rng.u32(5..200));
        match self.rng.u32(..4) {
            0 => format!("{a} % {modulus} == 0 || {b} > {limit}"),
            1 => format!("{a} >= {limit} && {b} % {modulus} != 1"),
            _ => format!("{a} {} {b}", self.pick(&["<", "<=", ">", ">="])),
        }
    }
}

/// Knows whether it needs brackets as an operand, since rustc warns of needless ones elsewhere.
struct Expr {
    text: String,
    is_infix: bool,
}

impl Expr {
    fn tight(text: String) -> Self {
        Self { text, is_infix: false }
    }

    fn infix(text: String) -> Self {
        Self { text, is_infix: true }
    }

    fn bracketed(self) -> String {
        if self.is_infix { format!("({})", self.text) } else { self.text }
    }
}
