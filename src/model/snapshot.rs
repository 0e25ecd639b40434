//! What is known of a state at one moment.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::Value;

use super::state::{Condensed, Outputs, State, Stored, sensitive_values};

static NOTHING: LazyLock<State> = LazyLock::new(State::default);

/// The answer to reading a state. One that could not be read is an error, and never one of these.
pub enum Snapshot {
    /// Nothing has been stored yet.
    Absent,
    Whole(State),
    /// There is a state, but we may see only its outputs. Its resources are unknown, not missing.
    OutputsOnly(Outputs),
}

impl Snapshot {
    pub fn of(stored: Option<Stored<Condensed>>) -> Self {
        match stored {
            None => Self::Absent,
            Some(stored) if stored.resources.is_none() => Self::OutputsOnly(stored.outputs()),
            Some(stored) => Self::Whole(State::of(stored)),
        }
    }

    pub fn parse(source: impl Read) -> Result<Self> {
        Stored::parse(source).map(Self::of)
    }

    /// A missing file is an absent state.
    pub fn read(path: &Path) -> Result<Self> {
        Stored::read(path).map(Self::of)
    }

    /// The resources, if they are known. An absent state is known to have none.
    pub fn state(&self) -> Option<&State> {
        match self {
            Self::Absent => Some(&NOTHING),
            Self::Whole(state) => Some(state),
            Self::OutputsOnly(_) => None,
        }
    }

    pub fn outputs(&self) -> &Outputs {
        match self {
            Self::Absent => &NOTHING.outputs,
            Self::Whole(state) => &state.outputs,
            Self::OutputsOnly(outputs) => outputs,
        }
    }

    /// The sensitive values in what is known.
    pub fn secrets(&self) -> impl Iterator<Item = &Value> {
        sensitive_values(self.outputs()).chain(self.state().into_iter().flat_map(|state| &state.secrets))
    }

    /// Whether the resources or the outputs differ. `None` if that cannot be told from what is known.
    pub fn differs_from(&self, other: &Self) -> Option<bool> {
        match (self.state(), other.state()) {
            (Some(own), Some(other)) => Some(!own.has_same_content(other)),
            _ => (self.outputs() != other.outputs()).then_some(true),
        }
    }
}
