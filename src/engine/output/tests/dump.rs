use std::fs;

use anyhow::bail;

use crate::engine::output::dump::{extract, extract_from_end};
use crate::model::snapshot::Snapshot;
use crate::testing::build::{file, sorted};
use crate::testing::recordings::{ALL, SINCE_1_3, Sample, both_ways, each};

fn assert_moved_out(sample: Sample) {
    let (output, mut kept) = (file(sample.stdout + &sample.stderr), Vec::new());
    let keep = |state: &[u8]| Snapshot::parse(state).map(|state| kept.push(sorted(state.state().unwrap().addresses())));
    assert!(extract(output.path(), keep).unwrap());
    assert_eq!(kept, [["null_resource.a"]]);
    let left = fs::read_to_string(output).unwrap();
    assert!(!left.contains("lineage") && left.contains("Failed to persist state"), "{left}");
}

#[test]
fn a_printed_state_is_moved_out_of_the_output() {
    both_ways(ALL, "state dump").for_each(assert_moved_out);
}

#[test]
fn a_state_in_a_log_record_is_moved_out_too() {
    each(SINCE_1_3, "state dump, as JSON").for_each(assert_moved_out);
}

#[test]
fn a_state_that_cannot_be_kept_stays_where_it_is() {
    for sample in each(ALL, "state dump") {
        let text = sample.stdout + &sample.stderr;
        let output = file(&text);
        assert!(extract(output.path(), |_| bail!("the disk is full")).is_err());
        assert_eq!(fs::read_to_string(output).unwrap(), text);
    }
}

#[test]
fn other_json_is_no_state() {
    for sample in each(SINCE_1_3, "apply, as JSON") {
        assert!(!extract(sample.stdout_file().path(), |_| Ok(())).unwrap());
    }
}

#[test]
fn old_engines_print_the_state_on_standard_output() {
    let provisioner = "null_resource.a (local-exec): {\"lineage\": \"another\"}\n";
    for sample in both_ways(&ALL[..2], "state dump") {
        let output = file(format!("{provisioner}{}{{\n  \"hook\": 1\n}}\n", sample.stdout));
        let has_written_file = Sample::of(ALL[0], "state not saved").stderr_file();
        assert!(!extract_from_end(output.path(), has_written_file.path(), |_| Ok(())).unwrap());

        let mut kept = Vec::new();
        let keep = |state: &[u8]| Snapshot::parse(state).map(|it| kept.extend(sorted(it.state().unwrap().addresses())));
        assert!(extract_from_end(output.path(), sample.stderr_file().path(), keep).unwrap());
        assert_eq!(kept, ["null_resource.a"]);
        assert_eq!(fs::read_to_string(output).unwrap().matches("lineage").count(), 1);
    }
}
