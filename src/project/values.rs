//! The user's variables and backend settings: their way to the engine, and the secrets among them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::location::Location;
use super::source::Source;
use crate::engine::cli::Engine;
use crate::engine::commands::Inputs;
use crate::engine::inputs;
use crate::model::config::Config;
use crate::model::hcl::Body;
use crate::model::variables::Declarations;
use crate::model::{backend, hcl, variables};
use crate::secrets::Secrets;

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

/// The variables that a project declares, and the flags that give it the task's values for them.
pub struct Values {
    pub declarations: Declarations,
    pub variables: Inputs,
}

impl Values {
    pub fn gather(
        engine: &Engine,
        source: &Source,
        config: &Config,
        location: &Location,
        secrets: &mut Secrets,
    ) -> Result<Self> {
        let declarations = Declarations::of(&config.root);
        learn_backend_secrets(engine, source, config, location, secrets);
        if declarations.may_have_secrets() {
            let environment = &engine.environment;
            let paths = [
                variables::automatic_files(&config.dir)?,
                environment.variable_files(&config.dir),
                source.variables_files.clone(),
            ];
            let files = read_files(&paths.concat(), secrets);
            let inputs = engine.rendered()?.and_then(|unit| unit.inputs.as_ref());
            let given = source.variables.iter().chain(inputs.into_iter().flatten());
            let ambient = environment.input_variables().into_iter().map(|(name, text)| (name, text.into()));
            let given = given.map(|(name, value)| (name.clone(), value.clone())).chain(ambient);
            secrets.learn(&declarations.secrets(given, &files));
        }
        // Beside a supplied plan these serve only ephemeral variables and decryption, so nothing is required here.
        let declared = source.variables.iter().filter(|(name, _)| !declarations.is_undeclared(name));
        let files = source.variables_files.iter().filter(|file| file.exists());
        let variables = inputs::variables(&declarations, declared, files, engine.scratch())?;
        Ok(Self { declarations, variables })
    }
}

fn learn_backend_secrets(
    engine: &Engine,
    source: &Source,
    config: &Config,
    location: &Location,
    secrets: &mut Secrets,
) {
    let files = read_files(&source.backend_config_files, secrets);
    let blocks = config.root.settings().filter(|block| block.kind != "required_providers").map(|block| &block.body);
    let written = blocks.chain(&files).flat_map(Body::all_attributes);
    let written = written.filter_map(|attribute| Some((&attribute.name, attribute.value.as_ref()?)));
    for (name, value) in source.backend_config.iter().chain(&location.backend.settings).chain(written) {
        secrets.learn(&backend::credentials_in(name, value));
    }
    for value in CREDENTIAL_VARIABLES.iter().filter_map(|name| engine.environment.get(name)) {
        secrets.learn([&value.into()]);
    }
}

/// The engine quotes the line of a syntax error, so in a file that we cannot parse every value counts as secret.
fn read_files(paths: &[PathBuf], secrets: &mut Secrets) -> Vec<Body> {
    let read = |path: &PathBuf| {
        Body::read_values(path).or_else(|| {
            secrets.learn(&apparent_values(path));
            None
        })
    };
    paths.iter().filter_map(read).collect()
}

fn apparent_values(path: &Path) -> Vec<Value> {
    let text = hcl::read_text(path).unwrap_or_default();
    let value = |line: &str| {
        let after_name =
            line.split_once(['=', ':']).filter(|(name, _)| hcl::is_identifier(name.trim().trim_matches('"')));
        Value::from(after_name.map_or(line, |(_, value)| value).trim().trim_matches(['"', '\'', ',']))
    };
    text.lines().filter(|line| line.contains(char::is_alphanumeric)).map(value).collect()
}
