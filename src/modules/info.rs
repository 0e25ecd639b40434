//! The `terraform_info` module.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::reading::{self, StateOptions};
use crate::ansible::call::Mode;
use crate::ansible::docs::{Manual, ResultKey};
use crate::ansible::reply::Reply;
use crate::ansible::spec::Kind::{Bool, List, Str};
use crate::ansible::spec::options;
use crate::engine::environment::Environment;
use crate::model::address::Pattern;
use crate::model::state::{Stored, StoredInstance};
use crate::notice::Notice;
use crate::project::reader::{Extent, Reader};
use crate::project::transcript::Transcript;
use crate::secrets::attributes::{SecretPlaces, marked_in};
use crate::secrets::registrable::Distinctive;
use crate::secrets::structured::{DistinctNames, mask_attributes};

options! {
    /// The options besides those that name the state.
    pub struct Options {
        /// Return only the instances that these patterns cover. A module or resource covers all that is in it, and `*`
        /// matches any text, as in `aws_instance.*` or `module.web`. A pattern that covers nothing gives a warning.
        addresses: Vec<String> = List(&Str),
        /// Return every attribute as it is stored. Otherwise those that are marked sensitive, named like a credential or
        /// a copy of the same instance's secrets are left out, and copies of other secrets in the state are masked.
        include_sensitive: bool = Bool => default("false"),
    }
}

pub const MANUAL: Manual = Manual {
    name: "terraform_info",
    summary: "Read the resources in a Terraform or OpenTofu state",
    description: &[
        "Returns the resources and data sources in a state, with their attributes, and the names of the workspaces. It installs no provider, changes and creates nothing, and runs in check mode. It works in a fresh checkout, or with `backend_type` in none at all.",
    ],
    options: &[StateOptions::SPECS, Options::SPECS],
    examples: "\
- name: Read the web servers
  ferric.terraform.terraform_info:
    project_path: app
    addresses: [aws_instance.web]
  register: web

- name: Show their addresses
  ansible.builtin.debug:
    msg: \"{{ web.resources | map(attribute='attributes.private_ip') | list }}\"

- name: List the workspaces of a backend, with no checkout
  ferric.terraform.terraform_info:
    backend_type: s3
    backend_config: {bucket: states, key: app.tfstate, region: eu-west-1}
  register: app
",
    results: &[
        ResultKey(
            "resources",
            "list",
            "on success",
            "For each instance, its `address`, `type`, `name`, `module` (empty in the root module), `provider` and `attributes`, and in `omitted` the paths of the attributes that were left out.",
        ),
        ResultKey("workspaces", "list", "on success", "The names of the backend's workspaces."),
        reading::BACKEND,
        reading::STEPS,
    ],
};

/// An entry of the result `resources`.
#[derive(Serialize)]
struct Listed<'a> {
    address: String,
    #[serde(rename = "type")]
    kind: &'a str,
    name: &'a str,
    module: String,
    provider: String,
    attributes: Value,
    omitted: Vec<String>,
}

pub fn run(state: StateOptions, options: Options, mode: Mode, environment: &Environment) -> Result<Reply> {
    reading::reply(state, environment, |reader, reply| answer(&options, mode, reader, reply))
}

fn answer(options: &Options, mode: Mode, reader: &mut Reader, reply: &mut Reply) -> Result<()> {
    let reading = reader.read(Extent::ResourcesAndWorkspaces)?;
    match &reading.stored {
        Some(stored) => list(stored, options, mode, &mut reader.transcript, reply)?,
        None => reply.set("resources", [(); 0]),
    }
    reply.set("workspaces", reading.workspaces);
    Ok(())
}

