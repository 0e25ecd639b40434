//! Tests of the files at the top of src/.

use serde::Deserialize;

use crate::files::find_json;
use crate::testing::build::file;

#[derive(Deserialize)]
struct Answer {
    answer: u32,
}

fn found_in(text: &[u8]) -> Option<(u32, u64)> {
    let found = find_json(file(text).path(), |found: &Answer| found.answer > 0).unwrap();
    found.map(|(found, start)| (found.answer, start))
}

#[test]
fn json_is_found_amid_noise() {
    let noises: [&[u8]; 8] = [
        b"",
        b"a hook says {hello} and }{\n",
        b"an open {\n",
        b"\xff\xfe\x1b[0m",
        br#"{"other": "json"}"#,
        br#"{"answer": 0}"#,
        br#"{"answer": "text"}"#,
        br#"{"nested": {"answer": 1}}"#,
    ];
    for noise in noises {
        let text = [noise, br#"{"answer": 42}"#, noise, br#"{"answer": 43}"#].concat();
        assert_eq!(found_in(&text), Some((42, noise.len() as u64)), "{}", noise.escape_ascii());
    }
}

#[test]
fn a_part_of_json_that_was_cut_short_is_not_taken() {
    for text in ["", "{", r#"{"answer": 42"#, r#"{"nested": {"answer": 1}, "more"#] {
        assert_eq!(found_in(text.as_bytes()), None, "{text}");
    }
}
