//! Tells credentials by their names, where nothing marks them.

/// Backends do not mark their secrets, so this goes by name.
pub fn is_credential(name: &str) -> bool {
    const SIGNS: [&str; 14] = [
        "password",
        "passphrase",
        "secret",
        "token",
        "credentials",
        "access_key",
        "private_key",
        "client_key",
        "encryption_key",
        "customer_key",
        "key_material",
        "conn_str",
        "http_auth",
        "headers",
    ];
    let name = name.to_lowercase();
    name != "secret_suffix" && !name.starts_with("skip_") && SIGNS.iter().any(|sign| name.contains(sign))
}
