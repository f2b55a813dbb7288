use super::{parse, print};
use crate::surface::{Expr, ExprId};
use crate::tree::{Node, Tree};

/// The statements of a function with the variables `a` to `d`, in prefix notation.
fn grouped(body: &str) -> String {
    let program = parse(&format!("fn f(a : T, b : T, c : T, d : T) {{ {body} }}"));
    let function = program.functions().next().expect("there is one function");
    children(&function.exprs, function.body.expect("it has a body")).join("; ")
}

fn children(tree: &Tree<Expr>, id: ExprId) -> Vec<String> {
    let mut all = Vec::new();
    tree[id].for_each_child(|child| all.push(node(tree, child)));
    all
}

fn node(tree: &Tree<Expr>, id: ExprId) -> String {
    let head = match &tree[id] {
        Expr::Name(name) => name.name.to_string(),
        Expr::Binary(op, ..) => op.to_string(),
        Expr::Logic(op, ..) => op.to_string(),
        Expr::Unary(op, _) => op.to_string(),
        Expr::Assign(Some(op), ..) => format!("{op}="),
        other => format!("{:?}", other.form()),
    };
    match children(tree, id) {
        all if all.is_empty() => head,
        all => format!("({head} {})", all.join(" ")),
    }
}

#[test]
fn operators_group_by_precedence_and_to_the_left() {
    assert_eq!(grouped("a - b - c * d"), "(- (- a b) (* c d))");
    assert_eq!(grouped("a | b ^ c & d << a + b"), "(| a (^ b (& c (<< d (+ a b)))))");
    assert_eq!(
        grouped("a || b && c == d < a..b | c"),
        "(|| a (&& b (== c (< d (Range a (| b c))))))"
    );
}

#[test]
fn touching_angles_make_one_operator() {
    assert_eq!(grouped("a >> b >= c; a >>= b; a <<= b"), "(>= (>> a b) c); (>>= b a); (<<= b a)");
}

#[test]
fn a_cast_binds_tighter_than_a_prefix_that_could_apply_to_it() {
    assert_eq!(grouped("-a as i64; !a as u32"), "(- (Cast a)); (! (Cast a))");
    assert_eq!(grouped("*a as *const T; &a as i64"), "(Deref (Cast a)); (Borrow (Cast a))");
}

#[test]
fn a_cast_waits_for_a_prefix_that_could_not_apply_to_it() {
    assert_eq!(grouped("-**a as i64"), "(- (Cast (Deref (Deref a))))");
    assert_eq!(grouped("&mut *a as *mut T"), "(Cast (Borrow (Deref a)))");
}

#[test]
fn less_than_compares_after_a_variable() {
    assert_eq!(grouped("g(a < b, c > (d))"), "(Call g (< a b) (> c d))");
    assert_eq!(grouped("g(h < b, c > (d))"), "(Call g (Call Path d))");
}

#[test]
fn a_variable_is_in_scope_from_its_semicolon_to_the_end_of_its_block() {
    assert_eq!(
        grouped("{ let h = h<T>(a); h<T>(a); } h<T>(a)"),
        "(Block (Let (Call Path a)) (> (< h T) a)); (Call Path a)"
    );
}

#[test]
fn less_than_compares_where_no_type_arguments_could_follow() {
    assert_eq!(grouped("g(MAX < a, b > c)"), "(Call g (< MAX a) (> b c))");
    assert_eq!(grouped("MAX < a && b > (c)"), "(&& (< MAX a) (> b c))");
    assert_eq!(grouped("MAX < a >> b"), "(< MAX (>> a b))");
    assert_eq!(grouped("a as i64 < b; a as Word << b"), "(< (Cast a) b); (<< (Cast a) b)");
}

#[test]
fn a_brace_in_a_head_opens_fields_only_if_it_must() {
    assert_eq!(grouped("if a == P {} P {}"), "(If (== a P) Block); Struct");
    assert_eq!(grouped("if P { a } P { a }"), "(If P (Block a)); (Struct a)");
    assert_eq!(grouped("if a == P { x : b } {}"), "(If (== a (Struct b)) Block)");
}

#[test]
fn a_statement_that_starts_with_a_block_ends_with_it() {
    assert_eq!(grouped("if a {} *b; unsafe {} (c)"), "(If a Block); (Deref b); (Unsafe Block); c");
    assert_eq!(grouped("unsafe { a } as T"), "(Cast (Unsafe (Block a)))");
    assert_eq!(grouped("m!() * a; m!()\n*a"), "(* MacroCall a); MacroCall; (Deref a)");
}

#[test]
fn an_arm_is_an_expression_or_a_statement() {
    assert_eq!(
        grouped("match a { 1 => return b; 2 => {} (x, y) => c, _ => d }"),
        "(Match a (Block (Return b)) Block c d)"
    );
}

#[test]
fn a_macro_of_the_file_hides_a_built_in_one() {
    let program = parse("fn f() { write!(a => b); print!(a) } macro_rules write {}");
    let function = program.functions().next().expect("there is one function");
    assert_eq!(children(&function.exprs, function.body.unwrap()), ["MacroCall", "(Format a)"]);
}

#[test]
fn shorthands_are_written_out() {
    let text = "import b; import a; import b;
        pub struct P<T> where T : Fn(T) { pub x : () }
        fn f(P { mut x, .. } : &&P<Tensor<u8, [2, N,],>>) -> none { P::<u8> { x }; b'a' }";
    let expected = "\
import a;
import b;

struct P<T> where T : Fn(T) -> void {
  x : void,
}

fn f(P { x : mut x, .. } : &&P<Tensor<u8, [2, N]>>) -> void {
  P<u8> { x : x };
  97u8
}
";
    assert_eq!(print(&parse(text)), expected);
}
