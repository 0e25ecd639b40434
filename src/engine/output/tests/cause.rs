use crate::engine::output::cause::Cause;
use crate::testing::build::{file, strings};
use crate::testing::recordings::{ALL, SINCE_0_13, SINCE_1_3, Sample, both_ways, each};

fn assert_cause(samples: impl Iterator<Item = Sample>, expected: Cause) {
    for sample in samples {
        assert_eq!(Cause::read(&sample.verb, sample.stderr_file().path()), expected, "{}", sample.stderr);
    }
}

#[test]
fn failed_operations_are_classified() {
    assert_cause(both_ways(ALL, "not initialised"), Cause::NeedsInit);
    assert_cause(both_ways(ALL, "cycle"), Cause::DependencyCycle);
    assert_cause(both_ways(ALL, "state locked"), Cause::StateLocked);
    assert_cause(both_ways(ALL, "undeclared variable"), Cause::Other);
    assert_cause(
        both_ways(SINCE_1_3, "moved but configured"),
        Cause::MovedButConfigured(strings(&["null_resource.a"])),
    );
    assert_cause(each(ALL, "list of no state"), Cause::NoState);
    assert_cause(each(ALL, "variables at apply"), Cause::VariablesAtApply);
    assert_cause(each(ALL, "scratch unseen"), Cause::ScratchUnseen);
}

#[test]
fn failed_inits_are_classified() {
    assert_cause(both_ways(ALL, "unknown setting"), Cause::UnknownSettings(strings(&["pth"])));
    assert_cause(both_ways(SINCE_0_13, "provider unavailable"), Cause::ProviderUnavailable);
    assert_cause(both_ways(SINCE_1_3, "needs upgrade"), Cause::NeedsUpgrade);
    assert_cause(both_ways(SINCE_1_3, "workspace missing"), Cause::WorkspaceMissing);
    assert_cause(both_ways(&["terraform-0.12.31"], "newer syntax"), Cause::NeedsProviderSources);
}

#[test]
fn a_changed_backend_is_recognised() {
    assert_cause(both_ways(ALL, "backend changed"), Cause::BackendChanged);
}

#[test]
fn an_unsaved_state_is_recognised() {
    assert_cause(each(ALL, "state not saved").chain(both_ways(ALL, "state dump")), Cause::StateNotSaved);
}

#[test]
fn a_provisioner_that_mentions_init_does_not_ask_for_it() {
    assert_cause(both_ways(ALL, "failed provisioner"), Cause::Other);
}

#[test]
fn silence_is_no_cause() {
    assert_cause(each(ALL, "apply"), Cause::Unstated);
}

#[test]
fn an_error_is_found_at_either_end_of_a_long_log() {
    let (log, error) = (format!("[TRACE] {}\n", "é".repeat(500)).repeat(4000), "Error acquiring the state lock\n");
    for text in [format!("{error}{log}"), format!("{log}{error}")] {
        assert_eq!(Cause::read("plan", file(text).path()), Cause::StateLocked);
    }
}
