//! Projects on the stand-in for HCP Terraform, each in an organisation of its own.

use std::fs;
use std::sync::LazyLock;

use super::frugality::{FRUGAL_ENGINE, LESS_COLLECTING};
use super::loopback::{Server, fresh_name};
use super::{Project, Value, json, tool};

pub const HCP_TOKEN: &str = "hcp-token-4a6d27";

static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start("hcp_stand_in", &[HCP_TOKEN]));

/// The block that leads to the stand-in, and how it chooses workspaces.
#[derive(Clone, Copy, Debug)]
pub enum HcpBlock<'a> {
    CloudName(&'a str),
    CloudTags(&'a [&'a str]),
    /// No `workspaces` block, so that `TF_WORKSPACE` has to give the name.
    CloudUnnamed,
    RemoteName(&'a str),
    RemotePrefix(&'a str),
}

/// What the token may do. Each level includes those before it.
#[derive(Clone, Copy, Debug)]
pub enum HcpAccess {
    /// May read outputs, but not the state.
    Outputs,
    Read,
    Plan,
    /// May lock and apply, but may not read a plan's JSON, nor create or delete a workspace.
    Write,
    Admin,
}

/// An organisation. It starts with no workspace, remote execution, structured output and an admin's token.
pub struct Hcp {
    pub organization: String,
}

impl Project {
    /// The block is in `backend.tf`.
    pub fn on_hcp(engine: &str, main: &str, block: HcpBlock) -> (Self, Hcp) {
        let mut project = Self::new(engine, main);
        let hcp = Hcp::fresh(engine);
        hcp.admit(&mut project);
        project.write("backend.tf", hcp.block(block));
        (project, hcp)
    }
}

impl Hcp {
    /// Its remote runs execute `engine`.
    pub fn fresh(engine: &str) -> Self {
        let hcp = Self { organization: fresh_name("organization") };
        let mut environment = json!({
            "PATH": "/usr/bin:/bin", "TF_CLI_CONFIG_FILE": tool("terraformrc"),
            "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true",
        });
        for (name, value) in FRUGAL_ENGINE.into_iter().chain([LESS_COLLECTING]) {
            environment[name] = value.into();
        }
        hcp.control("POST", "", json!({"engine": tool(engine), "environment": environment}));
        hcp
    }

    pub fn hostname(&self) -> &'static str {
        &SERVER.address
    }

    /// Gives the project a CLI configuration with the stand-in's address and the token.
    pub fn admit(&self, project: &mut Project) {
        let (host, organization) = (self.hostname(), &self.organization);
        let services = ["tfe.v2", "tfe.v2.1", "state.v2"]
            .map(|service| format!("\"{service}\" = \"http://{host}/{organization}/api/v2/\""))
            .join(", ");
        // With no services for the real host, a block that lacks `hostname` fails without a connection.
        let settings = format!(
            "{}host \"{host}\" {{\n  services = {{ {services} }}\n}}\n\
             host \"app.terraform.io\" {{\n  services = {{}}\n}}\n\
             credentials \"{host}\" {{\n  token = \"{HCP_TOKEN}\"\n}}\n",
            fs::read_to_string(tool("terraformrc")).unwrap()
        );
        let path = project.outside("hcp.tfrc");
        fs::write(&path, settings).unwrap();
        project.env("TF_CLI_CONFIG_FILE", path);
    }

    /// A whole `terraform` block.
    pub fn block(&self, block: HcpBlock) -> String {
        let workspaces = |name: &str, value: Value| format!("workspaces {{ {name} = {value} }}");
        let (header, workspaces) = match block {
            HcpBlock::CloudName(name) => ("cloud", workspaces("name", json!(name))),
            HcpBlock::CloudTags(tags) => ("cloud", workspaces("tags", json!(tags))),
            HcpBlock::CloudUnnamed => ("cloud", String::new()),
            HcpBlock::RemoteName(name) => ("backend \"remote\"", workspaces("name", json!(name))),
            HcpBlock::RemotePrefix(prefix) => ("backend \"remote\"", workspaces("prefix", json!(prefix))),
        };
        let place = format!("hostname = \"{}\"\n    organization = \"{}\"", self.hostname(), self.organization);
        format!("terraform {{\n  {header} {{\n    {place}\n    {workspaces}\n  }}\n}}\n")
    }

    pub fn execute_remotely(&self, remotely: bool) -> &Self {
        self.flip(json!({"execution_mode": if remotely { "remote" } else { "local" }}))
    }

    pub fn grant(&self, access: HcpAccess) -> &Self {
        self.flip(json!({"access": format!("{access:?}").to_uppercase()}))
    }

    pub fn connect_to_vcs(&self, connected: bool) -> &Self {
        self.flip(json!({"vcs_connected": connected}))
    }

    pub fn structure_output(&self, structured: bool) -> &Self {
        self.flip(json!({"structured_output": structured}))
    }

    /// While the queue is busy, no plan and no apply starts.
    pub fn keep_queue_busy(&self, busy: bool) -> &Self {
        self.flip(json!({"busy": busy}))
    }

    pub fn add_workspace(&self, name: &str, tags: &[&str]) -> &Self {
        self.control("PUT", &format!("/workspaces/{name}"), json!({"tags": tags}));
        self
    }

    /// Locks or unlocks a workspace, as somebody in a browser would.
    pub fn set_locked(&self, workspace: &str, locked: bool) -> &Self {
        self.control("PUT", &format!("/workspaces/{workspace}/lock"), json!({"locked": locked}));
        self
    }

    /// Cancels the run at this index of `runs`, as somebody in a browser would. It must be waiting or at work.
    #[track_caller]
    pub fn cancel_run(&self, index: usize) {
        let runs = self.inspect("runs");
        self.control("POST", &format!("/runs/{}/cancel", runs[index]["id"].as_str().unwrap()), Value::Null);
    }

    /// Sorted, and as the service knows them: with any prefix.
    pub fn workspaces(&self) -> Vec<String> {
        self.inspect("workspaces").as_object().unwrap().keys().cloned().collect()
    }

    /// The status of each run, oldest first, such as `pending`, `planned_and_saved`, `applied` or `canceled`.
    pub fn runs(&self) -> Vec<String> {
        self.inspect("runs").as_array().unwrap().iter().map(|run| run["status"].as_str().unwrap().into()).collect()
    }

    /// The managed resource instances in a workspace, which must exist.
    #[track_caller]
    pub fn addresses(&self, workspace: &str) -> Vec<String> {
        serde_json::from_value(self.inspect("workspaces")[workspace]["addresses"].take()).expect("the workspace exists")
    }

    #[track_caller]
    pub fn is_locked(&self, workspace: &str) -> bool {
        self.inspect("workspaces")[workspace]["locked"].as_bool().expect("the workspace exists")
    }

    fn flip(&self, switches: Value) -> &Self {
        self.control("PATCH", "", switches);
        self
    }

    fn inspect(&self, part: &str) -> Value {
        self.control("GET", "", Value::Null)[part].take()
    }

    #[track_caller]
    fn control(&self, method: &str, path: &str, body: Value) -> Value {
        SERVER.ask(method, &format!("/{}/control{path}", self.organization), &body)
    }
}
