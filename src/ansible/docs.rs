//! A module's manual, rendered for `ansible-doc` and as Markdown.

use serde_json::{Map, Value, json};

use super::spec::{Kind, Spec};

/// Everything that is said of a module, in Markdown. All forms of its documentation are made from this.
pub struct Manual {
    pub name: &'static str,
    pub summary: &'static str,
    pub description: &'static [&'static str],
    /// In groups, so that modules can share some.
    pub options: &'static [&'static [Spec]],
    pub results: &'static [ResultKey],
    /// Tasks in YAML.
    pub examples: &'static str,
}

/// Name, type, when it is returned, description.
pub struct ResultKey(pub &'static str, pub &'static str, pub &'static str, pub &'static str);

const GENERATED: &str = "Generated from the option definitions by `make docs`. Do not edit.";

impl Manual {
    pub fn specs(&self) -> Vec<Spec> {
        self.options.concat()
    }

    /// The sidecar file for `ansible-doc -M`. JSON is YAML too.
    pub fn sidecar(&self) -> String {
        let documentation: Value = self.documentation().into_iter().collect();
        let page = json!({"DOCUMENTATION": documentation, "EXAMPLES": self.examples, "RETURN": self.returns()});
        format!("# {GENERATED}\n{page:#}\n")
    }

    /// The same as Python, the only form that every supported Ansible reads in a collection.
    pub fn python(&self) -> String {
        let (examples, returns) = (self.examples, self.returns());
        // `ansible-doc -l` does not parse the page. It looks for a line that starts with `short_description:`.
        let lines = self.documentation().map(|(key, value)| format!("{key}: {value:#}"));
        let documentation = lines.join("\n");
        format!(
            r#"# {GENERATED}

import json

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
{documentation}
"""

EXAMPLES = r"""
{examples}"""

RETURN = r"""
{returns:#}
"""


def main() -> None:
    """Only ansible-lint calls this, to check a task's arguments. The action plugin runs an executable instead."""
    options = json.loads(DOCUMENTATION.partition("\noptions: ")[2].replace('"suboptions"', '"options"'))
    AnsibleModule(options).fail_json(msg="This module must be run through its action plugin")


if __name__ == "__main__":
    main()
"#
        )
    }

    pub fn markdown(&self) -> String {
        let mut page = format!("<!-- {GENERATED} -->\n# The `{}` module\n\n", self.name);
        page += &self.description.join("\n\n");
        page +=
            &format!("\n\n```yaml\n{}```\n\n## Options\n\n| Option | Type | Meaning |\n|---|---|---|\n", self.examples);
        for spec in self.specs() {
            let alias = spec.alias.map(|alias| format!(" (alias `{alias}`)")).unwrap_or_default();
            let default = spec.default.map(|value| format!(", default `{value}`")).unwrap_or_default();
            let required = if spec.required { ", required" } else { "" };
            let kind = kind_in_words(spec.kind);
            page += &format!("| `{}`{alias} | {kind}{required}{default} | {} |\n", spec.name, spec.doc.trim());
        }
        page += "\n## Results\n\n| Key | Type | Returned | Content |\n|---|---|---|---|\n";
        for ResultKey(name, kind, returned, doc) in self.results {
            page += &format!("| `{name}` | {kind} | {returned} | {doc} |\n");
        }
        page
    }

    /// The options come last, so that the Python page can read them as JSON.
    fn documentation(&self) -> [(&'static str, Value); 5] {
        [
            ("module", self.name.into()),
            ("short_description", self.summary.into()),
            ("description", self.description.iter().map(|text| markup(text)).collect()),
            ("author", json!(["The ansible-terraform maintainers"])),
            ("options", describe_options(&self.specs())),
        ]
    }

    fn returns(&self) -> Value {
        let describe = |ResultKey(name, kind, returned, doc): &ResultKey| {
            (*name, json!({"description": markup(doc), "type": kind, "returned": returned.replace('`', "")}))
        };
        self.results.iter().map(describe).collect()
    }
}

/// A Python file of documentation fragments, one for each named table of options. Plugins take their options from it.
pub fn fragments(tables: &[(&str, &[Spec])]) -> String {
    let fragment = |(name, specs): &(&str, &[Spec])| {
        format!("    {name} = r\"\"\"\n{:#}\n\"\"\"\n", json!({"options": describe_options(specs)}))
    };
    let fragments: Vec<String> = tables.iter().map(fragment).collect();
    format!("# {GENERATED}\n\n\nclass ModuleDocFragment:\n{}", fragments.join("\n"))
}

fn describe_options(specs: &[Spec]) -> Value {
    specs.iter().map(|spec| (spec.name, describe_option(spec))).collect()
}

fn describe_option(spec: &Spec) -> Map<String, Value> {
    let mut entry = Map::new();
    let mut put = |key: &str, value: Value| entry.insert(key.into(), value);
    put("description", markup(spec.doc.trim()).into());
    put("type", type_name(spec.kind).into());
    if spec.required {
        put("required", true.into());
    }
    if let Some(default) = spec.default {
        put("default", serde_json::from_str(default).unwrap_or_else(|_| default.into()));
    }
    if let Some(alias) = spec.alias {
        put("aliases", json!([alias]));
    }
    if let Kind::Choice(choices) = spec.kind {
        put("choices", json!(choices));
    }
    if let Kind::List(element) = spec.kind {
        put("elements", type_name(*element).into());
        if let Kind::Record(fields) = element {
            put("suboptions", describe_options(fields));
        }
    }
    entry
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "bool",
        Kind::Int(_) => "int",
        Kind::Str | Kind::Choice(_) => "str",
        Kind::Path => "path",
        Kind::Dict | Kind::Record(_) => "dict",
        Kind::List(_) => "list",
        Kind::Raw => "raw",
    }
}

fn kind_in_words(kind: Kind) -> String {
    match kind {
        Kind::Choice(choices) => format!("`{}`", choices.join("`, `")),
        Kind::Record(fields) => {
            format!("`{{{}}}`", fields.iter().map(|field| field.name).collect::<Vec<_>>().join(", "))
        }
        Kind::List(element) => format!("list of {}", kind_in_words(*element)),
        _ => type_name(kind).into(),
    }
}

/// Backticks become Ansible's `C()`.
fn markup(text: &str) -> String {
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { format!("C({part})") } else { part.into() })
        .collect()
}
