use std::fs;

use insta::assert_snapshot;

use super::diagnose::diagnose;
use super::picture;
use crate::model::references::Member;
use crate::testing::build::config;

const TWO_LOOPS: &str = r#"resource "a" "first" { on = a.second.id }
resource "a" "second" { on = [a.first.id, a.third.id] }
resource "a" "third" { on = a.first.id }
"#;

/// The source file's name has characters that each format must escape.
fn picture(name: &str) -> String {
    let (folder, config) = config(&[("<a&\"b\">.tf", TWO_LOOPS)]);
    let members = ["a.first", "a.second", "a.third"].map(|name| Member { name: name.into(), block: name.into() });
    let path = folder.path().join(name);
    picture::save(&diagnose(&[members.into()], &config, folder.path()), &path).unwrap();
    fs::read_to_string(path).unwrap()
}

#[test]
fn svg() {
    assert_snapshot!(picture("cycle.svg"));
}

#[test]
fn dot() {
    assert_snapshot!(picture("new/cycle.DOT"));
}

#[test]
fn mermaid() {
    assert_snapshot!(picture("cycle.mmd"));
}