fn list(
    stored: &Stored<StoredInstance>,
    options: &Options,
    mode: Mode,
    transcript: &mut Transcript,
    reply: &mut Reply,
) -> Result<()> {
    let patterns: Vec<Pattern> = options.addresses.iter().map(|text| Pattern::new(text)).collect();
    let (mut listed, mut sensitive) = (Vec::new(), marked_in(stored));
    transcript.secrets.learn_marked(&sensitive);
    for resource in stored.resources.as_ref().with_context(reading::resources_are_hidden)? {
        for instance in resource.instances.iter().filter(|instance| instance.deposed.is_none()) {
            let address = resource.address(instance.index_key.as_ref());
            let is_wanted = patterns.is_empty() || patterns.iter().any(|pattern| pattern.covers(&address));
            if !is_wanted {
                // Its credentials may carry no mark, and have copies in those that are wanted.
                sensitive
                    .extend(instance.attributes().iter().flat_map(|all| SecretPlaces::find(instance, all).originals));
                continue;
            }
            let mut attributes = reading::attributes_of(instance, &address)?;
            let places = SecretPlaces::find(instance, &attributes);
            let mut omitted = Vec::new();
            if !options.include_sensitive {
                places.remove_from(&mut attributes);
                omitted = places.paths();
            }
            sensitive.extend(places.originals);
            let (kind, name, module) = (&resource.kind, &resource.name, resource.module.clone());
            listed.push(Listed { address, kind, name, module, provider: resource.provider(), attributes, omitted });
        }
    }
    transcript.secrets.learn_marked(&sensitive);
    let idle = patterns.iter().filter(|pattern| !listed.iter().any(|entry| pattern.covers(&entry.address)));
    let idle: Vec<String> = idle.map(Pattern::to_string).collect();
    if !idle.is_empty() {
        transcript.warn(Notice::listing("These addresses cover nothing in the state", idle));
    }
    let secrets = &transcript.secrets;
    if options.include_sensitive {
        let returned = listed.iter().map(|entry| &entry.attributes);
        reply.register_secrets(mode, || Distinctive::among(&sensitive, secrets).copies_in(returned));
    } else {
        let mut names = DistinctNames::default();
        for entry in &mut listed {
            entry.address = names.mask_address(&entry.address, secrets);
            entry.module = names.mask_address(&entry.module, secrets);
            entry.attributes.as_object_mut().into_iter().for_each(|attributes| mask_attributes(attributes, secrets));
            entry.omitted.iter_mut().filter(|path| path.contains('.')).for_each(|path| *path = secrets.mask(path));
        }
    }
    reply.set("resources", listed);
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reply_to(stored: &Stored<StoredInstance>, addresses: &[&str], include_sensitive: bool) -> Result<Value> {
        let options = Options { addresses: addresses.iter().map(|text| text.to_string()).collect(), include_sensitive };
        let (mode, mut reply) = (Mode { takes_secrets: true, ..Mode::default() }, Reply::default());
        list(stored, &options, mode, &mut Transcript::default(), &mut reply)?;
        Ok(reply.fields.into())
    }

    fn state() -> Stored<StoredInstance> {
        let resource = |name: &str, instances: Value| json!({"mode": "managed", "type": "t", "name": name, "provider": "provider[\"h/n/t\"]", "instances": instances});
        let marks = json!([[{"value": "result"}], [{"value": "stage"}]]);
        let web = json!({"id": "i-0123456789abcdef0", "script": "login Zq8-marked-77 Zq8-named-88", "size": 2});
        let state = json!({"version": 4, "outputs": {"web": {"sensitive": true, "value": web}}, "resources": [
            resource("marked", json!([{"attributes": {"result": "Zq8-marked-77", "stage": "production"}, "sensitive_attributes": marks}])),
            resource("named", json!([{"attributes": {"password": "Zq8-named-88"}}])),
            resource("web", json!([{"attributes": web}, {"deposed": "1", "attributes": {}}])),
        ]});
        Stored::parse(state.to_string().as_bytes()).unwrap().unwrap()
    }

    #[test]
    fn copies_of_other_resources_secrets_are_masked_even_if_those_are_not_asked_for() {
        let attributes = json!({"id": "i-0123456789abcdef0", "script": "login ******** ********", "size": 2});
        let entry = json!({"address": "t.web", "type": "t", "name": "web", "module": "", "provider": "h/n/t", "attributes": attributes, "omitted": []});
        assert_eq!(reply_to(&state(), &["t.web"], false).unwrap(), json!({"resources": [entry]}));
    }

    #[test]
    fn only_returned_secrets_that_are_not_ordinary_are_registered() {
        let registered = |pattern| reply_to(&state(), &[pattern], true).unwrap()["_ansible_new_secrets"].take();
        assert_eq!(registered("t.marked"), json!(["Zq8-marked-77"]));
        assert_eq!(registered("t.named"), json!(["Zq8-named-88"]));
        assert_eq!(registered("t.web"), json!(["login Zq8-marked-77 Zq8-named-88"]));
    }

    #[test]
    fn resources_that_cannot_be_seen_are_an_error() {
        let error = reply_to(&Stored::of_outputs(Default::default()), &[], false).unwrap_err();
        assert!(error.to_string().starts_with("Only the outputs"), "{error}");
    }
}
