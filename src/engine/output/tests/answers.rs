use serde_json::json;

use crate::engine::output::answers;
use crate::model::plan::Origin;
use crate::model::state::{Condensed, State};
use crate::testing::build::{file, sorted};
use crate::testing::recordings::{ALL, SINCE_0_13, Sample, TERRAGRUNT, each};

fn pulled(sample: &Sample) -> Option<State> {
    answers::pulled_state::<Condensed>(sample.stdout_file().path()).unwrap().map(State::of)
}

#[test]
fn each_engine_names_its_product_and_release() {
    let version = |engine| answers::version(Sample::of(engine, "version").stdout_file().path()).unwrap().unwrap();
    for engine in ALL {
        assert_eq!(version(engine).to_string().to_lowercase(), engine.replace('-', " "));
    }
    assert_eq!(version(TERRAGRUNT).to_string(), "Terraform 1.15.5");
    assert!(answers::version(file("Terraform version manager 3\n").path()).unwrap().is_none());
}

#[test]
fn outputs_are_read_with_their_marks() {
    for (engine, edition) in ALL.iter().map(|engine| (*engine, "number 1")).chain([(TERRAGRUNT, "number 7")]) {
        let outputs = answers::outputs(Sample::of(engine, "outputs").stdout_file().path()).unwrap();
        let expected = json!({
            "edition": {"sensitive": false, "type": "string", "value": edition},
            "token": {"sensitive": true, "type": "string", "value": "output-secret"},
        });
        assert_eq!(json!(outputs), expected);
    }
}

#[test]
fn workspaces_are_listed_without_the_mark_of_the_selected_one() {
    let names = |sample: Sample| answers::workspaces(sample.stdout_file().path()).unwrap();
    each(ALL, "workspaces").for_each(|sample| assert_eq!(names(sample), ["default", "staging"]));
    assert_eq!(names(Sample::of(TERRAGRUNT, "workspaces")), ["default"]);
}

#[test]
fn a_pulled_state_is_found_if_there_is_one() {
    for sample in each(ALL, "state before").chain([Sample::of(TERRAGRUNT, "state")]) {
        assert_eq!(pulled(&sample).unwrap().managed().count(), 3);
    }
    each(ALL, "pull of no state").for_each(|sample| assert!(pulled(&sample).is_none()));
}

#[test]
fn the_graph_of_an_apply_names_its_objects_as_the_plan_does() {
    let targeted = r#"module.pool["a \"b\" \\ é\t"].null_resource.a"#;
    for engine in SINCE_0_13 {
        let plan = answers::plan(Sample::of(engine, "targeted plan JSON").stdout_file().path(), Origin::default());
        assert_eq!(sorted(plan.unwrap().addresses()), [targeted, r#"module.pool["skipped"].null_resource.a"#]);
        let graph = Sample::of(engine, "apply graph").stdout;
        let mut named = answers::addresses_in_graph(file(format!("a hook\n{graph}done\n")).path()).unwrap();
        named.retain(|address| address.contains("null_resource"));
        assert_eq!(sorted(named), [targeted]);
        for broken in
            ["", &graph[..graph.rfind("}\n").unwrap()], &graph.replace("[root] ", ""), &graph.replace("\\\"", "\"")]
        {
            assert!(answers::addresses_in_graph(file(broken).path()).is_err());
        }
    }
}

#[test]
fn an_answer_that_was_lost_or_cut_short_is_an_error() {
    assert!(answers::workspaces(file("").path()).is_err());
    assert!(answers::outputs(file("").path()).is_err());
    for sample in each(ALL, "plan JSON") {
        let text = sample.stdout.trim_end();
        answers::plan(file(format!("{{\"hook\": 1}}\n{text}\ndone")).path(), Origin::default()).unwrap();
        assert!(answers::plan(file(&text[..text.len() - 1]).path(), Origin::default()).is_err());
    }
}
