//! Terragrunt units.

use super::{Project, TERRAGRUNT, tool};

impl Project {
    /// A unit whose `terragrunt.hcl` is `settings`. Its state is `../unit.tfstate`, outside Terragrunt's cache.
    pub fn unit(engine: &str, main: &str, settings: &str) -> Self {
        let mut project = Self::new(TERRAGRUNT, main);
        let state = project.outside("unit.tfstate");
        project.env("TG_TF_PATH", tool(engine)).write("terragrunt.hcl", settings);
        project.write("backend.tf", format!("terraform {{\n  backend \"local\" {{ path = {state:?} }}\n}}\n"));
        project
    }
}
