use egg::{ENodeOrVar, Id, Language, Pattern, PatternAst, Var};
use rayon::prelude::*;
use vx_ir::cfg::{BlockId, Body, LocalId, Operand, Place, Rvalue, Statement, Step, Terminator};
use vx_ir::decls::Decls;
use vx_ir::prim::{BinaryOp, Prim, Scalar, UnaryOp};
use vx_ir::ty::{Mutability, Ty};
use vx_ir::{EntityRef, PrimaryMap};

use super::rules::{RULES, Rule, guarded_variable, rule};
use super::term::Term;
use crate::cfg::testing::{origin, read};

const TYPES: [Prim; 12] = {
    use Prim::*;
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, Usize, I128, U128]
};

/// Every value of a narrow type, and the edge values of a wider one.
fn samples(ty: Prim) -> Vec<Scalar> {
    let (half, top) = (1 << (ty.bits() / 2), 1 << (ty.bits() - 1));
    let edges = [0u128, 2, 8, ty.bits().into(), half, top];
    let around = |edge: u128| [edge.wrapping_sub(1), edge, edge + 1, edge.wrapping_neg()];
    let bits: Vec<_> = match ty.bits() {
        ..=8 => (0..1 << ty.bits()).collect(),
        _ => edges.into_iter().flat_map(around).collect(),
    };
    bits.into_iter().map(|bits| ty.wrap(bits)).collect()
}

/// `None` if it traps.
fn evaluate(side: &PatternAst<Term>, at: Id, values: &[(Var, Scalar)]) -> Option<Scalar> {
    match &side[at] {
        ENodeOrVar::Var(var) => values.iter().find(|it| it.0 == *var).map(|it| it.1),
        ENodeOrVar::ENode(term) => term.evaluate(|operand| evaluate(side, operand, values)),
    }
}

/// Values of its variables for which a rule is wrong at this type.
fn counterexample(rule: &Rule, ty: Prim) -> Option<Vec<String>> {
    let sides = rule.sides(ty)?;
    let (vars, k, samples) =
        (Pattern::new(sides[0].clone()).vars(), guarded_variable(), samples(ty));
    let values = |case: usize| -> Vec<_> {
        let digit = |place| samples[case / samples.len().pow(place) % samples.len()];
        vars.iter().copied().zip((0..).map(digit)).collect()
    };
    let is_wrong = |values: &Vec<(Var, Scalar)>| {
        let passes = |guard: fn(_, _) -> bool| values.iter().any(|it| it.0 == k && guard(ty, it.1));
        let [left, right] = sides.each_ref().map(|side| evaluate(side, side.root(), values));
        rule.guard.is_none_or(passes) && left.is_some() && left != right
    };
    let wrong = if vars.len() == 3 && ty.bits() == 8 {
        differing_bytes(&sides, &vars, ty).map(values).find(is_wrong)
    } else {
        (0..samples.len().pow(vars.len() as u32)).map(values).find(is_wrong)
    };
    Some(wrong?.iter().map(|(var, value)| format!("{var} = {}", value.show(ty))).collect())
}

