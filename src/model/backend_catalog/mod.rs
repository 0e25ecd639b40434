//! What identifies a state on each backend, and what is a credential there.
//!
//! A state is identified by the settings that locate it. Who connects, and how patiently, is no part of that.

mod postgres;
mod table;
#[cfg(test)]
mod tests;
mod url;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use self::table::{BACKENDS, Form, Row, Scope, Setting};
use self::url::Url;
pub use self::url::credentials_in_url;
use super::credentials::is_credential;
use super::hcl;
use super::hcl::scalar_text;

pub const DEFAULT_WORKSPACE: &str = "default";

/// Looks up a variable of the environment that the engine runs in.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Values by setting name, with a dot between the levels of a nested one. Holds no credential.
pub type Locating = BTreeMap<String, String>;

fn row(kind: &str) -> Option<&'static Row> {
    BACKENDS.iter().find(|row| row.kind == kind)
}

/// The settings that locate a backend's states: equal for two spellings of one place, and different for two places.
pub fn locating(kind: &str, settings: &Map<String, Value>, env: Variables) -> Locating {
    let given = flattened(settings);
    let Some(row) = row(kind) else {
        let kept = given.into_iter().filter(|(name, value)| !value.is_empty() && !is_credential(name));
        let without_login = |value: String| if value.contains("://") { Url::parse(&value).canonical() } else { value };
        return kept.map(|(name, value)| (name, without_login(value))).collect();
    };
    let resolved = row.locating.iter().map(|setting| (setting.name.into(), resolve(setting, &given, env)));
    resolved.filter(|(_, value)| !value.is_empty()).collect()
}

/// Narrows a backend's `locating` to one state: drops what only locates other workspaces, and adds `workspace`.
/// On HCP Terraform that is the name that the service knows, however the configuration arrives at it.
pub fn locating_workspace(kind: &str, locating: &Locating, workspace: &str) -> Locating {
    let mut narrowed = locating.clone();
    let others = if workspace == DEFAULT_WORKSPACE { Scope::NamedOnly } else { Scope::DefaultOnly };
    for setting in row(kind).iter().flat_map(|row| row.locating).filter(|setting| setting.scope == others) {
        narrowed.remove(setting.name);
    }
    let prefix = narrowed.remove("workspaces.prefix").unwrap_or_default();
    // The `remote` backend adds its prefix only to a name that lacks it.
    let prefixed = format!("{prefix}{}", workspace.strip_prefix(&prefix).unwrap_or(workspace));
    let name = narrowed.remove("workspaces.name").unwrap_or(prefixed);
    narrowed.insert("workspace".into(), name);
    narrowed
}

/// The names of the settings in which two places differ, or `type`. Each place comes with its type of backend.
pub fn differences((kind, a): (&str, &Locating), (other_kind, b): (&str, &Locating)) -> Vec<String> {
    if kind != other_kind {
        return vec!["type".into()];
    }
    let names: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    names.into_iter().filter(|name| a.get(*name) != b.get(*name)).cloned().collect()
}

/// One line that names the state for people. It can leave out settings such as an endpoint: do not compare by it.
pub fn describe(kind: &str, locating: &Locating, workspace: &str) -> String {
    let values = locating_workspace(kind, locating, workspace);
    let Some(row) = row(kind) else {
        let pairs: Vec<String> = values.iter().map(|(name, value)| format!("{name}={value}")).collect();
        return format!("{kind} ({})", pairs.join(", ")).replace(char::is_control, " ");
    };
    let mut line = String::new();
    let mut template = row.descriptions[usize::from(workspace != DEFAULT_WORKSPACE)];
    while let Some((text, (name, rest))) =
        template.split_once('{').and_then(|(text, rest)| Some((text, rest.split_once('}')?)))
    {
        line.push_str(text);
        line.extend(values.get(name).map(String::as_str));
        // An unset prefix takes its slash with it.
        template = if values.contains_key(name) { rest } else { rest.trim_start_matches('/') };
    }
    line + template
}

/// Whether the setting, or one nested in it, locates the state. Aliases count.
fn is_locating(kind: &str, setting: &str) -> bool {
    let Some(row) = row(kind) else { return !is_credential(setting) };
    row.locating.iter().flat_map(spellings).any(|name| is_within(name, setting))
}

/// Whether the environment has a value for this locating setting, or for one nested in it.
pub fn is_set_by_environment(kind: &str, name: &str, env: Variables) -> bool {
    let mut settings = row(kind).into_iter().flat_map(|row| row.locating);
    settings.any(|setting| {
        spellings(setting).any(|spelling| is_within(spelling, name))
            && setting.variables.iter().any(|variable| env(variable).is_some())
    })
}

