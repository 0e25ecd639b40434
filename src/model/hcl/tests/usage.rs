use super::{attribute, native, references};

#[test]
fn references_end_at_the_first_step_that_is_not_a_constant() {
    let cases: [(&str, &[&str]); 7] = [
        ("a.b[0].c.1[\"k\"].d", &["a.b.c.d"]),
        ("a.b[c.d].e", &["a.b", "c.d"]),
        ("[a.b[*].c, d.e.*.f]", &["a.b", "d.e"]),
        ("{ a = b, (c) = f(d).e }", &["b", "c", "d"]),
        ("[[for a, b in a.x : b[c] if a], b]", &["a.x", "c", "b"]),
        ("\"%{ for a in b }${a}${c}%{ endfor }${a} $${d}\"", &["b", "c", "a"]),
        ("{ for k in a : k => k\n? b\n: c }", &["a", "b", "c"]),
    ];
    for (source, expected) in cases {
        assert_eq!(references(&attribute(source)), expected, "{source}");
    }
}

#[test]
fn only_a_call_is_volatile() {
    assert!(attribute("\"at ${f(core::timestamp())}\"").usage.is_volatile);
    assert!(!attribute("f(timestamp, a.uuid, \"uuid()\")").usage.is_volatile);
}

#[test]
fn literals_are_whole_strings_keys_and_numbers() {
    let source = "f(\"a\\tb\", \"part-${g(\"c\")}\", { d = -2.0, \"e\" = [true, null, 3] }, var.x[\"k\"], <<E\nh\nE\n)";
    assert_eq!(attribute(source).usage.literals, ["a\tb", "c", "d", "-2", "e", "3", "k", "h\n"]);
}

#[test]
fn what_may_be_a_secret_is_no_literal() {
    let cases: [(&str, &[&str]); 6] = [
        ("[\"a\", sensitive({ s = f(\"s\", 1) }), \"b\"]", &["a", "b"]),
        ("\"${core::sensitive(\"s\")}\"", &[]),
        ("{ Password = \"s\", \"api_token\" = { s = [1] }, user = \"u\" }", &["Password", "api_token", "user", "u"]),
        ("{ (var.key) = \"s\", \"${a}_b\" = \"s\" }", &[]),
        ("{ for k in [\"a\"] : k => \"s\" }", &["a"]),
        ("{ for k in a : \"secret\" => \"s\"... }", &["secret"]),
    ];
    for (source, expected) in cases {
        assert_eq!(attribute(source).usage.literals, expected, "{source}");
    }
    let body = native("password = \"s\"\nuser = \"u\"\ncredentials {\n  inner { value = \"s\" }\n}");
    let literals: Vec<_> = body.all_attributes().into_iter().flat_map(|attribute| &attribute.usage.literals).collect();
    assert_eq!(literals, ["u"]);
}
