use std::collections::HashSet;

use serde_json::Value;

use crate::engine::output::provisioner::quotes;
use crate::engine::output::stream::EventStream;
use crate::testing::recordings::{SINCE_1_3, Sample, both_ways};

fn suppressed(sample: &Sample) -> HashSet<String> {
    EventStream::open(sample.stdout_file().path(), false).unwrap().finish().unwrap().suppressed
}

fn exposed(sample: &Sample, silenced: &HashSet<String>) -> Vec<Value> {
    quotes(sample.stderr_file().path(), silenced).silenced
}

#[test]
fn the_command_and_output_of_a_silenced_provisioner_are_found_in_its_error() {
    for sample in both_ways(SINCE_1_3, "silenced provisioner") {
        let found = exposed(&sample, &suppressed(&sample));
        let texts: Vec<&str> = found.iter().map(|text| text.as_str().unwrap().trim()).collect();
        assert_eq!(texts, ["'echo run terraform init VARIABLE-SECRET; exit 3'", "run terraform init VARIABLE-SECRET"]);
    }
}

#[test]
fn another_provisioner_is_left_readable() {
    for sample in both_ways(SINCE_1_3, "failed provisioner") {
        assert!(suppressed(&sample).is_empty());
        assert!(exposed(&sample, &["null_resource.other".to_string()].into()).is_empty());
        assert!(!quotes(sample.stderr_file().path(), &HashSet::new()).others.is_empty());
    }
}
