//! Tells credentials by their names, where nothing marks them.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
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
    // An inventory asks this of every attribute of every host, so the usual answer, no, takes one pass and no copy.
    static ANY_SIGN: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let spellings = SIGNS.iter().flat_map(|sign| [sign.to_string(), sign.replace('_', "-")]);
        AhoCorasick::builder().ascii_case_insensitive(true).build(spellings).expect("these few words fit")
    });
    let last_word = &name[name.bytes().rposition(|byte| matches!(byte, b'_' | b'-' | b'.')).map_or(0, |end| end + 1)..];
    if !ANY_SIGN.is_match(name) && !LAST_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last_word)) {
        return false;
    }
    let name = name.to_lowercase().replace('-', "_");
    name != "secret_suffix"
        && !name.starts_with("skip_")
        && !name.starts_with("kms_")
        && !POINTS_ELSEWHERE.iter().any(|ending| name.ends_with(ending))
}

/// A sensitive value, still under its name if that shows it to be a credential.
pub fn with_telling_name(name: &str, value: Value) -> Value {
    if is_credential(name) { json!({ "credential": value }) } else { value }
}
