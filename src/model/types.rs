//! A variable's type, for telling whether two spellings of a value are the same to the engine.

use serde_json::{Map, Value};

use super::hcl;

/// A type constraint, with each call such as `list(string)` as `["list", "string"]`. Null stands for any type.
#[derive(Clone, Default)]
pub struct Type(Value);

impl Type {
    /// `None` if we cannot read the expression.
    pub fn parse(expression: &str) -> Option<Self> {
        hcl::constant_of(&as_constant(expression)).map(Self)
    }

    /// Equal for two values that the engine would convert to the same one.
    pub fn canonical(&self, value: &Value) -> Value {
        canonical(&self.0, value)
    }
}

/// Rewrites calls as lists and bare words as strings, which the reader of constants can then take.
fn as_constant(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => {
                1 + rest[1..]
                    .char_indices()
                    .scan(false, |is_escaped, (at, c)| {
                        let closes = c == '"' && !*is_escaped;
                        *is_escaped = c == '\\' && !*is_escaped;
                        Some((at, closes))
                    })
                    .find(|(_, closes)| *closes)
                    .map_or(rest.len() - 1, |(at, _)| at + 1)
            }
            _ if first == '#' || rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ if first.is_alphanumeric() || first == '_' => {
                rest.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).unwrap_or(rest.len())
            }
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        let is_word = (first.is_alphabetic() || first == '_') && !matches!(token, "true" | "false" | "null");
        rest = after;
        match after.trim_start().strip_prefix('(') {
            Some(arguments) if is_word => (text, rest) = (format!("{text}[\"{token}\","), arguments),
            _ if is_word => text += &format!("\"{token}\""),
            _ => text += if token == ")" { "]" } else { token },
        }
    }
    text
}

fn canonical(kind: &Value, value: &Value) -> Value {
    let (name, inner) = (kind.as_str().or(kind[0].as_str()).unwrap_or("any"), &kind[1]);
    match (name, value) {
        ("optional", Value::Null) if !kind[2].is_null() => canonical(inner, &kind[2]),
        ("optional", _) => canonical(inner, value),
        ("set", Value::Array(items)) => {
            let mut members: Vec<Value> = items.iter().map(|item| canonical(inner, item)).collect();
            members.sort_by_cached_key(Value::to_string);
            members.dedup();
            members.into()
        }
        ("tuple", Value::Array(items)) => {
            items.iter().enumerate().map(|(index, item)| canonical(&inner[index], item)).collect()
        }
        (_, Value::Array(items)) => items.iter().map(|item| canonical(inner, item)).collect(),
        // The engine drops the attributes that the type lacks.
        ("object", Value::Object(_)) if inner.is_object() => {
            let attributes = inner.as_object().into_iter().flatten();
            sorted(attributes.map(|(name, kind)| (name.clone(), canonical(kind, &value[name]))))
        }
        (_, Value::Object(entries)) => {
            sorted(entries.iter().map(|(key, item)| (hcl::normalised(key).into(), canonical(inner, item))))
        }
        ("bool", Value::String(text)) if text == "0" || text == "1" => (text == "1").to_string().into(),
        (_, scalar) => match hcl::scalar_text(scalar) {
            // Our reader gives a number its one full spelling.
            Some(text) if name == "number" || scalar.is_number() => {
                hcl::constant_of(&text).as_ref().and_then(hcl::scalar_text).unwrap_or(text).into()
            }
            Some(text) => hcl::normalised(&text).as_ref().into(),
            None => Value::Null,
        },
    }
}

fn sorted(entries: impl Iterator<Item = (String, Value)>) -> Value {
    let mut object: Map<String, Value> = entries.collect();
    object.sort_keys();
    object.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_compared_as_the_engine_converts_them() {
        let object = "object({\n a = number # (first)\n b = optional(set(string), [\"x)\"])\n c = optional(bool)\n})";
        for (kind, a, b, is_same) in [
            ("number", json!("5.0"), json!(5), true),
            ("string", json!("5.0"), json!(5), false),
            ("string", json!(true), json!("true"), true),
            ("bool", json!("1"), json!(true), true),
            ("list(string)", json!([1, "b"]), json!(["1", "b"]), true),
            ("list(string)", json!(["a", "b"]), json!(["b", "a"]), false),
            ("set(number)", json!([2, "1", 1]), json!([1, 2]), true),
            ("map(any)", json!({"a": 1, "b": 2}), json!({"b": 2, "a": 1}), true),
            ("map(any)", json!({"a": 1}), json!({"a": 1, "b": null}), false),
            ("tuple([number, string])", json!(["1.0", "1.0"]), json!([1, "1.0"]), true),
            (object, json!({"a": "1", "extra": 0}), json!({"a": 1, "b": ["x)"], "c": null}), true),
            (object, json!({"a": 1}), json!({"a": 1, "b": []}), false),
            ("any", json!("pa\u{308}"), json!("p\u{e4}"), true),
        ] {
            let parsed = Type::parse(kind).unwrap();
            assert_eq!(parsed.canonical(&a) == parsed.canonical(&b), is_same, "{kind}: {a} and {b}");
        }
    }
}
