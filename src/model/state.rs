//! State in format 4, streamed, keeping only what is used.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::address;
use super::address::qualified;
use super::credentials::with_telling_name;
use crate::files;

/// `{name: {sensitive, type, value}}`, as `output -json` prints it.
pub type Outputs = Map<String, Value>;

/// A state file. `I` says how much of each instance to keep.
#[derive(Deserialize)]
#[serde(bound = "I: DeserializeOwned")]
pub struct Stored<I> {
    version: u32,
    #[serde(default)]
    lineage: String,
    #[serde(default)]
    serial: u64,
    outputs: Option<Outputs>,
    /// `None` if we may see only the outputs.
    pub resources: Option<Vec<Resource<I>>>,
}

/// A `resource` or `data` block in one module instance, as it is stored.
#[derive(Deserialize)]
pub struct Resource<I> {
    #[serde(default)]
    pub module: String,
    mode: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    #[serde(default)]
    provider: String,
    pub instances: Vec<I>,
}

/// An instance with all its attributes, secrets included.
#[derive(Deserialize)]
pub struct StoredInstance {
    pub index_key: Option<Value>,
    status: Option<String>,
    pub deposed: Option<String>,
    attributes: Option<Box<RawValue>>,
    sensitive_attributes: Option<Vec<Vec<PathStep>>>,
    dependencies: Option<Vec<String>>,
    #[serde(default)]
    create_before_destroy: bool,
}

#[derive(Deserialize)]
struct PathStep {
    value: Value,
}

/// An instance with its attributes reduced to a hash as soon as it is read, which keeps a large state out of memory.
#[derive(Deserialize)]
#[serde(from = "StoredInstance")]
pub struct Condensed {
    key: Option<Value>,
    secrets: Vec<Value>,
    instance: Instance,
}

/// One object in a state. Two are equal only if their attributes are.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub address: String,
    pub is_managed: bool,
    pub is_tainted: bool,
    pub is_deposed: bool,
    pub creates_before_destroying: bool,
    attributes_hash: u64,
    /// Addresses without keys.
    pub dependencies: Vec<String>,
}

/// A whole state, without attribute values. The instances are sorted by address.
#[derive(Default)]
pub struct State {
    pub lineage: String,
    pub serial: u64,
    pub outputs: Outputs,
    pub instances: Vec<Instance>,
    /// As `host/namespace/type`.
    pub providers: BTreeSet<String>,
    /// The values of sensitive attributes.
    pub secrets: Vec<Value>,
}

impl<I: DeserializeOwned> Stored<I> {
    /// `None` for an empty file, which is how the engine spells "no state".
    pub fn parse(source: impl Read) -> Result<Option<Self>> {
        let mut source = BufReader::new(source);
        if source.fill_buf()?.trim_ascii().is_empty() {
            return Ok(None);
        }
        Self::checked(files::read_json(source).ok()).map(Some)
    }

    /// The same, and several times faster, for a state that is in memory anyway.
    pub fn parse_bytes(content: &[u8]) -> Result<Option<Self>> {
        if content.trim_ascii().is_empty() {
            return Ok(None);
        }
        Self::checked(str::from_utf8(content).ok().and_then(|text| files::parse_json_text(text).ok())).map(Some)
    }

    /// It takes no error from the parser, whose message could quote a secret.
    fn checked(parsed: Option<Self>) -> Result<Self> {
        let mut stored = parsed.context("it is not plain state")?;
        ensure!(stored.version == 4, "it is in format {}, not 4", stored.version);
        stored.resources.get_or_insert_default();
        Ok(stored)
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let stored = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map_err(Into::into).and_then(Self::parse),
        };
        stored.with_context(|| format!("cannot read the state in {}", path.display()))
    }
}

impl<I> Stored<I> {
    pub fn of_outputs(outputs: Outputs) -> Self {
        Self { version: 4, lineage: String::new(), serial: 0, outputs: Some(outputs), resources: None }
    }

