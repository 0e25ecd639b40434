use anyhow::anyhow;
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::reply::Reply;
use crate::notice::Notice;

fn written(reply: &Reply) -> String {
    let mut bytes = Vec::new();
    reply.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn failure(no_log: bool) -> Reply {
    let warnings = vec![Notice::plain("Plain"), Notice::listing("Overridden", ["a", "b"])];
    let mut reply = Reply { warnings, no_log, ..Reply::default() };
    reply.set("rc", 1);
    reply.failing(&Notice::listing("Refused by check_destroy", ["a.b"]).into())
}

#[test]
fn success() {
    let mut reply = Reply::default();
    reply.set("changed", true);
    reply.set("stdout", "one\ntwo\n");
    reply.set("stderr", "");
    reply.set("outputs", json!({"stdout": {"value": "é"}}));
    assert_snapshot!(written(&reply));
}

#[test]
fn failure_with_details() {
    assert_snapshot!(written(&failure(false)));
}

#[test]
fn no_log_keeps_only_headlines() {
    assert_snapshot!(written(&failure(true)));
}

#[test]
fn no_log_hides_all_of_an_error_that_has_no_headline() {
    assert_snapshot!(written(&Reply { no_log: true, ..Reply::default() }.failing(&anyhow!("hunter2"))));
}

#[test]
fn nothing_that_python_takes_for_a_line_break_is_written_as_it_is() {
    const BREAKS: &str = "\n\r\u{b}\u{c}\u{1c}\u{1d}\u{1e}\u{85}\u{2028}\u{2029}";
    let mut reply = Reply::default();
    reply.set(BREAKS, format!("a{BREAKS}z"));
    let line = written(&reply);
    assert!(!line.strip_suffix('\n').unwrap().contains(|c| BREAKS.contains(c)));
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), json!(reply.fields));
    assert_snapshot!(line);
}
