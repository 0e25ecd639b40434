//! The strings that are evidently no secret, because anybody who can read the project or its plain variables sees them.

use std::collections::HashMap;

use serde_json::Value;

use super::address::qualified;
use super::config::ModuleCall;
use super::credentials::is_credential;
use super::hcl::{self, Block};
use super::variables::Declarations;

/// The strings, numbers and keys in the value of a plain variable, apart from what is named like a credential.
pub fn strings_in(name: &str, value: &Value) -> Vec<String> {
    match value {
        _ if is_credential(name) => Vec::new(),
        Value::Array(items) => items.iter().flat_map(|item| strings_in(name, item)).collect(),
        Value::Object(entries) => {
            entries.iter().flat_map(|(key, item)| strings_in(key, item).into_iter().chain([key.clone()])).collect()
        }
        Value::String(text) => {
            hcl::collection_in(text).map_or_else(|| vec![text.clone()], |collection| strings_in(name, &collection))
        }
        scalar => hcl::scalar_text(scalar).into_iter().collect(),
    }
}

/// The literals in a configuration, apart from those that are written there as secrets: in a sensitive variable or
/// output, in the argument for a module's sensitive variable, or under the name of a credential.
pub fn literals_in(tree: &[ModuleCall]) -> Vec<String> {
    let declarations: HashMap<&str, Declarations> =
        tree.iter().map(|call| (call.address.as_str(), Declarations::of(&call.module))).collect();
    let mut literals = Vec::new();
    for call in tree {
        let own = &declarations[call.address.as_str()];
        let is_sensitive_output = |name: &str| {
            let mut blocks = call.module.blocks_of("output").filter(|block| block.name() == name);
            blocks.any(|block| block.body.attribute("sensitive").is_some_and(|flag| flag.value != Some(false.into())))
        };
        let is_secret = |block: &Block, argument: &str| match block.kind.as_str() {
            "variable" => own.is_secret(block.name()) || is_credential(block.name()),
            "output" => is_sensitive_output(block.name()) || is_credential(block.name()),
            "module" => {
                let called = qualified(&call.address, &format!("module.{}", block.name()));
                declarations.get(called.as_str()).is_none_or(|inner| inner.is_secret(argument))
            }
            _ => false,
        };
        for (_, block) in call.module.blocks() {
            let plain = block.body.all_attributes().into_iter().filter(|attribute| !is_secret(block, &attribute.name));
            literals.extend(plain.flat_map(|attribute| attribute.usage.literals.iter().cloned()));
        }
    }
    literals
}
