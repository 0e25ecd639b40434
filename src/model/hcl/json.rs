//! JSON syntax. It does not mark blocks, so the engine's schema for its own blocks is repeated here.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::body::{Attribute, Block, Body, Usage};
use super::cursor::DEEPEST;
use super::expression::{Parser, is_expression};
use super::number;
use super::text::{Lines, normalised};
use super::write::quote;

/// Stand in for the kind of the enclosing block at the top of a file.
const CONFIG_FILE: &str = "configuration file";
const VALUES_FILE: &str = "file of values";

const COMMENT_KEY: &str = "//";

pub fn config(text: &str) -> Option<Body> {
    Reader { text, lines: Lines::of(text) }.file(CONFIG_FILE)
}

pub fn values(text: &str) -> Option<Body> {
    Reader { text, lines: Lines::of(text) }.file(VALUES_FILE)
}

/// How many labels a block has, if `name` is a block inside one of kind `parent`.
fn label_count(parent: &str, name: &str) -> Option<usize> {
    Some(match (parent, name) {
        (CONFIG_FILE, "resource" | "data" | "ephemeral" | "action")
        | ("check", "data")
        | ("encryption", "key_provider" | "method") => 2,
        (CONFIG_FILE, "variable" | "output" | "module" | "provider" | "check")
        | ("terraform", "backend" | "provider_meta" | "state_store")
        | ("state_store", "provider")
        | ("resource" | "removed", "provisioner")
        | ("remote_state_data_sources", "remote_state_data_source") => 1,
        (CONFIG_FILE, _)
        | ("terraform", "cloud" | "encryption" | "required_providers")
        | ("cloud" | "backend", "workspaces")
        | ("backend", "exec")
        | ("encryption", "state" | "plan" | "remote_state_data_sources")
        | ("state" | "plan", "fallback")
        | ("remote_state_data_sources", "default")
        | ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
        | ("resource" | "removed" | "provisioner", "connection")
        | ("lifecycle", "precondition" | "postcondition" | "action_trigger")
        | ("output", "precondition")
        | ("variable", "validation")
        | ("check", "assert") => 0,
        _ => return None,
    })
}

/// What the engine takes the strings of an attribute for.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Text,
    Templates,
    /// Expressions with no `${}` around them.
    Addresses,
}

impl Strings {
    fn of(parent: &str, name: &str) -> Self {
        match (parent, name) {
            (VALUES_FILE | "variable", _) | ("output", "description") => Self::Text,
            ("resource" | "data" | "ephemeral" | "action" | "import", "provider")
            | ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
            | ("module", "providers")
            | ("lifecycle", "replace_triggered_by")
            | ("action_trigger", "actions") => Self::Addresses,
            _ => Self::Templates,
        }
    }
}

struct Expression {
    value: Option<Value>,
    /// In native syntax.
    source: String,
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
}

impl<'a> Reader<'a> {
    fn file(&self, kind: &str) -> Option<Body> {
        self.body(serde_json::from_str(self.text).ok()?, kind)
    }