/// The cases, of all 2^24, in which the two sides differ or trap. Evaluating that many one by one
/// would take minutes, so this tabulates each operation, and does 256 cases at a time.
fn differing_bytes(
    sides: &[PatternAst<Term>; 2],
    vars: &[Var],
    ty: Prim,
) -> impl Iterator<Item = usize> {
    const TRAP: usize = 256;
    type Row = [usize; 256];
    let tabulate = move |node: &ENodeOrVar<Term>| -> Vec<[usize; 257]> {
        let ENodeOrVar::ENode(term) = node else { return Vec::new() };
        let entry = |a: usize, b: usize| {
            let byte = |id| if id == term.children()[0] { a } else { b };
            let value = term.evaluate(|id| (byte(id) != TRAP).then(|| ty.wrap(byte(id) as u128)));
            value.map_or(TRAP, |value| value.bits() as usize)
        };
        (0..=TRAP).map(|a| std::array::from_fn(|b| entry(a, b))).collect()
    };
    let tables = sides.each_ref().map(|side| side.iter().map(tabulate).collect::<Vec<_>>());
    let mut bytes: Vec<Row> = (0..256).map(|byte| [byte; 256]).collect();
    bytes.push(std::array::from_fn(|byte| byte));

    (0..1 << 16).flat_map(move |high: usize| {
        let [left, right] = [0, 1].map(|side| {
            let mut rows: Vec<Row> = Vec::with_capacity(sides[side].len());
            for (node, table) in sides[side].iter().zip(&tables[side]) {
                if let ENodeOrVar::Var(var) = node {
                    let place =
                        vars.iter().position(|it| it == var).expect("the left side binds it");
                    rows.push(bytes[[256, high % 256, high / 256][place]]);
                    continue;
                }
                let row = |id: Option<&Id>| id.map_or(&bytes[0], |&id| &rows[usize::from(id)]);
                let (a, b) = (row(node.children().first()), row(node.children().last()));
                let (table, mut result, mut low) = (&table[..], [0; 256], 0);
                while low < 256 {
                    result[low] = table[a[low]][b[low]];
                    low += 1;
                }
                rows.push(result);
            }
            rows.pop().expect("a side has a root")
        });
        let suspects = if left == right { 0..0 } else { 0..256 };
        suspects.map(move |low| high * 256 + low)
    })
}

#[test]
fn every_rule_holds_on_all_bytes_and_on_the_edges_of_wider_types() {
    RULES.par_iter().for_each(|rule| {
        assert!(rule.sides(Prim::I8).is_some(), "`{}` applies to no type", rule.name);
        for ty in TYPES {
            assert_eq!(counterexample(rule, ty), None, "`{}` is wrong for {ty}", rule.name);
        }
    });
}

#[test]
fn a_wrong_rule_is_refuted() {
    let refuted = |rule: Rule, ty| counterexample(&rule, ty).map(|values| values.join(", "));
    let halve = rule("halve", "(/ ?a 2)", "(>> ?a 1)");
    assert_eq!(refuted(halve, Prim::U8), None);
    assert_eq!(refuted(halve, Prim::I8).as_deref(), Some("?a = -127"));
    assert_eq!(refuted(halve, Prim::I64).as_deref(), Some("?a = -1"));

    let regroup = rule("regroup", "(- (- ?a ?b) ?c)", "(- ?a (- ?b ?c))");
    assert_eq!(refuted(regroup, Prim::U8).as_deref(), Some("?a = 0, ?b = 0, ?c = 1"));
    let unguarded = rule("shift", "(* ?a ?k)", "(<< ?a (log2 ?k))").when(|_, k| k != Scalar::ZERO);
    assert_eq!(refuted(unguarded, Prim::U8).as_deref(), Some("?a = 1, ?k = 3"));
}

/// One block over three parameters of type `ty`.
struct Code {
    body: Body,
    ty: Prim,
}

impl Code {
    fn new(ty: Prim) -> Code {
        let body = Body { param_count: 3, locals: PrimaryMap::new(), blocks: PrimaryMap::new() };
        let mut code = Code { body, ty };
        for _ in 0..3 {
            code.body.add_temporary(Ty::prim(ty), origin());
        }
        code.body.add_block(origin());
        code
    }

    /// Assigns to `target`, or else to a new local, and returns that.
    fn assign(&mut self, target: Option<LocalId>, ty: Ty, value: Rvalue) -> Operand {
        let local = target.unwrap_or_else(|| self.body.add_temporary(ty, origin()));
        let block = &mut self.body.blocks[BlockId::ENTRY];
        block.statements.push(Statement {
            target: Some(local.into()),
            value,
            ty,
            origin: origin(),
        });
        block.terminator = Terminator::Return(Operand::Copy(local.into()));
        Operand::Copy(local.into())
    }

