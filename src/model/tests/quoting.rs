use proptest::prelude::*;
use serde_json::Value;

use crate::model::hcl::{constant_of, encode, normalised, quote};
use crate::testing::build::seeded;

/// Half of these are made of the characters that open templates and escapes.
fn text() -> impl Strategy<Value = String> {
    prop_oneof![r#"[$%{}~"\\nu0\n\r\t]{0,12}"#, "(?s).{0,12}"]
}

fn value() -> impl Strategy<Value = Value> {
    let composed = || text().prop_map(|text| normalised(&text).into_owned());
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        composed().prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(composed(), inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn quoted_text_is_one_line_that_reads_back_in_composed_form(text in text()) {
        let quoted = quote(&text);
        prop_assert!(!quoted.contains(char::is_control) && !quoted.contains("${") && !quoted.contains("%{"), "{}", quoted);
        prop_assert_eq!(constant_of(&quoted), Some(normalised(&text).into()));
    }

    #[test]
    fn an_encoded_value_reads_back(value in value()) {
        prop_assert_eq!(constant_of(&encode(&value)), Some(value));
    }
}
