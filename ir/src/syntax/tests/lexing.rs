use super::parse;
use crate::Sources;
use crate::prim::Prim;
use crate::surface::{Expr, Literal};
use crate::syntax::lexer::lex;
use crate::syntax::token::{Kind, Token};

fn tokens(text: &str) -> Vec<Token> {
    lex(Sources::default().add(String::new(), text), text).expect("the test's text lexes")
}

fn split(text: &str) -> String {
    tokens(text).iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
}

fn literal(text: &str) -> Literal {
    let program = parse(&format!("const X : _ = {text};"));
    let constant = program.functions().next().expect("there is one const");
    match constant.exprs[constant.body.expect("it has a value")] {
        Expr::Literal(literal) => literal,
        ref other => panic!("{other:?} is no literal"),
    }
}

#[test]
fn a_dot_belongs_to_a_number_only_before_a_fraction() {
    assert_eq!(split("1..4 1..=4 3.max(4)"), "1 .. 4 1 ..= 4 3 . max ( 4 )");
    assert_eq!(split("pair.0.1 1.5 2. 0..1.5"), "pair . 0 . 1 1.5 2. 0 .. 1.5");
}

#[test]
fn only_a_decimal_number_has_an_exponent() {
    assert_eq!(split("0x2E+1 2E+1 1e-3f32"), "0x2E + 1 2E+1 1e-3f32");
}

#[test]
fn closing_angles_are_never_joined() {
    assert_eq!(split("A<B<C>>=x<<=y"), "A < B < C > > = x < <= y");
}

#[test]
fn block_comments_nest_and_strings_hide_them() {
    assert_eq!(split("a /* b /* c */ d */ \"/* \\\" //\" // e\nf"), "a \"/* \\\" //\" f");
}

#[test]
fn a_quote_starts_a_label_a_character_or_a_byte() {
    let kinds: Vec<_> = tokens(r"'a 'a' b'a' b'\'' b").iter().map(|token| token.kind).collect();
    assert_eq!(kinds, [Kind::Label, Kind::Character, Kind::Byte, Kind::Byte, Kind::Name]);
}

#[test]
fn a_number_after_a_name_is_its_mark() {
    let [name] = tokens("größe#12")[..] else { panic!("expected one token") };
    assert_eq!((name.text.as_str(), name.mark.number), ("größe", 12));
}

#[test]
fn mlir_text_is_one_token_whatever_it_holds() {
    let body = " ^bb0(%x : !llvm.ptr): { \"}\" ~ ' } // }\n ";
    let all = tokens(&format!("mlir!() {{{body}}};"));
    assert_eq!((all[4].kind, all[4].text.as_str()), (Kind::MlirText, body));
    assert_eq!(all[5].kind, Kind::Semicolon);
}

#[test]
fn literals_mean_what_they_do_in_rust() {
    let integer = |value, suffix| Literal::Integer(Prim::U128.wrap(value), suffix);
    assert_eq!(literal("0x1f32"), integer(0x1f32, None));
    assert_eq!(literal("0b1_01u8"), integer(5, Some(Prim::U8)));
    assert_eq!(literal("0o17_usize"), integer(15, Some(Prim::Usize)));
    assert_eq!(literal(&u128::MAX.to_string()), integer(u128::MAX, None));
    assert_eq!(literal(r"b'\xFF'"), integer(255, Some(Prim::U8)));
    assert_eq!(literal("1_0f64"), Literal::Float("10".into(), Some(Prim::F64)));
    assert_eq!(literal("4.0E-2"), Literal::Float("4.0E-2".into(), None));
    assert_eq!(literal(r#""\\n\x41\u{20AC}\0\"""#), Literal::Text("\\nA€\0\"".into()));
}