    /// Adds the statements for an expression in the syntax of the rules.
    fn expression(&mut self, side: &PatternAst<Term>, at: Id) -> Operand {
        let term = match &side[at] {
            ENodeOrVar::ENode(term) => term,
            ENodeOrVar::Var(var) if *var == guarded_variable() => return self.number(8),
            ENodeOrVar::Var(var) => return read(usize::from(var.to_string().as_bytes()[1] - b'a')),
        };
        let value = match *term {
            Term::Constant(ty, value) => return Operand::scalar(value, ty),
            Term::Unary(op, _, [a]) => Rvalue::Unary(op, self.expression(side, a)),
            Term::Binary(op, _, [a, b]) => {
                Rvalue::Binary(op, self.expression(side, a), self.expression(side, b))
            }
            _ => unreachable!("the tests write only operators"),
        };
        self.assign(None, Ty::prim(term.ty()), value)
    }

    fn number(&self, bits: u128) -> Operand {
        Operand::scalar(self.ty.wrap(bits), self.ty)
    }

    /// The result after the pass, written out as one expression.
    fn rewritten(mut self) -> String {
        super::run(&mut self.body, &Decls::default());
        let mut texts = vec![String::new(); self.body.locals.len()];
        texts[..3].clone_from_slice(&["a", "b", "c"].map(String::from));
        let mut last = String::new();
        for statement in self.body.statements() {
            let show = |operand: &Operand| match operand.as_scalar() {
                Some(value) => value.show(self.ty).to_string(),
                None => texts[operand.place().expect("it is no constant").local.index()].clone(),
            };
            last = match &statement.value {
                Rvalue::Use(a) => show(a),
                Rvalue::Unary(op, a) => format!("({op} {})", show(a)),
                Rvalue::Binary(op, a, b) => format!("({op} {} {})", show(a), show(b)),
                _ => unreachable!("the tests write only operators"),
            };
            texts[statement.target.as_ref().expect("each has one").local.index()] = last.clone();
        }
        last
    }

    /// The final values of the locals. Every reference is to local 0.
    fn execute(&self, arguments: [Scalar; 3]) -> Vec<Scalar> {
        let mut values = vec![Scalar::ZERO; self.body.locals.len()];
        values[..3].copy_from_slice(&arguments);
        for statement in self.body.statements() {
            let slot = |place: &Place| place.as_local().map_or(0, LocalId::index);
            let get = |it: &Operand| it.place().map_or(it.as_scalar(), |it| Some(values[slot(it)]));
            let get = |it| get(it).expect("a constant is a number");
            values[slot(statement.target.as_ref().expect("each has one"))] = match &statement.value
            {
                Rvalue::Use(a) => get(a),
                Rvalue::Unary(op, a) => op.apply(self.ty, get(a)),
                Rvalue::Binary(op, a, b) => op.apply(self.ty, get(a), get(b)).expect("no trap"),
                _ => Scalar::ZERO,
            };
        }
        values
    }
}

fn rewritten(ty: Prim, text: &'static str) -> String {
    let [side, _] = rule("", text, "0").sides(ty).expect("the type has these operators");
    let mut code = Code::new(ty);
    code.expression(&side, side.root());
    code.rewritten()
}

#[test]
fn finds_what_needs_several_rules() {
    assert_eq!(rewritten(Prim::U32, "(+ (* ?a 3) (* 5 ?a))"), "(<< a 3)");
    assert_eq!(rewritten(Prim::I32, "(- (+ (+ ?a ?b) ?c) ?b)"), "(+ a c)");
    assert_eq!(rewritten(Prim::I8, "(+ (+ 100 ?a) 100)"), "(+ a -56)");
    assert_eq!(rewritten(Prim::U64, "(^ (^ ?a ?b) ?a)"), "b");
    assert_eq!(rewritten(Prim::I32, "(* (+ 2 3) (- 9 2))"), "35");
}