    /// Whether it has never been written. Most backends make such a state up when they have none.
    pub fn is_blank(&self) -> bool {
        self.serial == 0
            && self.resources.as_ref().is_some_and(Vec::is_empty)
            && self.outputs.as_ref().is_none_or(Map::is_empty)
    }

    /// Whether it is a state in the format that we know, and not just some JSON with a `version`.
    pub fn is_whole(&self) -> bool {
        self.version == 4 && self.resources.is_some()
    }

    pub fn outputs(&self) -> Outputs {
        let complete = |output: &Value| json!({"sensitive": output["sensitive"] == true, "type": output["type"], "value": output["value"]});
        self.outputs.iter().flatten().map(|(name, output)| (name.clone(), complete(output))).collect()
    }
}

impl<I> Resource<I> {
    pub fn is_managed(&self) -> bool {
        self.mode == "managed"
    }

    /// As `host/namespace/type`.
    pub fn provider(&self) -> String {
        provider_of(&self.provider)
    }

    pub fn address(&self, key: Option<&Value>) -> String {
        let mode = if self.is_managed() { String::new() } else { format!("{}.", self.mode) };
        let key = match key {
            Some(Value::String(key)) => address::quoted_key(key),
            Some(number) => format!("[{number}]"),
            None => String::new(),
        };
        qualified(&self.module, &format!("{mode}{}.{}{key}", self.kind, self.name))
    }
}

impl StoredInstance {
    pub fn has_secrets(&self) -> bool {
        self.sensitive_attributes.as_ref().is_some_and(|paths| !paths.is_empty())
    }

    /// `None` if it was last written before Terraform 0.12, in a flat form that only its provider can take apart.
    pub fn attributes(&self) -> Option<Value> {
        let mut attributes = files::parse_json(self.attributes.as_deref()?);
        drop_type_wrappers(&mut attributes);
        Some(attributes)
    }

    /// The attributes with the sensitive ones taken out, and those.
    pub fn split_attributes(&self) -> (Value, Vec<Value>) {
        self.split(self.attributes().unwrap_or_else(|| json!({})))
    }

    /// The same, for one who has the attributes already.
    pub fn split(&self, mut attributes: Value) -> (Value, Vec<Value>) {
        let paths = self.sensitive_attributes.iter().flatten();
        let secrets = paths.filter_map(|path| take(&mut attributes, path)).collect();
        (attributes, secrets)
    }
}

/// An attribute of dynamic type is stored as `{value, type}`. Only a resource's own attributes and those in its
/// blocks can be; a user's map of that shape is told apart by what a type looks like.
fn drop_type_wrappers(value: &mut Value) {
    let is_type = |kind: &Value| match kind {
        Value::String(name) => matches!(name.as_str(), "string" | "number" | "bool" | "dynamic"),
        Value::Array(parts) => {
            matches!(parts.first().and_then(Value::as_str), Some("list" | "set" | "map" | "object" | "tuple"))
        }
        _ => false,
    };
    match value {
        // The engine writes `value` first here, whereas it sorts the keys of maps and objects.
        Value::Object(entries) if entries.keys().eq(["value", "type"]) && is_type(&entries["type"]) => {
            *value = entries["value"].take();
        }
        Value::Object(entries) => entries.values_mut().for_each(drop_type_wrappers),
        Value::Array(items) => items.iter_mut().for_each(drop_type_wrappers),
        _ => {}
    }
}

/// Takes out the value at `path`, or the whole set that the path leads into.
fn take(value: &mut Value, path: &[PathStep]) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(value.take()) };
    let key = step.value.get("value").unwrap_or(&step.value);
    match (&mut *value, key) {
        (Value::Object(entries), Value::String(name)) if rest.is_empty() => {
            entries.shift_remove(name).map(|taken| with_telling_name(name, taken))
        }
        (Value::Object(entries), Value::String(name)) => take(entries.get_mut(name)?, rest),
        (Value::Array(items), Value::Number(index)) => {
            take(items.get_mut(usize::try_from(index.as_u64()?).ok()?)?, rest)
        }
        _ => Some(value.take()),
    }
}

