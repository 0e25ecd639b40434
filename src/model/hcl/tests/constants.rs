use serde_json::json;

use super::attribute;
use crate::model::hcl::{constant_of, encode};

#[test]
fn text_is_what_the_engine_makes_of_it() {
    let cases = [
        (r#""\n\r\t\"\\\u00e9\U0001F600""#, "\n\r\t\"\\é😀"),
        (r#""$${a} %%{b} $$ %% $ {""#, "${a} %{b} $$ %% $ {"),
        (r#""$$${a} \u0024{b}$""#, "$${a} ${b}$"),
        ("\"e\u{301} e\\u0301\"", "é é"),
        ("<<E\nE", ""),
        ("<<E\n\nE", "\n"),
        ("<<E\n  a\\n $${b}\n  E", "  a\\n ${b}\n"),
        ("<<E\r\na\r\nE\r", "a\r\n"),
        ("<<-E\n    a\n  é\nE", "  a\né\n"),
        ("<<-E\n  a\n\n     \n \n  b\n      E", "a\n\n     \n \nb\n"),
        ("<<-E\n\t a\n \u{a0}\tb\nE", "a\n\tb\n"),
        ("<<-E\n  a\n$${b}\nE", "  a\n${b}\n"),
    ];
    for (source, text) in cases {
        assert_eq!(attribute(source).value, Some(text.into()), "{source}");
    }
}

#[test]
fn numbers_are_written_in_full() {
    let long = "123456789012345678901234567890.123456789";
    let cases =
        [("007", "7"), ("1.50", "1.5"), ("2.0", "2"), ("1.e3", "1000"), ("25E-3", "0.025"), ("0.0", "0"), (long, long)];
    for (source, text) in cases.into_iter().chain([("- 5", "-5"), ("-(-5)", "5")]) {
        assert_eq!(attribute(source).value.unwrap().to_string(), text);
    }
}

#[test]
fn collections_keep_every_item_and_the_last_of_a_repeated_key() {
    let source = "{ a = 1, a = [<<E\nE\n, <<E\nx\nE\n, null,]\n null : true\n 1.0 = (false), (\"e\u{301}\") = {} }";
    assert_eq!(attribute(source).value, Some(json!({"a": ["", "x\n", null], "null": true, "1": false, "é": {}})));
}

#[test]
fn what_needs_computing_is_unknown() {
    let too_precise = "1".repeat(200);
    let operations = ["1 + 1", "true ? 1 : 2", "!true", "-\"1\"", "[1][0]", "{ a = 1 }.a", "f()", "[for a in [] : 1]"];
    let holders =
        ["dev.tfstate", "\"a${1}\"", "\"%{ if true }a%{ endif }\"", "[1, a]", "{ (a) = 1 }", "{ (null) = 1 }"];
    let unsure = ["1e99999999", &too_precise, "<<-E\n \u{301}a\nE"];
    for source in operations.into_iter().chain(holders).chain(unsure) {
        assert_eq!(attribute(source).value, None, "{source}");
    }
}

#[test]
fn what_we_write_we_read_back() {
    let pieces = ["$", "%", "{", "}", "~", "\\", "\"", "\n", "\r", "\0", "é", "#", " "];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text: String = (0..rng.usize(..8)).map(|_| rng.choice(pieces).unwrap()).collect();
        let value = json!({&text: [text, -1.5]});
        assert_eq!(constant_of(&encode(&value)), Some(value));
    }
}