    fn line(&self, raw: &RawValue) -> usize {
        self.lines.at(raw.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn body(&self, objects: &'a RawValue, kind: &str) -> Option<Body> {
        let mut body = Body::default();
        for object in one_or_many(objects)? {
            for (name, raw) in entries(object)?.into_iter().filter(|(name, _)| name != COMMENT_KEY) {
                match label_count(kind, &name) {
                    Some(labels) => self.blocks(raw, &name, &[], labels, &mut body.blocks)?,
                    None => body.attributes.push(self.attribute(kind, name, raw)?),
                }
            }
        }
        Some(body)
    }

    fn blocks(
        &self,
        raw: &'a RawValue,
        kind: &str,
        labels: &[String],
        wanted: usize,
        into: &mut Vec<Block>,
    ) -> Option<()> {
        if labels.len() == wanted && raw.get() == "null" {
            return Some(());
        }
        for object in one_or_many(raw)? {
            if labels.len() == wanted {
                into.push(Block::new(kind, labels.into(), self.line(object), self.body(object, kind)?));
                continue;
            }
            for (label, inner) in entries(object)? {
                self.blocks(inner, kind, &[labels, &[label]].concat(), wanted, into)?;
            }
        }
        Some(())
    }

    fn attribute(&self, parent: &str, name: String, raw: &'a RawValue) -> Option<Attribute> {
        let mut usage = Usage::default();
        let Expression { value, source } = self.expression(raw, Strings::of(parent, &name), 0, &mut usage)?;
        usage.withhold_credentials(Some(&name), 0);
        let source = match (parent, name.as_str(), &value) {
            (VALUES_FILE, ..) => raw.get().into(),
            ("variable", "type", Some(Value::String(bare))) if is_expression(bare) => bare.clone(),
            _ => source,
        };
        Some(Attribute { name, source, value, usage })
    }

    fn expression(&self, raw: &'a RawValue, strings: Strings, depth: usize, usage: &mut Usage) -> Option<Expression> {
        let written = raw.get();
        let value = match written.as_bytes().first().filter(|_| depth < DEEPEST)? {
            b'"' => {
                return Some(string(&serde_json::from_str::<String>(written).ok()?, strings, self.line(raw), usage));
            }
            b'{' => return self.object(raw, strings, depth + 1, usage),
            b'[' => {
                let (mut values, mut sources) = (Vec::new(), Vec::new());
                for item in one_or_many(raw)? {
                    let item = self.expression(item, strings, depth + 1, usage)?;
                    values.push(item.value);
                    sources.push(item.source);
                }
                let source = format!("[{}]", sources.join(", "));
                return Some(Expression { value: values.into_iter().collect(), source });
            }
            b'n' => Some(Value::Null),
            b't' | b'f' => Some((written == "true").into()),
            _ => number::value(written).ok()?.inspect(|number| usage.note_literal(number)),
        };
        Some(Expression { value, source: written.into() })
    }

    fn object(&self, raw: &'a RawValue, strings: Strings, depth: usize, usage: &mut Usage) -> Option<Expression> {
        let key_strings = if strings == Strings::Text { Strings::Text } else { Strings::Templates };
        let (mut values, mut is_constant, mut sources) = (Map::new(), true, Vec::new());
        for (key, item) in entries(raw)? {
            // The object may be a provider's block, where this key is a comment, so it must make no dependency.
            let mut ignored = Usage::default();
            let usage = if key == COMMENT_KEY { &mut ignored } else { &mut *usage };
            let key = string(&key, key_strings, self.line(item), usage);
            let name = key.value.as_ref().and_then(Value::as_str);
            let literals_before = usage.literals.len();
            let item = self.expression(item, strings, depth, usage)?;
            usage.withhold_credentials(name, literals_before);
            sources.push(format!("{} = {}", key.source, item.source));
            // Only blocks may repeat a key.
            is_constant &=
                name.zip(item.value).is_some_and(|(name, value)| values.insert(name.into(), value).is_none());
        }
        Some(Expression { value: is_constant.then_some(values.into()), source: format!("{{{}}}", sources.join(", ")) })
    }
}

fn string(text: &str, strings: Strings, line: usize, usage: &mut Usage) -> Expression {
    let line_at = |_| line;
    let mut parser = Parser::new(text, &line_at);
    let source = if strings == Strings::Addresses && is_expression(text) {
        parser.expression().map(|_| quote(text))
    } else if strings != Strings::Text && (text.contains("${") || text.contains("%{")) {
        // Even a mere `$${` has no sure value: in a backend block it is text to Terraform and an escape to OpenTofu.
        parser.json_template()
    } else {
        let value = normalised(text).into();
        usage.note_literal(&value);
        return Expression { value: Some(value), source: quote(text) };
    };
    let Ok(source) = source else {
        usage.is_unread = true;
        return Expression { value: None, source: quote(text) };
    };
    usage.references.extend(parser.usage.references);
    usage.literals.extend(parser.usage.literals);
    usage.is_volatile |= parser.usage.is_volatile;
    Expression { value: None, source }
}

fn one_or_many(raw: &RawValue) -> Option<Vec<&RawValue>> {
    if raw.get().starts_with('[') { serde_json::from_str(raw.get()).ok() } else { Some(vec![raw]) }
}

/// Not a map: a key may be repeated, and each occurrence counts.
fn entries(object: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    serde_json::Deserializer::from_str(object.get()).deserialize_map(Entries).ok()
}
