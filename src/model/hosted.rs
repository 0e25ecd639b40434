//! How a `cloud` or `remote` block leads to the workspaces of HCP Terraform or Terraform Enterprise.

use serde_json::Value;

use super::backend::Backend;

/// How the block chooses workspaces.
#[derive(Clone, Debug, PartialEq)]
pub enum Mapping {
    /// It names the only one.
    Name(String),
    /// Any with the block's tags.
    Tags,
    /// Any whose name starts with the block's prefix. The engine knows them without that.
    Prefix,
    /// It leaves the name to `TF_WORKSPACE`.
    Open,
}

impl Mapping {
    /// `None` if the backend is not a hosted one.
    pub fn of(backend: &Backend) -> Option<Self> {
        let workspaces = backend.settings.get("workspaces").unwrap_or(&Value::Null);
        let workspaces = workspaces.get(0).unwrap_or(workspaces);
        let text = |name: &str| workspaces[name].as_str().filter(|text| !text.is_empty());
        matches!(backend.kind.as_str(), "cloud" | "remote").then(|| match text("name") {
            Some(name) => Self::Name(name.into()),
            None if text("prefix").is_some() => Self::Prefix,
            None if !workspaces["tags"].is_null() => Self::Tags,
            None => Self::Open,
        })
    }
}
