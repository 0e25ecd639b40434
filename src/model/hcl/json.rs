//! JSON syntax. It does not mark blocks, so the engine's schema for the blocks that we read is repeated here.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Attribute, Block, Body, Lines, Usage, encode, native};

const BARE_EXPRESSIONS: [&str; 4] = ["depends_on", "provider", "providers", "replace_triggered_by"];

pub(super) fn config(text: &str) -> Option<Body> {
    Reader { text, lines: Lines::of(text), has_templates: true }.file()
}

pub(super) fn values(text: &str) -> Option<Body> {
    Reader { text, lines: Lines::of(text), has_templates: false }.file()
}

/// How many labels a block has, if `name` is a block inside one of kind `parent`.
fn label_count(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "resource" | "data" | "ephemeral") | ("encryption", "key_provider" | "method") => Some(2),
        ("", "variable" | "output" | "module" | "provider") | ("terraform", "backend") => Some(1),
        ("", _) | ("terraform", "cloud" | "encryption") | ("cloud" | "backend", "workspaces") => Some(0),
        ("encryption", "state" | "plan") => Some(0),
        _ => None,
    }
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
    has_templates: bool,
}

impl<'a> Reader<'a> {
    fn file(&self) -> Option<Body> {
        let mut whole = Body::default();
        for object in one_or_many(serde_json::from_str(self.text).ok()?)? {
            let body = self.body(object, if self.has_templates { "" } else { "values" })?;
            whole.attributes.extend(body.attributes);
            whole.blocks.extend(body.blocks);
        }
        Some(whole)
    }

    fn line(&self, raw: &RawValue) -> usize {
        self.lines.at(raw.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn body(&self, object: &'a RawValue, kind: &str) -> Option<Body> {
        let mut body = Body::default();
        for (name, raw) in entries(object)?.into_iter().filter(|(name, _)| name != "//") {
            match label_count(kind, &name) {
                Some(labels) => self.blocks(raw, &name, &[], labels, &mut body.blocks)?,
                None => body.attributes.push(self.attribute(name, raw)?),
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
        for object in one_or_many(raw)? {
            if labels.len() == wanted {
                let body = self.body(object, kind)?;
                into.push(Block { kind: kind.into(), labels: labels.into(), line: self.line(object), body });
                continue;
            }
            for (label, inner) in entries(object)? {
                self.blocks(inner, kind, &[labels, &[label]].concat(), wanted, into)?;
            }
        }
        Some(())
    }

    fn attribute(&self, name: String, raw: &'a RawValue) -> Option<Attribute> {
        let value: Value = serde_json::from_str(raw.get()).ok()?;
        let mut usage = Usage::default();
        if self.has_templates {
            self.scan(raw, BARE_EXPRESSIONS.contains(&name.as_str()), &mut usage)?;
        }
        let source = match value.as_str() {
            _ if !self.has_templates => raw.get().into(),
            Some(template) if !usage.references.is_empty() && template.contains("${") => format!("\"{template}\""),
            _ => encode(&value),
        };
        Some(Attribute { name, source, value: usage.references.is_empty().then_some(value), usage })
    }

    fn scan(&self, raw: &'a RawValue, is_bare: bool, usage: &mut Usage) -> Option<()> {
        match raw.get().as_bytes().first()? {
            b'"' => {
                native::scan_string(&serde_json::from_str::<String>(raw.get()).ok()?, is_bare, self.line(raw), usage)
            }
            b'[' => one_or_many(raw)?.into_iter().try_for_each(|item| self.scan(item, is_bare, usage))?,
            b'{' => {
                for (key, item) in entries(raw)?.into_iter().filter(|(key, _)| key != "//") {
                    native::scan_string(&key, false, self.line(item), usage);
                    self.scan(item, is_bare || key == "replace_triggered_by", usage)?;
                }
            }
            _ => {}
        }
        Some(())
    }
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
