use std::io::Write;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Secrets;
use super::known::MASK;
use super::structured::{DistinctNames, hide_sensitive};

fn knowing(secret: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.learn_variables([&secret.into()]);
    secrets
}

#[test]
fn secrets_are_found_however_they_are_printed() {
    for (secret, text, masked) in [
        ("correct horse battery", "was correct horse\n\x1b[31m│\x1b[0m battery, so", "was ********, so"),
        ("a\"b\\c${d}", r#"= "a\"b\\c$${d}""#, r#"= "********""#),
        ("first line of it\nend", "  - first line of it\n  - end\nthe end", "  - ********\n  - ********\nthe end"),
        (r#"{"Resource":"hunter2"}"#, "Resources: Resource = \"hunter2\"", "Resources: Resource = \"********\""),
        ("pa\u{308}ssword", "p\u{e4}ssword", "********"),
    ] {
        assert_eq!(knowing(secret).mask(text), masked);
    }
}

#[test]
fn a_very_short_secret_is_masked_only_as_a_whole_value() {
    let ordinary = "Resources: 1 added, 1 changed. a.b[1] a.b[\"1\"] resource \"a\" \"1\" v1.1";
    assert_eq!(knowing("1").mask(ordinary), ordinary);
    assert_eq!(knowing("1").mask("~ pin = 1 -> 2\n~ pin = \"1\""), "~ pin = ******** -> 2\n~ pin = \"********\"");
}

#[test]
fn no_cut_through_a_file_exposes_part_of_a_secret() {
    let secret = "Z".repeat(150);
    let text = format!("before {secret} after");
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let length = text.len() as u64;
    for cut in 0..=length {
        let halves = [0..cut, cut..length].map(|part| knowing(&secret).mask_file_part(&file, part).unwrap());
        assert_eq!(String::from_utf8(halves.concat()).unwrap().replace('*', ""), "before  after", "cut at {cut}");
    }
}

/// A sensitive value with `text` under `key`, at the bottom of lists, objects and JSON text.
fn buried(key: &str, text: &str, layers: &[u8]) -> Value {
    layers.iter().fold(json!({ key: text }), |inner, layer| match layer {
        0 => json!([inner]),
        1 => json!({"inner": inner}),
        _ => inner.to_string().into(),
    })
}

/// What a task knows that has seen this sensitive value and these public strings, in either order.
fn having_seen(sensitive: &Value, public: &[&str], public_first: bool) -> Secrets {
    let (mut secrets, public) = (Secrets::default(), Vec::from_iter(public.iter().map(|text| text.to_string())));
    if !public_first {
        secrets.learn_marked([sensitive]);
        // Masking in between must not fix the verdict.
        secrets.mask("text");
    }
    secrets.learn_public(move || public);
    if public_first {
        secrets.learn_marked([sensitive]);
    }
    secrets
}

fn as_output(value: Value, secrets: &Secrets) -> Value {
    let outputs = [("name".to_string(), json!({"sensitive": false, "value": value}))].into_iter().collect();
    hide_sensitive(outputs, secrets)["name"]["value"].take()
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The ways in which the engine and its functions spell a string.
fn spelt(text: &str, way: usize) -> String {
    let as_json = quoted(text).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let as_hcl = |text: &str| quoted(text).replace("${", "$${").replace("%{", "%%{");
    let in_query = |byte: u8| match byte {
        b' ' => "+".into(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    [text.into(), as_hcl(text), as_hcl(&as_json), as_json, text.bytes().map(in_query).collect()][way].clone()
}

const DATA: &str = "[a-z][a-z0-9-]{1,14}";
const PLAIN_KEY: &str = "region|stage|engine|owner|token_file";
const CREDENTIAL_KEY: &str = "(db_|admin-|)(password|PASSWORD|token|secret|api_key|private_key|pass)";
/// Its only letters are Q, X and Z, so any of those in a masked text has leaked.
const AWKWARD_SECRET: &str = "[QXZ]{3}([QXZ]{1,9}[ \"\\\\<>&/+é\t]|[QXZ][$%]\\{){1,12}[QXZ]{3}";

fn layers() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(0..3u8, 0..4)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_string_in_a_sensitive_object_is_spared_if_and_only_if_it_is_public(
        text in DATA, key in PLAIN_KEY, layers in layers(), is_public: bool, public_first: bool,
    ) {
        let public = if is_public { text.as_str() } else { "Something Else" };
        let secrets = having_seen(&buried(&key, &text, &layers), &[public], public_first);
        prop_assert_eq!(as_output(json!([text]), &secrets), json!([if is_public { &text } else { MASK }]));
    }

    #[test]
    fn a_value_under_a_credentials_name_is_masked_even_if_it_is_public(
        text in DATA, key in CREDENTIAL_KEY, layers in layers(), public_first: bool,
    ) {
        let both = json!([buried("region", &text, &[]), { key: buried("inner", &text, &layers) }]);
        prop_assert_eq!(as_output(json!(text), &having_seen(&both, &[&text], public_first)), MASK);
    }

    #[test]
    fn all_of_a_sensitive_variable_is_masked_even_if_it_is_public(text in DATA, public_first: bool) {
        let mut secrets = having_seen(&buried("region", &text, &[]), &[&text], public_first);
        secrets.learn_variables([&json!(text)]);
        prop_assert_eq!(as_output(json!(text), &secrets), MASK);
    }

    #[test]
    fn a_small_number_is_spared_unless_it_is_named_like_a_credential(number in 0..1000u32, key in CREDENTIAL_KEY) {
        let masked = |key: &str| as_output(json!(number), &having_seen(&json!({ key: number }), &[], true));
        prop_assert_eq!((masked("replicas"), masked(&key)), (json!(number), json!(MASK)));
    }

    #[test]
    fn text_without_the_secret_stays_whole(secret in AWKWARD_SECRET, text in "[a-p \n\"\\\\=│é{}]{0,200}") {
        prop_assert_eq!(knowing(&secret).mask(&text), text);
    }

    #[test]
    fn no_quoting_or_wrapping_shows_a_secret(
        secret in AWKWARD_SECRET,
        way in 0..5usize,
        gaps in prop::collection::vec(" |\n|\n    |\n│ |\n\x1b\\[31m│\x1b\\[0m \x1b\\[0m", 13),
    ) {
        let words = spelt(&secret, way);
        let wrapped: String = words.split(' ').zip(&gaps).flat_map(|(word, gap)| [word, gap]).collect();
        let masked = knowing(&secret).mask(&format!("before {wrapped}after"));
        prop_assert!(!masked.contains(['Q', 'X', 'Z']), "{masked}");
        prop_assert!(masked.starts_with("before ") && masked.ends_with("after"), "{masked}");
    }

    #[test]
    fn no_line_of_a_secret_shows_behind_a_prefix(
        lines in prop::collection::vec("[QXZ]{1,30}", 2..6),
        prefix in "      [+~-] |a\\.b \\(local-exec\\): |",
    ) {
        let printed: String = lines.iter().map(|line| format!("{prefix}{line}\n")).collect();
        let masked = knowing(&lines.join("\n")).mask(&printed);
        prop_assert!(!masked.contains(['Q', 'X', 'Z']), "{masked}");
    }

    /// As in a Basic header or in `user_data`, where other text shifts the secret against the groups of three bytes.
    #[test]
    fn a_secret_inside_base64_is_masked(
        before in "[a-z:]{0,8}", secret in "[!-~]{12,60}", after in "[a-z\n]{0,8}", is_for_urls: bool,
    ) {
        let alphabet = if is_for_urls { BASE64_URL_SAFE_NO_PAD } else { BASE64_STANDARD };
        let encoded = alphabet.encode(format!("{before}{secret}{after}"));
        let (start, end) = ((before.len() * 4).div_ceil(3), (before.len() + secret.len()) * 4 / 3);
        let masked = knowing(&secret).mask(&encoded);
        let (head, tail) = masked.split_once(MASK).unwrap_or((&masked, ""));
        prop_assert!(head.len() <= start && tail.len() <= encoded.len() - end, "{masked}");
    }

    #[test]
    fn masking_never_merges_two_names(keys in prop::collection::btree_set("[a-c]{0,2}(hunter2|hunter3|)", 1..12)) {
        let mut secrets = knowing("hunter2");
        secrets.learn_variables([&json!("hunter3")]);
        let map = as_output(keys.iter().map(|key| (key.clone(), json!(true))).collect(), &secrets);
        let mut names = DistinctNames::default();
        let addresses: std::collections::BTreeSet<String> =
            keys.iter().map(|key| names.mask_address(&format!("a.b[\"{key}\"]"), &secrets)).collect();
        prop_assert_eq!((map.as_object().unwrap().len(), addresses.len()), (keys.len(), keys.len()));
        let shown = format!("{map}{addresses:?}");
        prop_assert!(!shown.contains("hunter"), "{shown}");
    }
}
