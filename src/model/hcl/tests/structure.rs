use std::time::{Duration, Instant};

use super::{native, outline};
use crate::model::hcl::native::file;
use crate::model::hcl::{is_expression, name_pairs};

#[test]
fn no_expression_swallows_what_follows_it() {
    let expressions = [
        "<<-EOT\nEOT",
        "<<EOT\n  EOT",
        "<<EOT\nEOT \t",
        "<<EOT\nEOT and more\nEOT-2\n${1}EOT\n}\nEOT",
        "<<EOT\n${<<EOT\nEOT\n}\nEOT",
        "<<EOT\n$${ \" /* \\\nEOT",
        "[<<EOT\nEOT\n, 1]",
        "{ for k in l : k => k == \"a\"\n? 1\n: 2 }",
        "{\n# note\nfor k in l\n: k\n=> k\n.id\n...\nif k\n&& true\n}",
        "[a\n? b\n: c, a\n[0]]",
        "\"${a\n? \"}\" # }\n: \"{\"}\"",
        "\"%{ if a\n&& b ~}x%{~ else }y%{ endif }\"",
        "\"# // /* <<EOT \\\\\"",
        "1 /* \n } */ + 2 // {",
        "provider::a::b([1]...)",
        "a.*.b.0[*].c",
        "[format, for_each, iffy]",
    ];
    for expression in expressions {
        let text =
            format!("one {{\n  a = {expression}\n}}\ntwo \"x\" y {{ b = 1 }}\nthree {{\n  c = <<EOT\nx\nEOT\n}}");
        for text in [text.replace('\n', "\r\n"), text] {
            assert_eq!(outline(&native(&text)), "one{a} two.x.y{b} three{c}", "{text}");
        }
    }
}

#[test]
fn a_file_that_the_engine_rejects_is_unread() {
    let files = [
        "path = dev/",
        "a = 1 b = 2",
        "a = 1,\n",
        "a = 1\na = 2",
        "a =\n1",
        "a = 1 +\n2",
        "a = 'x'",
        "a = \"x\ny\"",
        "a = \"\\/\"",
        "a = \"\\ud800\"",
        "a = \"\\u+123\"",
        "a = \"${}\"",
        "a = \"%{ if b }\"",
        "a = \"%{ for b in c }%{ endif }\"",
        "a = <<EOT\nx\nEOT",
        "a = <<EOT x\nEOT\n",
        "a = 1.2.3",
        "a = b.0.1",
        "a = b.*.c.*",
        "a = [1 2]",
        "a = { b = 1 c = 2 }",
        "a = { b = c\n? 1 : 2 }",
        "a = { for = 1 }",
        "a = [for b in c : b => b]",
        "a = f(b..., c)",
        "a = 1\rb = 2",
        "a = 1 /* open",
        "\"a\" = 1",
        "a: 1",
        "b {",
        "b {}\n}",
        "b\n{}",
        "b { a = 1\n}",
        "b {\na = 1 }",
        "b { c {} }",
        "b {} c {}",
        "b \"${c}\" {}",
    ];
    for text in files {
        assert!(file(text.as_bytes()).is_none(), "{text}");
    }
}

#[test]
fn a_byte_order_mark_is_passed_and_bad_bytes_are_for_comments_only() {
    assert_eq!(outline(&file(b"\xef\xbb\xbfa = [ # caf\xe9\n]").unwrap()), "a");
    assert!(file(b"a = \"caf\xe9s\"").is_none());
    assert_eq!(native("a = \"\u{fffd}\"").text("a"), Some("\u{fffd}"));
}

#[test]
fn a_name_with_a_letter_that_we_do_not_know_leaves_the_file_unread() {
    assert_eq!(outline(&native("größe-1 = 1\n_b = 2")), "größe-1 _b");
    assert!(file("a\u{37a} = 1".as_bytes()).is_none());
}

#[test]
fn lines_and_sources_are_those_of_the_file() {
    let body = native("/*\n*/\nb {\n  a = /* x */ [\n    var.c, # y\n  ] # z\n  h = <<E\n\n${var.d}\nE\n}\n");
    let block = &body.blocks[0];
    let lines = block.body.attributes.iter().map(|attribute| attribute.usage.references[0].line);
    assert_eq!((block.line, lines.collect()), (3, vec![5, 9]));
    assert_eq!(block.to_string(), "b  {\na = [\n    var.c, # y\n  ]\nh = <<E\n\n${var.d}\nE\n}\n");
}

#[test]
fn nesting_costs_neither_the_stack_nor_exponential_time() {
    let pairs = [("(", ")"), ("[", "]"), ("{a=", "}"), ("{(", ")=1}"), ("f(", ")"), ("\"${", "}\""), ("a?", ":1")];
    let started = Instant::now();
    for (open, close) in pairs.into_iter().chain([("-", ""), ("a[", "]"), ("[for a in ", ":1]")]) {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert!(is_expression(&nested(90)), "{open}");
        assert!(!is_expression(&nested(100_000)), "{open}");
    }
    assert!(file("b {\n".repeat(100_000).as_bytes()).is_none());
    assert!(is_expression(&format!("{}1", "a ? 1 : 2 + ".repeat(10_000))));
    assert!(started.elapsed() < Duration::from_secs(10));
}

#[test]
fn an_expression_on_its_own_may_span_lines_but_nothing_may_follow_it() {
    assert!(is_expression("\n true\n? 1\n: 2 # note"));
    for text in ["", "1 2", "[])\nb = (1", "1 /*"] {
        assert!(!is_expression(text), "{text}");
    }
}

#[test]
fn pairs_of_names_may_be_bare_or_quoted() {
    let pairs = name_pairs("{\n  a = a.west # note\n  b.x : b, \"c.y\" = \"c.z\",\n}");
    let pairs: Vec<String> = pairs.iter().map(|(left, right)| format!("{left}={right}")).collect();
    assert_eq!(pairs, ["a=a.west", "b.x=b", "c.y=c.z"]);
}
