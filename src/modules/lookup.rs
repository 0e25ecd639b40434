//! The executable's half of the lookup `ferric.terraform.output`.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

use super::query::{self, Query};
use super::reading::{self, StateOptions};
use crate::ansible::spec::Spec;
use crate::engine::environment::Environment;
use crate::project::reader::Reader;

/// The lookup's name for the option `variables`. Ansible passes every lookup an argument of that name itself, and
/// fails if the user gives one too.
const VARIABLES: &str = "input_variables";

/// What one read of a state gave. The values are the real ones, sensitive or not.
#[derive(Serialize)]
pub struct Answer {
    /// One for each term, or with no term, one object of all outputs.
    values: Vec<Value>,
    /// The strings among them that Ansible should hide, if it can.
    secrets: Vec<String>,
    warnings: Vec<String>,
}

pub fn specs() -> Vec<Spec> {
    let rename = |spec: &Spec| if spec.name == "variables" { Spec { name: VARIABLES, ..*spec } } else { *spec };
    StateOptions::SPECS.iter().map(rename).collect()
}

pub fn answer(query: Map<String, Value>, environment: &Environment) -> Result<Answer> {
    let mut query = Query(query);
    let terms: Vec<String> = query.take("_ansible_terms")?;
    let mut options = query.parse("ferric.terraform.output", &specs(), environment)?;
    options["variables"] = options[VARIABLES].take();
    let mut reader = serde_json::from_value::<StateOptions>(options)?.into_reader(environment)?;
    read(&terms, &mut reader).map_err(|error| query::explained(&reader, &error))
}

fn read(terms: &[String], reader: &mut Reader) -> Result<Answer> {
    let outputs = reader.outputs()?;
    let value_of = |name: &String| Ok(reading::output_named(&outputs, name)?["value"].clone());
    let values = match terms {
        [] => vec![outputs.iter().map(|(name, output)| (name, output["value"].clone())).collect()],
        _ => terms.iter().map(value_of).collect::<Result<_>>()?,
    };
    let secrets = reading::registrable_outputs(&outputs, terms, reader);
    Ok(Answer { values, secrets, warnings: query::warnings(reader) })
}
