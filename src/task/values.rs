//! The user's variables and backend settings: their way to the engine, and the secrets among them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::location::Location;
use super::session::Session;
use crate::ansible::spec::closest;
use crate::engine::commands::Inputs;
use crate::model::backend::Backend;
use crate::model::config::Config;
use crate::model::hcl::Body;
use crate::model::variables::Declarations;
use crate::model::{backend, hcl, variables};
use crate::notice::Notice;

/// Variables through which backends take their credentials.
const CREDENTIAL_VARIABLES: [&str; 13] = [
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_SSE_CUSTOMER_KEY",
    "ARM_ACCESS_KEY",
    "ARM_CLIENT_SECRET",
    "ARM_SAS_TOKEN",
    "CONSUL_HTTP_TOKEN",
    "GOOGLE_BACKEND_CREDENTIALS",
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "PGPASSWORD",
    "PG_CONN_STR",
    "TFE_TOKEN",
    "TF_HTTP_PASSWORD",
];

pub struct Values {
    pub declarations: Declarations,
    pub variables: Inputs,
}

impl Values {
    pub fn gather(session: &Session, config: &Config, location: &Location) -> Result<Self> {
        let options = &session.request.options;
        let declarations = Declarations::of(&config.root);
        learn_backend_secrets(session, config, &location.backend);
        if declarations.may_have_secrets() {
            let implied =
                [variables::automatic_files(&config.dir), session.engine.environment.variable_files(&config.dir)]
                    .concat();
            let paths = [implied, options.variables_files.clone()].concat();
            let inputs = session.engine.rendered()?.and_then(|unit| unit.inputs.as_ref());
            let ambient: Vec<(String, Value)> = session
                .engine
                .environment
                .input_variables()
                .into_iter()
                .map(|(name, value)| (name, value.into()))
                .collect();
            let given = options
                .variables
                .iter()
                .chain(inputs.into_iter().flatten())
                .chain(ambient.iter().map(|(name, value)| (name, value)));
            session.learn(&declarations.secrets(given, &read_files(session, &paths)));
        }
        if session.request.supplied_plan().is_none() {
            refuse_undeclared(session, &declarations)?;
            warn_of_overrides(session);
        }
        // Beside a supplied plan these serve only ephemeral variables and decryption, so nothing is required.
        let declared = options.variables.iter().filter(|(name, _)| !declarations.is_undeclared(name));
        let files = options.variables_files.iter().filter(|file| file.exists());
        let variables =
            crate::engine::inputs::variables(&declarations, declared, files, &session.engine.runner.scratch)?;
        Ok(Self { declarations, variables })
    }
}

fn refuse_undeclared(session: &Session, declarations: &Declarations) -> Result<()> {
    let given = session.request.options.variables.keys();
    let describe = |name: &String| match closest(name, declarations.names()) {
        Some(meant) => format!("{name} (did you mean {meant}?)"),
        None => name.clone(),
    };
    let undeclared: Vec<String> = given
        .filter(|name| declarations.is_undeclared(name) || !variables::is_identifier(name))
        .map(describe)
        .collect();
    if !undeclared.is_empty() {
        bail!(Notice::listing("Value for undeclared variable. The root module does not declare", undeclared));
    }
    Ok(())
}

fn warn_of_overrides(session: &Session) {
    let options = &session.request.options;
    for file in options.variables_files.iter().filter(|_| !options.variables.is_empty()) {
        let names = Body::read_values(file).unwrap_or_default().attributes.into_iter().map(|attribute| attribute.name);
        let overridden: Vec<String> = names.filter(|name| options.variables.contains_key(name)).collect();
        if !overridden.is_empty() {
            let detail = format!(": {} sets {}", file.display(), overridden.join(", "));
            session.warn(Notice::new("A file in variables_files wins over variables", detail));
        }
    }
}

fn learn_backend_secrets(session: &Session, config: &Config, recorded: &Backend) {
    let options = &session.request.options;
    let files = read_files(session, &options.backend_config_files);
    let blocks = config.root.settings().filter(|block| block.kind != "required_providers").map(|block| &block.body);
    let written = blocks.chain(&files).flat_map(Body::all_attributes);
    let written = written.filter_map(|attribute| Some((&attribute.name, attribute.value.as_ref()?)));
    for (name, value) in options.backend_config.iter().chain(&recorded.settings).chain(written) {
        session.learn(&backend::credentials_in(name, value));
    }
    for value in CREDENTIAL_VARIABLES.iter().filter_map(|name| session.engine.environment.get(name)) {
        session.learn([&value.into()]);
    }
}

/// The engine quotes the line of a syntax error, so in a file that we cannot parse every value counts as secret.
fn read_files(session: &Session, paths: &[PathBuf]) -> Vec<Body> {
    let read = |path: &PathBuf| {
        Body::read_values(path).or_else(|| {
            session.learn(&apparent_values(path));
            None
        })
    };
    paths.iter().filter_map(read).collect()
}

fn apparent_values(path: &Path) -> Vec<Value> {
    let text = hcl::read_text(path).unwrap_or_default();
    let value = |line: &str| {
        let after_name =
            line.split_once(['=', ':']).filter(|(name, _)| variables::is_identifier(name.trim().trim_matches('"')));
        Value::from(after_name.map_or(line, |(_, value)| value).trim().trim_matches(['"', '\'', ',']))
    };
    text.lines().filter(|line| line.contains(char::is_alphanumeric)).map(value).collect()
}
