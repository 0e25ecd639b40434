use serde_json::json;

use crate::model::snapshot::Snapshot;
use crate::model::state::{State, Stored};
use crate::testing::build::sorted;
use crate::testing::recordings::{ALL, OLD_KEYED, SINCE_1_7, Sample};

fn parsed(text: &str) -> State {
    State::of(Stored::parse(text.as_bytes()).unwrap().unwrap())
}

fn recorded(engine: &str, name: &str) -> State {
    parsed(&Sample::of(engine, name).stdout)
}

#[test]
fn addresses_dependencies_and_providers_are_read() {
    for engine in ALL {
        let state = recorded(engine, "state before");
        assert_eq!(sorted(state.addresses()), ["null_resource.kept", OLD_KEYED, "null_resource.replaced"]);
        assert_eq!(state.find("null_resource.replaced").unwrap().dependencies, ["null_resource.kept"]);
        let provider = match *engine {
            "terraform-0.12.31" => "registry.terraform.io/-/null",
            _ if engine.starts_with("opentofu") => "registry.opentofu.org/hashicorp/null",
            _ => "registry.terraform.io/hashicorp/null",
        };
        assert_eq!(sorted(&state.providers), [provider]);
        assert_eq!(state.outputs["edition"], json!({"sensitive": false, "type": "string", "value": "number 1"}));
    }
}

#[test]
fn a_failed_create_is_tainted() {
    for engine in ALL {
        assert!(recorded(engine, "tainted state").find("null_resource.a").unwrap().is_tainted);
        assert!(!recorded(engine, "state before").find("null_resource.kept").unwrap().is_tainted);
    }
}

#[test]
fn objects_differ_by_their_attributes_and_not_by_layout() {
    for engine in ALL {
        let text = Sample::of(engine, "state before").stdout;
        assert!(parsed(&text).has_same_content(&parsed(&text.replace('\n', "\n  "))));
        let (before, after) = (parsed(&text), recorded(engine, "state after"));
        assert!(before.find("null_resource.replaced") != after.find("null_resource.replaced"));
        assert!(!before.has_same_content(&after));
    }
}

#[test]
fn white_space_inside_a_string_is_no_layout() {
    let with_script = |script: &str| {
        let instance = json!({"attributes": {"quote": "\"", "folder": "\\", "script": script}});
        let resource = json!({"mode": "managed", "type": "a", "name": "b", "instances": [instance]});
        json!({"version": 4, "resources": [resource]})
    };
    let stored = parsed(&with_script("rm /a b").to_string());
    assert!(stored.has_same_content(&parsed(&format!("{:#}", with_script("rm /a b")))));
    assert!(!stored.has_same_content(&parsed(&with_script("rm / ab").to_string())));
}

#[test]
fn sensitive_attributes_are_collected() {
    for engine in SINCE_1_7 {
        let secrets = recorded(engine, "refactored state").secrets;
        assert_eq!(secrets.first(), Some(&json!("variable-secret")));
    }
}

#[test]
fn what_is_not_a_state_is_an_error_that_quotes_nothing() {
    for text in
        [r#"{"version": 3}"#, r#"{"version": "hunter2"}"#, r#"{"version": 4, "resour"#, r#"{"encrypted_data": ""}"#]
    {
        let error = Snapshot::parse(text.as_bytes()).err().expect(text);
        assert!(!format!("{error:#}").contains("hunter2"));
    }
    assert!(matches!(Snapshot::parse(&b" \n"[..]).unwrap(), Snapshot::Absent));
}
