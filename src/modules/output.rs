//! The `terraform_output` module.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::ansible::docs::{Manual, ResultKey};
use crate::ansible::reply::Reply;
use crate::ansible::spec::Kind::{Bool, Choice, Path, Str};
use crate::ansible::spec::options;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::model::hcl::scalar_text;
use crate::notice::Notice;
use crate::project::reader::{Reader, StateOptions};
use crate::secrets::structured::hide_sensitive;

options! {
    /// The options as typed.
    pub struct Options {
        /// The folder of the root module. Required unless `state_file` is given.
        project_path: Option<PathBuf> = Path,
        /// A state file to read instead of the project's state, relative to the project if there is one.
        state_file: Option<PathBuf> = Path,
        /// A workspace that exists. Unset, it is `TF_WORKSPACE`, or else `default`.
        workspace: Option<String> = Str,
        /// The engine, as for the `terraform` module. It runs only for remote or encrypted state.
        binary_path: Option<PathBuf> = Path,
        /// Return just this output, as `value`.
        name: Option<String> = Str,
        /// With `raw`, which needs `name`, a string, number or boolean is returned as text.
        format: String = Choice(&["json", "raw"]) => default("json"),
        /// Leave the values of sensitive outputs out of the result, and mask copies of secrets in the others.
        hide_sensitive_outputs: bool = Bool => default("false"),
    }
}

pub const MANUAL: Manual = Manual {
    name: "terraform_output",
    summary: "Read the outputs of a Terraform or OpenTofu project",
    description: &[
        "Returns a project's outputs from its state. It changes and creates nothing, and runs in check mode.",
    ],
    options: Options::SPECS,
    examples: "\
- name: Read one output
  ferric.terraform.terraform_output:
    project_path: network
    name: vpc_id
  register: vpc
",
    results: &[
        ResultKey(
            "outputs",
            "dict",
            "without `name`",
            "Each output's `sensitive`, `type` and `value`, as `output -json` prints them.",
        ),
        ResultKey("value", "raw", "with `name`", "The value of that output."),
        ResultKey("steps", "list", "always", "`command`, `rc` and `seconds` of each process that ran."),
    ],
};

/// The reply of a task that ran nothing, without its message.
pub fn blank() -> Reply {
    let mut reply = Reply::default();
    reply.set("changed", false);
    reply.set("steps", [(); 0]);
    reply
}

pub fn run(options: Options, environment: &Environment) -> Result<Reply> {
    ensure!(
        options.format == "json" || options.name.is_some(),
        Notice::plain("format is raw but all of the following are missing: name")
    );
    let state = StateOptions {
        project_path: options.project_path.as_deref(),
        state_file: options.state_file.as_deref(),
        workspace: options.workspace.as_deref(),
        binary_path: options.binary_path.as_deref(),
    };
    let mut reader = Reader::new(state, environment)?;
    let mut reply = blank();
    if let Err(error) = answer(&options, &mut reader, &mut reply) {
        reply.failure = Some(reader.explain(&error));
        if let Some(failure) = error.downcast_ref::<Failure>() {
            reply.set("rc", failure.rc());
            reply.set("cmd", &failure.run.command);
        }
    }
    reply.set("steps", reader.engine.runner.steps());
    reply.warnings.append(&mut reader.transcript.warnings());
    Ok(reply)
}

fn answer(options: &Options, reader: &mut Reader, reply: &mut Reply) -> Result<()> {
    let outputs = match options.hide_sensitive_outputs {
        true => hide_sensitive(reader.outputs_and_secrets()?, &reader.transcript.secrets),
        false => reader.outputs()?,
    };
    let Some(name) = &options.name else {
        reply.fields.insert("outputs".into(), outputs.into());
        return Ok(());
    };
    let names = if outputs.is_empty() { "none".into() } else { outputs.keys().cloned().collect::<Vec<_>>().join(", ") };
    let output = outputs
        .get(name)
        .context(Notice::new("There is no such output", format!(": {name}. The outputs are: {names}")))?;
    match output.get("value") {
        Some(value) if options.format == "raw" => {
            reply.set(
                "value",
                scalar_text(value)
                    .context(Notice::plain("format: raw takes only a string, number or boolean; use json"))?,
            );
        }
        Some(value) => reply.set("value", value),
        None => reply
            .warnings
            .push(Notice::plain("The output is sensitive, so hide_sensitive_outputs leaves out its value")),
    }
    Ok(())
}
