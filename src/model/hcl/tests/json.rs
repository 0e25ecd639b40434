use serde_json::{Value, json};

use super::{attribute, native, outline, references};
use crate::model::hcl::Attribute;
use crate::model::hcl::json::{config, values};

fn local(expression: Value) -> Attribute {
    config(&json!({"locals": {"a": expression}}).to_string()).unwrap().blocks.remove(0).body.attributes.remove(0)
}

#[test]
fn blocks_are_those_of_native_syntax() {
    let text = r#"[{"//": "note", "terraform": null, "variable": {"a": {"validation": [{"condition": true}]}},
        "variable": [{"b": {"//": 1}}], "check": {"c": {"data": {"t": {"d": {}}}, "assert": {}}}},
        {"terraform": {"required_providers": {"p": {}}, "backend": {"remote": {"workspaces": {"name": "w"}}}},
        "resource": {"t": {"r": {"tags": {}, "lifecycle": {}, "provisioner": [{"file": {"connection": {}}}]}}}}]"#;
    let expected = [
        "variable.a{validation{condition}} variable.b{} check.c{data.t.d{} assert{}}",
        "terraform{required_providers{p} backend.remote{workspaces{name}}}",
        "resource.t.r{tags lifecycle{} provisioner.file{connection{}}}",
    ];
    assert_eq!(outline(&config(text).unwrap()), expected.join(" "));
}

#[test]
fn a_template_has_no_known_value() {
    for template in [json!("${upper(\"a\")}"), json!("$${a}"), json!(["%{ if true }a%{ endif }"]), json!({"${1}": 1})] {
        let attribute = local(template);
        assert_eq!((attribute.value, attribute.usage.is_unread), (None, false), "{}", attribute.source);
    }
    assert_eq!(local(json!({"//": "$ {e\u{301}", "n": 2.0})).value, Some(json!({"//": "$ {é", "n": 2})));
}

#[test]
fn a_template_that_we_cannot_read_costs_only_its_attribute() {
    let attribute = local(json!(["${a\u{37a}}", "${var.b}"]));
    assert!(attribute.usage.is_unread && attribute.value.is_none() && attribute.usage.literals.is_empty());
    assert_eq!(references(&attribute), ["var.b"]);
}

#[test]
fn defaults_and_files_of_values_hold_no_templates() {
    let body = config(r#"{"variable": {"v": {"type": "list(string)", "default": ["${a} $${b}"]}}}"#).unwrap();
    let rewritten = native(&body.blocks[0].to_string());
    for body in [&body.blocks[0].body, &rewritten.blocks[0].body] {
        assert_eq!(body.attribute("default").unwrap().value, Some(json!(["${a} $${b}"])));
        assert_eq!(body.attribute("type").unwrap().source, "list(string)");
    }
    let body = values(r#"{"//": "note", "variable": "${a}\u0021"}"#).unwrap();
    assert_eq!((outline(&body).as_str(), body.text("variable")), ("variable", Some("${a}!")));
    assert_eq!(body.attributes[0].source, r#""${a}\u0021""#);
}

#[test]
fn the_source_of_a_template_means_the_same_in_native_syntax() {
    let source = local(json!({"${var.k}": ["\"\\\n${f(\"x\")} $${y}"]})).source;
    assert_eq!(source, r#"{"${var.k}" = ["\"\\\n${f("x")} \u0024{y}"]}"#);
    assert_eq!(references(&attribute(&source)), ["var.k"]);
}

#[test]
fn strings_are_addresses_only_where_the_engine_expects_them() {
    let resource = json!({"depends_on": ["t.a"], "input": "t.b", "lifecycle": {"replace_triggered_by": ["t.c"]},
        "nested": {"//": "${t.d}", "value": "${t.e}"}});
    let body = config(&json!({"resource": {"t": {"r": resource}}, "locals": {"provider": "t.f"}}).to_string()).unwrap();
    assert_eq!(body.all_attributes().into_iter().flat_map(references).collect::<Vec<_>>(), ["t.a", "t.e", "t.c"]);
    assert_eq!(body.blocks[1].body.text("provider"), Some("t.f"));
}

#[test]
fn literals_follow_the_rules_of_native_syntax() {
    let expression = json!({"a": ["b", 2, "part-${f(\"c\")}", "${sensitive(\"s\")}"], "token": {"s": 1}, "${k}": "s",
        "//": "s"});
    assert_eq!(local(expression).usage.literals, ["a", "b", "2", "c", "token"]);
    assert!(values(r#"{"password": "s"}"#).unwrap().attributes[0].usage.literals.is_empty());
}

#[test]
fn what_the_engine_rejects_is_unknown() {
    let too_deep = format!("{{\"a\": {}{}}}", "[".repeat(5000), "]".repeat(5000));
    for text in ["", "\u{feff}{}", r#"{"a": 1,}"#, "1", &too_deep] {
        assert!(values(text).is_none(), "{text}");
    }
    assert_eq!(values(r#"{"a": {"b": 1, "b": 2}}"#).unwrap().attributes[0].value, None);
}
