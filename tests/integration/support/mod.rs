mod advice;
mod ansible;
mod builds;
mod consul;
mod frugality;
mod hcp;
mod http_state;
mod loopback;
mod outcome;
mod postgres;
mod privilege;
mod project;
mod scarcity;
mod scope;
mod servers;
mod side_by_side;
mod time_limits;
mod units;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use ansible::*;
pub use builds::*;
pub use consul::*;
pub use frugality::LESS_COLLECTING;
pub use hcp::*;
pub use http_state::*;
pub use outcome::Outcome;
pub use postgres::*;
pub use privilege::*;
pub use project::Project;
pub use scarcity::*;
pub use scope::*;
pub use serde_json::{Value, json};
pub use servers::*;
pub use side_by_side::*;
pub use time_limits::*;

// tools/prelink.py explains these copies. The tests of playbooks/ run the original engines, in .tools/bin.
pub const TERRAFORM: &str = "terraform-1.15.5/prelinked/terraform";
pub const TOFU: &str = "opentofu-1.11.5/prelinked/tofu";
pub const TERRAGRUNT: &str = "terragrunt-1.0.6/prelinked/terragrunt";
pub const CURRENT: Releases = Releases(&[TERRAFORM, TOFU]);
pub const TERRAFORM_0_12: &str = "terraform-0.12.31/bin/terraform";
pub const TERRAFORM_0_13: &str = "terraform-0.13.7/bin/terraform";
pub const TERRAFORM_1_3: &str = "terraform-1.3.9/bin/terraform";
pub const TERRAFORM_1_5: &str = "terraform-1.5.7/bin/terraform";
pub const TOFU_1_9: &str = "opentofu-1.9.1/bin/tofu";
pub const EVERY: Releases =
    Releases(&[TERRAFORM_0_12, TERRAFORM_0_13, TERRAFORM_1_3, TERRAFORM_1_5, TERRAFORM, TOFU_1_9, TOFU]);

pub const MODULE: &str = env!("CARGO_BIN_EXE_ansible-terraform");

pub const NODES: &str = r#"
variable "count_" { default = 1 }
variable "epoch"  { default = "one" }
variable "label"  { default = "" }
resource "terraform_data" "node" {
  count            = var.count_
  input            = var.label
  triggers_replace = var.epoch
  lifecycle { create_before_destroy = true }
}
output "count" { value = length(terraform_data.node) }
"#;

pub const LOCAL_BACKEND: &str = "terraform {\n  backend \"local\" {}\n}\n";

pub fn repo(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    assert!(path.exists(), "{} is missing: run `make test`", path.display());
    path
}

pub fn tool(path: &str) -> PathBuf {
    assert!(is_in_scope(path), "`make quick` does not install {path}: take quick_ out of this test's name");
    repo(&format!(".tools/{path}"))
}

/// The most bytes that an executable may have. Some ways to install upload it for every task.
pub const SIZE_LIMIT: usize = 4_000_000;

/// `base` with the keys of `extra` added or replaced.
pub fn with(base: &Value, extra: Value) -> Value {
    let mut merged = base.as_object().unwrap().clone();
    merged.extend(extra.as_object().unwrap().clone());
    merged.into()
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(90), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The lines `start NAME` and `end NAME`, in the order that they were written, must come in pairs.
#[track_caller]
pub fn turns_taken(events: &str) -> Vec<&str> {
    let lines: Vec<&str> = events.lines().collect();
    let turn = |pair: &[&'_ str]| {
        pair[0].strip_prefix("start ").is_some_and(|name| pair.get(1) == Some(&&*format!("end {name}")))
    };
    assert!(lines.chunks(2).all(turn), "operations overlap:\n{events}");
    lines.iter().filter_map(|line| line.strip_prefix("start ")).collect()
}
