//! What a secret looks like after the functions that configurations commonly apply to one.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};

/// Passwords and tokens are no longer than this. All forms of thousands of key files would take too much memory.
const LONGEST_EMBEDDED: usize = 256;

/// The secret in base64, alone or inside a longer text, and as part of a URL.
pub fn of(secret: &str) -> Vec<String> {
    let mut forms = vec![BASE64_STANDARD.encode(secret)];
    if secret.len() <= LONGEST_EMBEDDED {
        let in_query = url_encoded(secret);
        forms.extend([in_query.replace('+', "%20"), in_query]);
        forms.extend(inside_base64(secret));
    }
    forms
}

/// As in `user_data` or a Basic header. Base64 turns three bytes into four characters, so what precedes the secret
/// shifts it in one of three ways. The characters at its ends, which depend on its neighbours too, are left out.
fn inside_base64(secret: &str) -> impl Iterator<Item = String> {
    (0..3).flat_map(move |shift| {
        let shifted = [&[0; 2][..shift], secret.as_bytes()].concat();
        let own = (shift * 4).div_ceil(3)..shifted.len() * 4 / 3;
        [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD].map(|alphabet| alphabet.encode(&shifted)[own.clone()].into())
    })
}

/// As the engine's `urlencode` does it.
fn url_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b' ' => "+".into(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
