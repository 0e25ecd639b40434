//! States in a real consul agent.

use std::sync::LazyLock;

use super::loopback::{Server, empty_backend_block, fresh_name};
use super::{Project, Value, json};

pub const CONSUL_TOKEN: &str = "consul-token-71b9e0";

static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start("consul_server", &[CONSUL_TOKEN]));

/// Backend settings for a path that holds nothing yet.
pub fn consul_settings() -> Value {
    json!({"address": SERVER.address, "path": format!("{}/state", fresh_name("project")), "access_token": CONSUL_TOKEN})
}

/// Settings that reach the same path with a new token.
pub fn consul_settings_of_another_login(settings: &Value) -> Value {
    let rights = json!({"Policies": [{"Name": "global-management"}]});
    let token = SERVER.ask("PUT", &format!("/v1/acl/token?token={CONSUL_TOKEN}"), &rights);
    super::with(settings, json!({"access_token": token["SecretID"]}))
}

impl Project {
    pub fn on_consul(engine: &str, main: &str) -> Self {
        let mut project = Self::new(engine, main);
        project.write("backend.tf", empty_backend_block("consul"));
        project.defaults["backend_config"] = consul_settings();
        project
    }
}
