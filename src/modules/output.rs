//! The `terraform_output` module.

use anyhow::{Context, Result, ensure};

use super::reading::{self, StateOptions};
use crate::ansible::call::Mode;
use crate::ansible::docs::{Manual, ResultKey};
use crate::ansible::reply::Reply;
use crate::ansible::spec::Kind::{Bool, Choice, Str};
use crate::ansible::spec::options;
use crate::engine::environment::Environment;
use crate::model::hcl::scalar_text;
use crate::model::snapshot::Snapshot;
use crate::notice::Notice;
use crate::project::reader::{Extent, Reader};
use crate::secrets::structured::hide_sensitive;

options! {
    /// The options besides those that name the state.
    pub struct Options {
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
        "Returns a project's outputs from its state. It installs no provider, changes and creates nothing, and runs in check mode. It works in a fresh checkout, or with `backend_type` in none at all.",
    ],
    options: &[StateOptions::SPECS, Options::SPECS],
    examples: "\
- name: Read one output
  ferric.terraform.terraform_output:
    project_path: network
    name: vpc_id
  register: vpc

- name: Read all outputs of a state, with no checkout
  ferric.terraform.terraform_output:
    backend_type: s3
    backend_config: {bucket: states, key: staging/network.tfstate, region: eu-west-1}
    hide_sensitive_outputs: true
  register: network
",
    results: &[
        ResultKey(
            "outputs",
            "dict",
            "without `name`",
            "Each output's `sensitive`, `type` and `value`, as `output -json` prints them.",
        ),
        ResultKey("value", "raw", "with `name`", "The value of that output."),
        reading::BACKEND,
        reading::STEPS,
    ],
};

pub fn run(state: StateOptions, options: Options, mode: Mode, environment: &Environment) -> Result<Reply> {
    ensure!(
        options.format == "json" || options.name.is_some(),
        Notice::plain("format is raw but all of the following are missing: name")
    );
    reading::reply(state, environment, |reader, reply| answer(&options, mode, reader, reply))
}

fn answer(options: &Options, mode: Mode, reader: &mut Reader, reply: &mut Reply) -> Result<()> {
    let outputs = match options.hide_sensitive_outputs {
        true => {
            // An output can be an unmarked copy of any resource's secret.
            let snapshot = Snapshot::of(reader.read(Extent::Resources)?.stored);
            reader.transcript.secrets.learn_state(&snapshot);
            hide_sensitive(snapshot.outputs().clone(), &reader.transcript.secrets)
        }
        false => reader.outputs()?,
    };
    reply.register_secrets(mode, || reading::registrable_outputs(&outputs, options.name.as_slice(), reader));
    let Some(name) = &options.name else {
        reply.fields.insert("outputs".into(), outputs.into());
        return Ok(());
    };
    match reading::output_named(&outputs, name)?.get("value") {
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
