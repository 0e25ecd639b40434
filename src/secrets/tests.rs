use std::io::Write;

use super::Secrets;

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
