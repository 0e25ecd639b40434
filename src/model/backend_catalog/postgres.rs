//! Which database a PostgreSQL connection string leads to.

use std::collections::BTreeMap;

use super::url::{self, Url};

/// `host:port/database`. What the string leaves open comes from the variables that the client library reads.
pub fn database_of(connection: &str, env: &dyn Fn(&str) -> Option<String>) -> String {
    let is_url = connection.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('='));
    let given = if is_url { url_parameters(connection) } else { keyword_parameters(connection) };
    let parameter = |name: &str, variable: &str| {
        given.get(name).cloned().into_iter().chain(env(variable)).find(|value| !value.is_empty())
    };
    let host = parameter("host", "PGHOST").unwrap_or("localhost".into());
    let port = parameter("port", "PGPORT").unwrap_or("5432".into());
    // With no database named, the server picks the one that is called like the user.
    let database = parameter("dbname", "PGDATABASE").or_else(|| parameter("user", "PGUSER")).or_else(|| env("USER"));
    let is_socket_folder = host.starts_with('/');
    let server = if is_socket_folder { format!("{host}:{port}") } else { url::server(&host, &port) };
    format!("{server}/{}", database.unwrap_or_default())
}

fn url_parameters(connection: &str) -> BTreeMap<String, String> {
    let url = Url::parse(connection);
    let (host, port) = url::split_port(url.host);
    let port = port.filter(|port| port.parse::<u16>().is_ok()).unwrap_or_default();
    let parts = [("user", url.user), ("host", host), ("port", port), ("dbname", url.path.trim_start_matches('/'))];
    parts.into_iter().chain(url.parameters()).map(|(name, value)| (name.into(), url::decoded(value))).collect()
}

/// Reads `name=value` pairs. Spaces may surround the `=`; single quotes and backslashes protect those in a value.
fn keyword_parameters(connection: &str) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    let mut rest = connection;
    while let Some((name, after)) = rest.split_once('=') {
        let after = after.trim_start();
        let quoted = after.strip_prefix('\'');
        let mut characters = quoted.unwrap_or(after).chars();
        let mut value = String::new();
        while let Some(character) = characters.next() {
            match character {
                '\\' => value.extend(characters.next()),
                '\'' if quoted.is_some() => break,
                space if space.is_whitespace() && quoted.is_none() => break,
                other => value.push(other),
            }
        }
        found.insert(name.trim().into(), value);
        rest = characters.as_str();
    }
    found
}
