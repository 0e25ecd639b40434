//! Mistakes in the option `variables` that the engine would let pass.

use anyhow::{Result, bail};

use crate::ansible::spec::closest;
use crate::model::hcl::{self, Body};
use crate::notice::Notice;
use crate::project::open::Project;

/// The values reach the engine in a file, and there it only warns of an undeclared variable.
pub fn refuse_undeclared(project: &Project) -> Result<()> {
    let declarations = &project.values.declarations;
    let describe = |name: &String| match closest(name, declarations.names()) {
        Some(meant) => format!("{name} (did you mean {meant}?)"),
        None => name.clone(),
    };
    let is_undeclared = |name: &&String| declarations.is_undeclared(name) || !hcl::is_identifier(name);
    let undeclared: Vec<String> = project.source.variables.keys().filter(is_undeclared).map(describe).collect();
    if !undeclared.is_empty() {
        bail!(Notice::listing("Value for undeclared variable. The root module does not declare", undeclared));
    }
    Ok(())
}

pub fn warn_of_overridden(project: &mut Project) {
    let source = project.source;
    for file in source.variables_files.iter().filter(|_| !source.variables.is_empty()) {
        let names =
            Body::read_values(file).into_iter().flat_map(|body| body.attributes).map(|attribute| attribute.name);
        let overridden: Vec<String> = names.filter(|name| source.variables.contains_key(name)).collect();
        if !overridden.is_empty() {
            let detail = format!(": {} sets {}", file.display(), overridden.join(", "));
            project.transcript.warn(Notice::new("A file in variables_files wins over variables", detail));
        }
    }
}
