//! States in a real PostgreSQL.

use std::process::Command;
use std::sync::LazyLock;

use super::loopback::{Server, empty_backend_block, fresh_name};
use super::{Project, Value, json, tool};

pub const PG_PASSWORD: &str = "pg-password-83c2f4";
const USER: &str = "tester";

static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start("postgres_server", &[USER, PG_PASSWORD]));

fn connection(user: &str, database: &str) -> String {
    format!("postgres://{user}:{PG_PASSWORD}@{}/{database}?sslmode=disable", SERVER.address)
}

#[track_caller]
fn execute(statement: &str) {
    let mut psql = Command::new(tool("postgresql/bin/psql"));
    psql.env_clear().args(["--no-psqlrc", "--command", statement, &connection(USER, "postgres")]);
    let output = psql.output().unwrap();
    assert!(output.status.success(), "{statement}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Backend settings for a new, empty database. A schema would not do: the backend's locks span a database.
pub fn pg_settings() -> Value {
    let database = fresh_name("database");
    execute(&format!("CREATE DATABASE {database}"));
    json!({"conn_str": connection(USER, &database)})
}

/// Settings that reach the same database as a new user.
pub fn pg_settings_of_another_login(settings: &Value) -> Value {
    let user = fresh_name("colleague");
    execute(&format!("CREATE ROLE {user} LOGIN SUPERUSER PASSWORD '{PG_PASSWORD}'"));
    json!({"conn_str": settings["conn_str"].as_str().unwrap().replacen(USER, &user, 1)})
}

impl Project {
    pub fn on_pg(engine: &str, main: &str) -> Self {
        let mut project = Self::new(engine, main);
        project.write("backend.tf", empty_backend_block("pg"));
        project.defaults["backend_config"] = pg_settings();
        project
    }
}