/// Whether there can be workspaces other than `default`. An unknown backend is left to say so itself.
pub fn has_workspaces(kind: &str) -> bool {
    row(kind).is_none_or(|row| row.has_workspaces)
}

/// Whether the setting's value is a secret. A nested one goes by its dotted name. `conn_str` is one, and locates too.
/// A name that the table lacks, from a newer engine or a typing slip, is judged by its looks.
pub fn is_credential_setting(kind: &str, name: &str) -> bool {
    let is_listed = row(kind).is_some_and(|row| row.credentials.iter().any(|listed| is_within(name, listed)));
    is_listed || (is_credential(name) && !is_locating(kind, name))
}

/// Whether any backend takes a secret from this environment variable.
pub fn is_credential_variable(name: &str) -> bool {
    let matches = |listed: &&str| listed.strip_suffix('*').map_or(name == *listed, |start| name.starts_with(start));
    BACKENDS.iter().flat_map(|row| row.credential_variables).any(matches)
}

fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn spellings(setting: &Setting) -> impl Iterator<Item = &'static str> {
    [setting.name].into_iter().chain(setting.aliases.iter().copied())
}

/// Every value that is not null, as text, by dotted name.
fn flattened(settings: &Map<String, Value>) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for (name, value) in settings {
        flatten(name, value, &mut found);
    }
    found
}

fn flatten(name: &str, value: &Value, found: &mut BTreeMap<String, String>) {
    // `-backend-config` takes an object or a list as text.
    let collection = value.as_str().and_then(hcl::collection_in);
    match collection.as_ref().unwrap_or(value) {
        Value::Object(entries) => {
            entries.iter().for_each(|(inner, value)| flatten(&format!("{name}.{inner}"), value, found));
        }
        // A list holds either a nested block or plain values, which are joined as in `KUBE_CONFIG_PATHS`.
        Value::Array(items) => items.iter().for_each(|item| flatten(name, item, found)),
        scalar => {
            if let Some(text) = scalar_text(scalar).map(|text| hcl::normalised(&text).into_owned()) {
                found.entry(name.into()).and_modify(|list| *list = format!("{list}:{text}")).or_insert(text);
            }
        }
    }
}

/// Empty if the setting is unset.
fn resolve(setting: &Setting, given: &BTreeMap<String, String>, env: Variables) -> String {
    let written = spellings(setting).filter_map(|name| given.get(name).cloned());
    let inherited = setting.variables.iter().filter_map(|name| env(name));
    let is_set = |value: &String| !value.is_empty() || matches!(setting.form, Form::RemovablePrefix);
    let value = written.chain(inherited).find(is_set).unwrap_or(setting.default.into());
    match setting.form {
        Form::PostgresConnection => postgres::database_of(&value, env),
        _ if value.is_empty() => value,
        Form::Exact => value,
        Form::Caseless => value.to_lowercase(),
        Form::Path => format!("{}{}", if value.starts_with('/') { "/" } else { "" }, tidy_path(&value)),
        Form::Prefix | Form::RemovablePrefix => tidy_path(&value),
        Form::Url => Url::parse(&value).canonical(),
        Form::Endpoint => endpoint(&value),
        Form::S3Endpoint => Some(endpoint(&value)).filter(|host| !is_public_s3(host)).unwrap_or_default(),
        Form::AwsPartition => aws_partition(&value).into(),
        Form::ConsulAddress => consul_address(&value),
    }
}

fn tidy_path(path: &str) -> String {
    path.split('/').filter(|step| !["", "."].contains(step)).collect::<Vec<_>>().join("/")
}

fn endpoint(text: &str) -> String {
    Url::parse(text).canonical().trim_start_matches("https://").into()
}

fn is_public_s3(endpoint: &str) -> bool {
    endpoint.starts_with("s3") && (endpoint.ends_with(".amazonaws.com") || endpoint.ends_with(".amazonaws.com.cn"))
}

/// The start that the regions of a partition share. Empty for the ordinary one, so that it equals an unset region.
fn aws_partition(region: &str) -> &'static str {
    const STARTS: [&str; 7] = ["cn-", "us-gov-", "us-iso-", "us-isob-", "us-isof-", "eu-isoe-", "eusc-"];
    STARTS.into_iter().find(|start| region.starts_with(start)).unwrap_or_default()
}

/// The scheme only says how to talk to the agent.
fn consul_address(text: &str) -> String {
    let url = Url::parse(text);
    match url::split_port(url.host) {
        (host, Some(port)) => url::server(host, port) + url.path.trim_end_matches('/'),
        (host, None) => host.to_lowercase() + url.path.trim_end_matches('/'),
    }
}
