//! A run on HCP Terraform. A plan that was made there is saved as a pointer to its run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files;

/// The whole content of such a plan file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct RemoteRun {
    remote_plan_format: u32,
    run_id: String,
    hostname: String,
}

impl RemoteRun {
    /// `None` for any other kind of plan.
    pub fn of_plan(plan: &Path) -> Option<Self> {
        files::read_cache(plan)
    }

    /// From the link that the engine prints, `https://HOST/app/ORGANIZATION/WORKSPACE/runs/RUN`.
    pub fn of_link(link: &str) -> Option<Self> {
        let (hostname, path) = link.strip_prefix("https://")?.split_once("/app/")?;
        let run_id = path.rsplit_once("/runs/")?.1;
        Some(Self { remote_plan_format: 1, run_id: run_id.into(), hostname: hostname.into() })
    }
}
