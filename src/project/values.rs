//! The user's variables and backend settings: their way to the engine, and the secrets among them.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::location::Location;
use super::source::Source;
use crate::engine::cli::Engine;
use crate::engine::commands::Inputs;
use crate::engine::inputs;
use crate::model::config::Config;
use crate::model::hcl::{Attribute, Body};
use crate::model::variables::Declarations;
use crate::model::{backend, backend_catalog, hcl, public, variables};
use crate::secrets::Secrets;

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
        learn_credentials(engine, source, config, location, secrets);
        learn_variables(engine, source, config, location, &declarations, secrets)?;
        // Beside a supplied plan these serve only ephemeral variables and decryption, so nothing is required here.
        let declared = source.variables.iter().filter(|(name, _)| !declarations.is_undeclared(name));
        let files = source.variables_files.iter().filter(|file| file.exists());
        let variables = inputs::variables(&declarations, declared, files, engine.scratch())?;
        Ok(Self { declarations, variables })
    }
}

/// Learns the values of the sensitive variables, and that those of the others are public.
fn learn_variables(
    engine: &Engine,
    source: &Source,
    config: &Config,
    location: &Location,
    declarations: &Declarations,
    secrets: &mut Secrets,
) -> Result<()> {
    let environment = &engine.environment;
    let paths = [
        variables::automatic_files(&config.dir)?,
        environment.variable_files(&config.dir),
        source.variables_files.clone(),
    ]
    .concat();
    let mut given: Vec<(String, Value)> = source.variables.clone().into_iter().collect();
    given.extend(environment.input_variables().into_iter().map(|(name, text)| (name, text.into())));
    if declarations.may_have_secrets() {
        given.extend(engine.rendered()?.and_then(|unit| unit.inputs.clone()).into_iter().flatten());
        let filed = paths.iter().flat_map(|path| spellings_in(path, secrets));
        let all = given.iter().cloned().chain(declarations.defaults()).chain(filed);
        let sensitive: Vec<Value> =
            all.filter(|(name, _)| declarations.is_secret(name)).map(|(_, value)| value).collect();
        secrets.learn_variables(&sensitive);
    }
    let (config, data_dir, workspace) =
        (config.clone(), location.data_dir.clone(), location.workspace_name().to_string());
    secrets.learn_public(move || {
        let declarations = Declarations::of(&config.root);
        let filed = paths.iter().filter_map(|path| Body::read_values(path)).flat_map(|body| body.attributes);
        let all = given.into_iter().chain(filed.filter_map(|attribute| Some((attribute.name, attribute.value?))));
        let plain = all
            .filter(|(name, _)| declarations.is_plain(name))
            .flat_map(|(name, value)| public::strings_in(&name, &value));
        plain.chain(public::literals_in(&config.tree(Some(&data_dir)))).chain([workspace]).collect()
    });
    Ok(())
}

fn learn_credentials(engine: &Engine, source: &Source, config: &Config, location: &Location, secrets: &mut Secrets) {
    let kind = location.expected_kind();
    let blocks = config.root.settings().filter(|block| block.kind != "required_providers");
    let written = blocks
        .flat_map(|block| block.body.all_attributes())
        .filter_map(|attribute| Some((attribute.name.clone(), attribute.value.clone()?)));
    let mut settings = backend_settings(source, secrets);
    settings.extend(written.chain(location.backend.settings.clone()));
    for (name, value) in &settings {
        secrets.learn_credentials(&backend::credentials_in(kind, name, value));
    }
    for (name, value) in engine.environment.iter() {
        let value = Value::from(value);
        if is_credential_variable(&name, &value) {
            secrets.learn_credentials([&value]);
        }
        // A URL or a connection string can have a password inside.
        if matches!(
            name.as_str(),
            "PG_CONN_STR" | "TF_HTTP_ADDRESS" | "TF_HTTP_LOCK_ADDRESS" | "TF_HTTP_UNLOCK_ADDRESS"
        ) {
            secrets.learn_credentials(&backend::credentials_in(kind, "address", &value));
        }
    }
}

/// Those of the backends, and any other that is plainly one, such as a provider's `GITHUB_TOKEN`.
fn is_credential_variable(name: &str, value: &Value) -> bool {
    const ENDINGS: [&str; 6] = ["_TOKEN", "_PASSWORD", "_SECRET", "_SECRET_KEY", "_API_KEY", "_PRIVATE_KEY"];
    const SHORTEST: usize = 8;
    let is_long = value.as_str().is_some_and(|text| text.len() >= SHORTEST);
    let is_plainly_one = !name.starts_with("TF_VAR_") && is_long && ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_plainly_one || backend_catalog::is_credential_variable(name)
}

/// Every backend setting that the task gives, directly or in a file.
fn backend_settings(source: &Source, secrets: &mut Secrets) -> Vec<(String, Value)> {
    let filed = source.backend_config_files.iter().flat_map(|path| spellings_in(path, secrets));
    source.backend_config.clone().into_iter().chain(filed).collect()
}

/// A setting that the backend rejects may be a misspelt credential, and the engine's error quotes its line.
pub fn learn_rejected_settings(source: &Source, rejected: &[String], secrets: &mut Secrets) {
    let settings = backend_settings(source, secrets);
    secrets.learn_credentials(settings.iter().filter(|(name, _)| rejected.contains(name)).map(|(_, value)| value));
}

/// The values in a file by name, both as the engine reads them and as an error would quote them, escapes and all.
/// The engine also quotes the line of a syntax error, so in a file that we cannot parse every value counts as secret.
fn spellings_in(path: &Path, secrets: &mut Secrets) -> Vec<(String, Value)> {
    let Some(body) = Body::read_values(path) else {
        secrets.learn_credentials(&apparent_values(path));
        return Vec::new();
    };
    let spellings = |attribute: &Attribute| {
        let is_spelt_otherwise =
            attribute.value.is_none() || attribute.source.contains('\\') || !attribute.source.is_ascii();
        let spelling = is_spelt_otherwise.then(|| attribute.source.trim_matches('"').into());
        attribute
            .value
            .clone()
            .into_iter()
            .chain(spelling)
            .map(|value| (attribute.name.clone(), value))
            .collect::<Vec<_>>()
    };
    body.all_attributes().into_iter().flat_map(spellings).collect()
}

fn apparent_values(path: &Path) -> Vec<Value> {
    // The engine cannot quote a file that is missing either, and a pipe's content is not ours to take.
    let text = hcl::read_text(path).unwrap_or_default();
    let value = |line: &str| {
        let after_name =
            line.split_once(['=', ':']).filter(|(name, _)| hcl::is_identifier(name.trim().trim_matches('"')));
        Value::from(after_name.map_or(line, |(_, value)| value).trim().trim_matches(['"', '\'', ',']))
    };
    text.lines().filter(|line| line.contains(char::is_alphanumeric)).map(value).collect()
}