impl From<StoredInstance> for Condensed {
    fn from(stored: StoredInstance) -> Self {
        Self {
            secrets: if stored.has_secrets() { stored.split_attributes().1 } else { Vec::new() },
            key: stored.index_key,
            instance: Instance {
                address: String::new(),
                is_managed: false,
                is_tainted: stored.status.is_some(),
                is_deposed: stored.deposed.is_some(),
                creates_before_destroying: stored.create_before_destroy,
                attributes_hash: hash_without_layout(stored.attributes.as_ref().map_or("", |raw| raw.get())),
                dependencies: stored.dependencies.unwrap_or_default(),
            },
        }
    }
}

impl Instance {
    /// What an operation on the object can change.
    pub fn essence(&self) -> impl PartialEq {
        (self.attributes_hash, self.is_tainted, self.is_deposed)
    }
}

/// `state pull` and the plan archive indent the same JSON otherwise than the stored file does.
fn hash_without_layout(json: &str) -> u64 {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mut kept = json.as_bytes().to_vec();
    kept.retain(|byte| {
        is_quoted ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        is_quoted || !byte.is_ascii_whitespace()
    });
    let mut hasher = DefaultHasher::new();
    kept.hash(&mut hasher);
    hasher.finish()
}

impl State {
    pub fn of(stored: Stored<Condensed>) -> Self {
        let mut state = Self { serial: stored.serial, outputs: stored.outputs(), ..Self::default() };
        state.lineage = stored.lineage;
        for mut resource in stored.resources.into_iter().flatten() {
            state.providers.insert(resource.provider());
            for Condensed { key, secrets, instance } in std::mem::take(&mut resource.instances) {
                let address = resource.address(key.as_ref());
                state.instances.push(Instance { address, is_managed: resource.is_managed(), ..instance });
                state.secrets.extend(secrets);
            }
        }
        state.instances.sort_unstable();
        state
    }

    pub fn managed(&self) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(|instance| instance.is_managed)
    }

    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.instances.iter().map(|instance| instance.address.as_str())
    }

    /// The current object at an address and any deposed ones.
    pub fn objects_at(&self, address: &str) -> impl Iterator<Item = &Instance> {
        let start = self.instances.partition_point(|instance| instance.address.as_str() < address);
        self.instances[start..].iter().take_while(move |instance| instance.address == address)
    }

    pub fn find(&self, address: &str) -> Option<&Instance> {
        self.objects_at(address).next()
    }

    pub fn is_empty(&self) -> bool {
        self.managed().next().is_none() && self.outputs.is_empty()
    }

    pub fn has_same_content(&self, other: &Self) -> bool {
        self.managed().eq(other.managed()) && self.outputs == other.outputs
    }
}

pub fn sensitive_values(outputs: &Outputs) -> impl Iterator<Item = &Value> {
    outputs.values().filter(|output| output["sensitive"] == true).map(|output| &output["value"])
}

pub fn without_sensitive_values(mut outputs: Outputs) -> Outputs {
    for output in outputs.values_mut().filter(|output| output["sensitive"] == true).filter_map(Value::as_object_mut) {
        output.shift_remove("value");
    }
    outputs
}

/// Reads `module.m.provider["host/namespace/type"].alias`, or as 0.12 wrote it, `module.m.provider.type.alias`.
fn provider_of(configuration: &str) -> String {
    match configuration.split_once("provider[\"") {
        Some((_, rest)) => rest.split('"').next().unwrap_or_default().into(),
        None => {
            let names: Vec<&str> = configuration.split('.').collect();
            let legacy = names.as_chunks::<2>().0.iter().find(|pair| pair[0] == "provider").map_or("", |pair| pair[1]);
            format!("registry.terraform.io/-/{legacy}")
        }
    }
}
