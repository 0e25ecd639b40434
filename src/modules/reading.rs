//! What all readers share: the options that name a state, and the part of the reply that says which it was.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use crate::ansible::docs::ResultKey;
use crate::ansible::reply::Reply;
use crate::ansible::spec::Kind::{Dict, List, Path, Str};
use crate::ansible::spec::options;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::model::state::{Outputs, StoredInstance, sensitive_values};
use crate::notice::Notice;
use crate::project::reader::Reader;
use crate::project::source::{self, Source};
use crate::secrets::registrable::registrable;

options! {
    /// The options that name a state, as typed.
    pub struct StateOptions {
        /// The folder of the root module. It need not be initialised. Required unless `state_file` or `backend_type`
        /// is given.
        project_path: Option<PathBuf> = Path,
        /// A workspace that exists. Unset, it is `TF_WORKSPACE`, or else `default`.
        workspace: Option<String> = Str,
        /// A state file to read instead of the project's state, relative to the project if there is one.
        state_file: Option<PathBuf> = Path,
        /// Backend settings, laid over the project's backend block. With no backend option, an initialised project is
        /// read as it was initialised.
        backend_config: Map<String, Value> = Dict,
        /// Files of backend settings. They win over `backend_config`.
        backend_config_files: Vec<PathBuf> = List(&Path),
        /// The type of backend, such as `s3`, to use instead of the project's block or with no project. `cloud` means
        /// a `cloud` block.
        backend_type: Option<String> = Str,
        /// Input variables, for a backend or a state encryption that uses them.
        variables: Map<String, Value> = Dict,
        /// Files of such variables.
        variables_files: Vec<PathBuf> = List(&Path),
        /// The engine, as for the `terraform` module. It runs only for remote or encrypted state.
        binary_path: Option<PathBuf> = Path,
    }
}

pub const BACKEND: ResultKey = ResultKey(
    "backend",
    "dict",
    "once the state is known",
    "The `type` of backend, and the `location` of the state as one line with no credentials.",
);
pub const STEPS: ResultKey =
    ResultKey("steps", "list", "always", "`command`, `rc` and `seconds` of each process that ran.");

impl StateOptions {
    /// With no project, relative paths start from the working directory.
    pub fn into_reader(self, environment: &Environment) -> Result<Reader> {
        ensure!(
            self.project_path.is_some() || self.state_file.is_some() || self.backend_type.is_some(),
            Notice::plain("one of the following is required: project_path, state_file, backend_type")
        );
        let base = Source::at(self.project_path.as_deref().unwrap_or(".".as_ref()))?;
        let existing = |option: &str, typed: PathBuf| {
            let path = base.resolve(&typed);
            source::require_file(option, &path)?;
            Ok(path)
        };
        let all_existing =
            |option, paths: Vec<PathBuf>| paths.into_iter().map(|path| existing(option, path)).collect::<Result<_>>();
        let backend_type = self.backend_type.filter(|kind| !kind.is_empty());
        let source = Source {
            has_no_project: self.project_path.is_none() && backend_type.is_some(),
            workspace: self.workspace,
            state_file: self.state_file.map(|file| existing("state_file", file)).transpose()?,
            backend_config: self.backend_config,
            backend_config_files: all_existing("backend_config_files", self.backend_config_files)?,
            backend_type,
            variables: self.variables,
            variables_files: all_existing("variables_files", self.variables_files)?,
            dir: base.dir.clone(),
        };
        ensure!(
            source.state_file.is_none() || !source.has_backend_options(),
            Notice::plain("state_file cannot be used with backend options: each names a state")
        );
        Ok(Reader::new(source, self.binary_path.as_deref(), environment))
    }
}

/// The reply of a reader that ran nothing, without its message.
pub fn blank_reply() -> Reply {
    let mut reply = Reply::default();
    reply.set("changed", false);
    reply.set("steps", [(); 0]);
    reply
}

/// Runs a reader as a module. `answer` adds its own results to the reply.
pub fn reply(
    options: StateOptions,
    environment: &Environment,
    answer: impl FnOnce(&mut Reader, &mut Reply) -> Result<()>,
) -> Result<Reply> {
    let (mut reader, mut reply) = (options.into_reader(environment)?, blank_reply());
    if let Err(error) = answer(&mut reader, &mut reply) {
        reply.failure = Some(reader.explain(&error));
        if let Some(failure) = error.downcast_ref::<Failure>() {
            reply.set("rc", failure.rc());
            reply.set("cmd", &failure.run.command);
        }
    }
    reader.state_id.iter().for_each(|state| reply.set("backend", state.described()));
    reply.set("steps", reader.engine.runner.steps());
    reply.warnings.append(&mut reader.transcript.warnings());
    Ok(reply)
}

/// A wrong name is an error that lists the right ones.
pub fn output_named<'a>(outputs: &'a Outputs, name: &str) -> Result<&'a Value> {
    outputs.get(name).with_context(|| {
        let names: Vec<&str> = outputs.keys().map(String::as_str).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        Notice::new("There is no such output", format!(": {name}. The outputs are: {names}"))
    })
}

/// What Ansible should hide of the outputs with these names, or with no name, of all.
pub fn registrable_outputs(outputs: &Outputs, names: &[String], reader: &mut Reader) -> Vec<String> {
    let mut returned = outputs.clone();
    returned.retain(|name, _| names.is_empty() || names.contains(name));
    reader.transcript.secrets.learn_marked(sensitive_values(&returned));
    registrable(&returned, &reader.transcript.secrets)
}

/// The error of a reader that needs resources, where the engine told only the outputs.
pub fn resources_are_hidden() -> Notice {
    Notice::plain(
        "Only the outputs of this state can be seen, so its resources are unknown. \
         On HCP Terraform, use a token that may read the whole state",
    )
}

/// All attributes of the instance at `address`, secrets included.
pub fn attributes_of(instance: &StoredInstance, address: &str) -> Result<Value> {
    instance.attributes().with_context(|| {
        Notice::listing(
            "The state has attributes in the flat form from before Terraform 0.12. \
             Apply or refresh it once with 0.12 or later, which converts them",
            [address],
        )
    })
}
