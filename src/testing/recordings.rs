//! What real engines printed. `make recordings` makes the samples anew, from the projects in tools/record.py.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::build;

/// Oldest first within each product.
pub const ALL: &[&str] = &[
    "terraform-0.12.31",
    "terraform-0.13.7",
    "terraform-1.3.9",
    "terraform-1.5.7",
    "terraform-1.15.5",
    "opentofu-1.9.1",
    "opentofu-1.11.5",
];
pub const SINCE_0_13: &[&str] = ALL.split_at(1).1;
pub const SINCE_1_3: &[&str] = ALL.split_at(2).1;
pub const SINCE_1_7: &[&str] = ALL.split_at(4).1;
pub const TERRAGRUNT: &str = "terragrunt-1.0.6";

/// The instances of the recorded project's `for_each`, before and after its change.
pub const OLD_KEYED: &str = r#"null_resource.keyed["a \"b\": 1"]"#;
pub const NEW_KEYED: &str = r#"null_resource.keyed["a \"b\": 2"]"#;

/// One run of one engine.
pub struct Sample {
    pub verb: String,
    pub stdout: String,
    pub stderr: String,
}

impl Sample {
    /// A sample that is missing fails the test, so that no engine is skipped by accident.
    pub fn of(engine: &str, name: &str) -> Self {
        // A failed test shows its output, and so the last sample that it read.
        println!("{engine}: {name}");
        let all: Value = serde_json::from_slice(&fs::read(path(&format!("{engine}.json"))).unwrap()).unwrap();
        let sample = all.get(name).expect("there is no such sample");
        let text = |stream: &str| sample[stream].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let verb = sample["command"].as_str().unwrap().split(' ').next().unwrap().into();
        Self { verb, stdout: text("stdout"), stderr: text("stderr") }
    }

    pub fn stdout_file(&self) -> NamedTempFile {
        build::file(&self.stdout)
    }

    pub fn stderr_file(&self) -> NamedTempFile {
        build::file(&self.stderr)
    }
}

pub fn each(engines: &[&str], name: &str) -> impl Iterator<Item = Sample> {
    engines.iter().map(move |engine| Sample::of(engine, name))
}

/// Each engine's sample without colour, and then with it.
pub fn both_ways(engines: &[&str], name: &str) -> impl Iterator<Item = Sample> {
    let with_style = move |engine| ["", ", in colour"].map(|style| (engine, format!("{name}{style}")));
    engines.iter().flat_map(with_style).map(|(engine, name)| Sample::of(engine, &name))
}

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(name)
}
