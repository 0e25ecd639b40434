use serde_json::{Value, json};

use crate::model::plan::{Origin, Plan};
use crate::model::snapshot::Snapshot;
use crate::testing::build::{plan_of, sorted};
use crate::testing::recordings::{ALL, NEW_KEYED, OLD_KEYED, SINCE_1_3, SINCE_1_7, Sample};

fn recorded(engine: &str, name: &str) -> Plan {
    Plan::of(serde_json::from_str(&Sample::of(engine, name).stdout).unwrap(), Origin::default()).unwrap()
}

fn changes(plan: &Plan) -> Value {
    let mut changes = plan.changes.clone();
    changes.sort_by(|a, b| a.address.cmp(&b.address));
    json!(changes)
}

#[test]
fn creates_deletes_and_replacements_are_read() {
    for engine in ALL {
        let plan = recorded(engine, "plan JSON");
        // Before 0.15 a plan does not say what forces a replacement.
        let forced_by: &[&str] = if SINCE_1_3.contains(engine) { &["triggers"] } else { &[] };
        let expected = json!([
            {"address": OLD_KEYED, "action": "delete"},
            {"address": NEW_KEYED, "action": "create"},
            {"address": "null_resource.replaced", "action": "replace", "attributes": ["id", "triggers"], "forced_by": forced_by},
        ]);
        assert_eq!(changes(&plan), expected);
        let overlapping = plan.changes.iter().filter(|change| change.creates_before_destroying);
        assert_eq!(sorted(overlapping.map(|change| &change.address)), ["null_resource.replaced"]);
        assert_eq!(plan.untouched, ["null_resource.kept"]);
        assert!(plan.secrets.contains(&json!("output-secret")) && !plan.secrets.contains(&json!("number 2")));
    }
}

#[test]
fn only_the_output_that_changes_is_listed() {
    for engine in ALL {
        let before = Snapshot::parse(Sample::of(engine, "state before").stdout.as_bytes()).unwrap();
        let mut plan = recorded(engine, "plan JSON");
        if !SINCE_1_3.contains(engine) {
            plan.compare_outputs_with(before.outputs());
        }
        assert_eq!(plan.output_changes, ["edition"]);
        let planned = plan.planned_outputs(before.outputs());
        assert_eq!([&planned["edition"]["value"], &planned["token"]["value"]], ["number 2", "output-secret"]);
    }
}

#[test]
fn forgets_imports_moves_and_updates_are_read() {
    for engine in SINCE_1_7 {
        let plan = recorded(engine, "refactoring plan JSON");
        let expected = json!([
            {"address": "terraform_data.forgotten", "action": "forget"},
            {"address": "terraform_data.imported", "action": "import", "import_id": "existing"},
            {"address": "terraform_data.new", "action": "move", "previous_address": "terraform_data.old"},
            {"address": "terraform_data.updated", "action": "update", "previous_address": "terraform_data.former", "attributes": ["input", "output"]},
        ]);
        assert_eq!(changes(&plan), expected);
        assert_eq!(plan.sensitive_variables, ["secret"]);
        assert_eq!(plan.variables["secret"], "variable-secret");
        assert!(plan.secrets.contains(&json!("variable-secret")));
    }
}

#[test]
fn an_invoked_action_is_a_change() {
    let plan = recorded("terraform-1.15.5", "action plan JSON");
    assert_eq!(changes(&plan), json!([{"address": "action.local_command.greet", "action": "invoke"}]));
}

#[test]
fn reading_a_data_source_is_no_change() {
    let read = json!({"address": "data.a.b", "mode": "data", "change": {"actions": ["read"]}});
    assert!(!plan_of(json!({"resource_changes": [read]})).would_change());
}

#[test]
fn a_secret_is_created_where_a_value_is_both_sensitive_and_unknown() {
    for (unknown, expected) in [("key", true), ("id", false)] {
        let change = json!({"actions": ["create"], "after_sensitive": {"key": true}, "after_unknown": {unknown: true}});
        let plan = plan_of(json!({"resource_changes": [{"address": "a.b", "mode": "managed", "change": change}]}));
        assert_eq!(plan.creates_secrets, expected, "{unknown}");
    }
}

#[test]
fn a_newer_format_is_refused() {
    assert!(Plan::of(serde_json::from_str(r#"{"format_version": "2.0"}"#).unwrap(), Origin::default()).is_err());
}
