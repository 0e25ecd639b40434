//! What these tests expect of syntax and of constants is what Terraform 1.15 and OpenTofu 1.11 do.

mod constants;
mod json;
mod structure;
mod usage;

use super::{Attribute, Body};

#[track_caller]
fn native(text: &str) -> Body {
    super::native::file(text.as_bytes()).unwrap_or_else(|| panic!("unread: {text}"))
}

#[track_caller]
fn attribute(expression: &str) -> Attribute {
    native(&format!("a = {expression}\n")).attributes.remove(0)
}

/// Each attribute as its name, and each block as `kind.label{content}`.
fn outline(body: &Body) -> String {
    let blocks = body.blocks.iter().map(|block| {
        let labels: String = block.labels.iter().map(|label| format!(".{label}")).collect();
        format!("{}{labels}{{{}}}", block.kind, outline(&block.body))
    });
    body.attributes.iter().map(|attribute| attribute.name.clone()).chain(blocks).collect::<Vec<_>>().join(" ")
}

fn references(attribute: &Attribute) -> Vec<String> {
    attribute.usage.references.iter().map(|reference| reference.names.join(".")).collect()
}
