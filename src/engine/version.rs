//! Which engine this is, and what it can do.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whose engine it is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Product {
    Terraform,
    OpenTofu,
}

/// An engine's product and release. It serialises as the result's `engine`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub name: Product,
    pub version: String,
}

/// Something that came with a certain release of each product.
#[derive(Clone, Copy)]
pub struct Feature {
    terraform: Option<&'static str>,
    opentofu: &'static str,
}

const FIRST_OPENTOFU: &str = "1.6";

impl Feature {
    pub const BASICS: Self = Self::since("0.12", FIRST_OPENTOFU);
    pub const PROVIDER_SOURCES: Self = Self::since("0.13", FIRST_OPENTOFU);
    /// Before this, a change of outputs alone makes an empty plan, and the plan calls every output new.
    pub const PLANNED_OUTPUTS: Self = Self::since("0.14", FIRST_OPENTOFU);
    /// Before this, `graph` takes its plan as a plain argument.
    pub const GRAPH_PLAN_FLAG: Self = Self::since("0.15", FIRST_OPENTOFU);
    pub const REPLACE: Self = Self::since("0.15.2", FIRST_OPENTOFU);
    pub const REFRESH_ONLY: Self = Self::since("0.15.4", FIRST_OPENTOFU);
    pub const MOVED: Self = Self::since("1.1", FIRST_OPENTOFU);
    /// It is built with a Go that heeds `GOMEMLIMIT`.
    pub const MEMORY_LIMIT: Self = Self::since("1.3", FIRST_OPENTOFU);
    pub const IMPORT: Self = Self::since("1.5", FIRST_OPENTOFU);
    /// A `cloud` block that leaves the workspace to `TF_WORKSPACE`.
    pub const OPEN_CLOUD_BLOCK: Self = Self::since("1.2", FIRST_OPENTOFU);
    pub const REMOVED: Self = Self::since("1.7", "1.7");
    pub const REMOVED_LIFECYCLE: Self = Self::since("1.7", "1.10");
    pub const EXCLUDE: Self = Self { terraform: None, opentofu: "1.9" };
    pub const VARIABLES_AT_APPLY: Self = Self::since("1.10", "1.11");
    pub const VARIABLES_AT_INIT: Self = Self::since("1.15", "1.8");
    pub const VARIABLES_EVERYWHERE: Self = Self { terraform: None, opentofu: "1.8" };

    const fn since(terraform: &'static str, opentofu: &'static str) -> Self {
        Self { terraform: Some(terraform), opentofu }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(release) = self.terraform {
            write!(f, "Terraform {release} or ")?;
        }
        write!(f, "OpenTofu {}", self.opentofu)
    }
}

impl Version {
    pub fn has(&self, feature: Feature) -> bool {
        let numbers =
            |release: &str| release.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
        let first = if self.name == Product::OpenTofu { Some(feature.opentofu) } else { feature.terraform };
        first.is_some_and(|first| numbers(&self.version) >= numbers(first))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", if self.name == Product::OpenTofu { "OpenTofu" } else { "Terraform" }, self.version)
    }
}