#[test]
fn keeps_what_it_cannot_beat() {
    assert_eq!(rewritten(Prim::I32, "(/ ?a 8)"), "(/ a 8)");
    assert_eq!(rewritten(Prim::I32, "(+ (* ?b ?b) (* ?a ?a))"), "(+ (* b b) (* a a))");
    assert_eq!(rewritten(Prim::I32, "(/ 1 0)"), "(/ 1 0)");
}

/// The test for whether an expression is worth a graph must not hide a rule.
#[test]
fn every_rule_that_gains_is_used() {
    let cost = |side: &PatternAst<Term>| -> u32 {
        side.iter().map(|it| if let ENodeOrVar::ENode(term) = it { term.cost() } else { 0 }).sum()
    };
    for rule in RULES {
        let ty = if rule.guard.is_some() { Prim::U32 } else { Prim::I32 };
        let [left, right] = rule.sides(ty).expect("integers have every operator");
        let mut code = Code::new(ty);
        code.expression(&left, left.root());
        let before = format!("{:?}", code.body);
        super::run(&mut code.body, &Decls::default());
        assert_eq!(
            format!("{:?}", code.body) != before,
            cost(&right) < cost(&left),
            "{}",
            rule.name
        );
    }
}

#[test]
fn a_value_that_is_needed_anyway_is_free() {
    let mut code = Code::new(Prim::I32);
    let mut binary = |op, a, b| code.assign(None, Ty::I32, Rvalue::Binary(op, a, b));
    let (ab, ac) =
        (binary(BinaryOp::Mul, read(0), read(1)), binary(BinaryOp::Mul, read(0), read(2)));
    binary(BinaryOp::BitOr, ab.clone(), ac.clone());
    binary(BinaryOp::Add, ab, ac);
    assert_eq!(code.rewritten(), "(+ (* a b) (* a c))");
}

/// Its blocks overwrite their variables, one of them also through a reference.
#[test]
fn random_blocks_compute_the_same() {
    use BinaryOp::*;
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let mut changed = 0;
    for case in 0..600 {
        let mut code = Code::new([Prim::I8, Prim::U8, Prim::I64][case % 3]);
        let ty = Ty::prim(code.ty);
        let borrow = Rvalue::Borrow(Mutability::Mut, LocalId::new(0).into());
        code.assign(None, ty.reference(Mutability::Mut), borrow);
        let through = Place::from(LocalId::new(3)).then(Step::Deref);

        let mut operands = vec![Operand::Copy(through.clone()), read(0), read(1), read(2)];
        for _ in 0..10 {
            let [a, b] = [0, 1].map(|_| match below(5) {
                0 => code.number([0, 1, 2, 3, u128::MAX][below(5)]),
                1 | 2 => operands[below(operands.len())].clone(),
                _ => operands[operands.len() - 1 - below(2)].clone(),
            });
            let value = match below(12) {
                0 => Rvalue::Use(a),
                1 => Rvalue::Unary(UnaryOp::Not, a),
                2 => Rvalue::Binary([Div, Rem][below(2)], a, code.number(1 << below(3))),
                _ => Rvalue::Binary([Add, Add, Sub, Sub, Mul, BitXor, BitAnd][below(7)], a, b),
            };
            let target = operands[below(operands.len())].place().cloned().filter(|_| below(3) == 0);
            let result = code.assign(target.as_ref().map(|it| it.local), ty, value);
            let last = code.body.statements_mut().last().expect("one was just added");
            match target {
                Some(target) => last.target = Some(target),
                None => operands.push(result),
            }
        }

        let mut after = Code { body: code.body.clone(), ty: code.ty };
        super::run(&mut after.body, &Decls::default());
        changed += usize::from(format!("{:?}", after.body) != format!("{:?}", code.body));
        for _ in 0..4 {
            let arguments = [0; 3].map(|_| code.ty.wrap(below(1 << 30) as u128));
            let expected = code.execute(arguments);
            assert_eq!(after.execute(arguments)[..expected.len()], expected, "case {case}");
        }
    }
    assert!(changed > 300, "only {changed} blocks were rewritten");
}
