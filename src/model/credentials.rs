//! Tells credentials by their names, where nothing marks them.

use serde_json::{Value, json};

const SIGNS: [&str; 17] = [
    "passw",
    "passphrase",
    "secret",
    "token",
    "credential",
    "access_key",
    "api_key",
    "apikey",
    "private_key",
    "client_key",
    "encryption_key",
    "customer_key",
    "key_material",
    "conn_str",
    "http_auth",
    "authorization",
    "headers",
];
/// Too short to look for inside other words.
const LAST_WORDS: [&str; 4] = ["pass", "pw", "pwd", "pin"];
const POINTS_ELSEWHERE: [&str; 4] = ["_file", "_files", "_path", "_dir"];

/// Whether a setting, attribute or key of this name holds a credential. One that names a file of them does not.
pub fn is_credential(name: &str) -> bool {
    let name = name.to_lowercase().replace('-', "_");
    let last_word = name.rsplit(['_', '.']).next().unwrap_or(&name);
    (SIGNS.iter().any(|sign| name.contains(sign)) || LAST_WORDS.contains(&last_word))
        && name != "secret_suffix"
        && !name.starts_with("skip_")
        && !name.starts_with("kms_")
        && !POINTS_ELSEWHERE.iter().any(|ending| name.ends_with(ending))
}

/// A sensitive value, still under its name if that shows it to be a credential.
pub fn with_telling_name(name: &str, value: Value) -> Value {
    if is_credential(name) { json!({ "credential": value }) } else { value }
}
