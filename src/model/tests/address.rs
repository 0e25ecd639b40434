use proptest::prelude::*;

use crate::model::address::{Pattern, enclosing, is_valid, is_within, leading, quoted_key, split, without_keys};
use crate::model::spare;
use crate::testing::build::seeded;

/// Keys are rich in the characters that mean something in an address.
fn key() -> impl Strategy<Value = String> {
    let text = r#"([\]\["\\.$%{} \n\t*aé\x00\u{2028}]|module\.){0,8}"#.prop_map(|text| quoted_key(&text));
    prop_oneof![Just(String::new()), (0..200).prop_map(|index| format!("[{index}]")), text]
}

/// The names and keys of some module calls and then a resource.
fn segments() -> impl Strategy<Value = Vec<(String, String)>> {
    let modules = prop::collection::vec((r"module\.[a-cé_][a-c0-9_-]{0,3}", key()), 0..3);
    (modules, (r"(data\.)?[a-c]_[a-c]\.[a-cé_][a-c0-9_-]{0,3}", key()))
        .prop_map(|(modules, last)| [modules, vec![last]].concat())
}

fn joined(segments: &[(String, String)]) -> String {
    segments.iter().map(|(name, key)| format!("{name}{key}")).collect::<Vec<_>>().join(".")
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_address_splits_into_what_it_was_made_of(segments in segments(), rest in "(: Creating| \\(x\\)|)") {
        let (address, text) = (joined(&segments), joined(&segments) + &rest);
        let found: Vec<(String, String)> = split(&text).0.iter().map(|it| (it.name.into(), it.key.into())).collect();
        prop_assert_eq!(&found, &segments);
        prop_assert_eq!(leading(&text), &address);
        prop_assert_eq!(is_valid(&text), rest.is_empty());
        let names: Vec<&str> = segments.iter().map(|(name, _)| name.as_str()).collect();
        prop_assert_eq!(without_keys(&address), names.join("."));
    }

    #[test]
    fn an_address_is_covered_by_what_encloses_it_and_not_by_a_neighbour(segments in segments()) {
        let address = joined(&segments);
        prop_assert_eq!(enclosing(&address).count(), segments.len());
        for (instance, block) in enclosing(&address) {
            prop_assert!(is_within(&address, instance) && is_within(&address, block));
            prop_assert_eq!(Pattern::new(block).outermost_match(&address), Some(instance));
            prop_assert!(!is_within(&(block.to_string() + "x"), block));
        }
    }

    #[test]
    fn a_spare_address_gives_the_real_one_back(segments in segments()) {
        let real = joined(&segments).replace("data.", "");
        let spare = spare::instance_for(&real, &spare::resource_for(&real, 3, 0));
        prop_assert!(is_valid(&spare) && !spare.contains(' '));
        prop_assert_eq!(spare::real_address(&spare), Some(real));
    }

    #[test]
    fn any_text_splits_without_loss(text in r#"([ab.\]\["\\0é\n]|module\.|data\.){0,12}"#) {
        let (segments, rest) = split(&text);
        let parts: Vec<_> = segments.iter().map(|it| (it.name.to_string(), it.key.to_string())).collect();
        prop_assert_eq!(joined(&parts) + rest, text.as_str());
    }
}
