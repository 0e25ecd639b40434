//! States on an `http` backend that behaves like GitLab's.

use std::sync::LazyLock;

use super::loopback::{Server, empty_backend_block, fresh_name};
use super::{Project, Value, json};

/// Goes with any user name.
pub const HTTP_PASSWORD: &str = "http-password-5d1e8b";

static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start("http_state_server", &[HTTP_PASSWORD]));

#[derive(Debug)]
pub enum Answering {
    Normally,
    /// Reads and locks still work.
    RefusingWrites,
    /// Accepts each request and leaves it waiting. Those still waiting at the next switch fail with no effect.
    Never,
    NeverToWrites,
}

pub struct HttpState {
    name: String,
}

impl HttpState {
    pub fn fresh() -> Self {
        Self { name: fresh_name("state") }
    }

    pub fn address(&self) -> String {
        format!("http://{}/state/{}", SERVER.address, self.name)
    }

    /// For `backend_config`.
    pub fn settings(&self) -> Value {
        let lock = format!("{}/lock", self.address());
        json!({
            "address": self.address(), "username": "tester", "password": HTTP_PASSWORD,
            "lock_address": lock, "lock_method": "POST", "unlock_address": lock, "unlock_method": "DELETE",
        })
    }

    /// The same settings as `TF_HTTP_` variables, which is how GitLab's pipelines give them.
    pub fn export_to(&self, project: &mut Project) {
        for (name, value) in self.settings().as_object().unwrap() {
            project.env(&format!("TF_HTTP_{}", name.to_uppercase()), value.as_str().unwrap());
        }
    }

    pub fn answer(&self, how: Answering) {
        SERVER.ask("PUT", &format!("/control/{}", self.name), &json!({"answering": format!("{how:?}")}));
    }

    /// The stored state, or null.
    pub fn content(&self) -> Value {
        self.inspect("state")
    }

    /// The lock as the engine described it (`ID`, `Who`, `Operation`), or null.
    pub fn lock(&self) -> Value {
        self.inspect("lock")
    }

    pub fn is_keeping_a_request_waiting(&self) -> bool {
        self.inspect("unanswered") != 0
    }

    fn inspect(&self, part: &str) -> Value {
        SERVER.ask("GET", &format!("/control/{}", self.name), &Value::Null)[part].take()
    }
}

impl Project {
    pub fn on_http(engine: &str, main: &str) -> Self {
        let mut project = Self::new(engine, main);
        project.write("backend.tf", empty_backend_block("http"));
        project.defaults["backend_config"] = HttpState::fresh().settings();
        project
    }

    /// The state that the project's default `backend_config` names.
    pub fn http_state(&self) -> HttpState {
        let address = self.defaults["backend_config"]["address"].as_str().unwrap();
        HttpState { name: address.rsplit('/').next().unwrap().into() }
    }
}
