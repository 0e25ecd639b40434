use crate::engine::output::events::parse;
use crate::engine::output::trim::{plan_part, without_closing_advice};
use crate::model::progress::Progress;
use crate::testing::build::sorted;
use crate::testing::recordings::{ALL, NEW_KEYED, OLD_KEYED, SINCE_1_3, SINCE_1_7, Sample, both_ways, each};

fn progress(sample: &Sample) -> Progress {
    sample.stdout.split_inclusive('\n').filter_map(|line| parse(line.as_bytes())).collect()
}

#[test]
fn an_apply_tells_what_it_created_and_destroyed() {
    for sample in both_ways(ALL, "apply").chain(each(SINCE_1_3, "apply, as JSON")) {
        let progress = progress(&sample);
        assert!(progress.has_started && progress.has_finished);
        assert_eq!(sorted(&progress.created), [NEW_KEYED, "null_resource.replaced"]);
        assert_eq!(sorted(&progress.destroyed), [OLD_KEYED, "null_resource.replaced"]);
    }
}

#[test]
fn a_destroy_tells_what_it_destroyed() {
    for sample in both_ways(ALL, "destroy").chain(each(SINCE_1_3, "destroy, as JSON")) {
        let progress = progress(&sample);
        assert!(progress.has_finished);
        assert_eq!(sorted(&progress.destroyed), ["null_resource.kept", NEW_KEYED, "null_resource.replaced"]);
        assert_eq!(progress.doomed, progress.destroyed);
    }
}

#[test]
fn concise_output_has_the_closing_line_but_no_progress() {
    for name in ["apply, concise", "destroy, concise"] {
        let progress = progress(&Sample::of("opentofu-1.11.5", name));
        assert!(progress.has_finished && !progress.has_started);
    }
}

#[test]
fn a_plan_tells_whether_there_is_something_to_do() {
    both_ways(ALL, "idle plan").for_each(|sample| assert!(progress(&sample).found_nothing_to_do()));
    for sample in both_ways(ALL, "plan") {
        let progress = progress(&sample);
        assert!(!progress.found_nothing_to_do() && !progress.has_started);
        assert_eq!(sorted(&progress.doomed), [OLD_KEYED]);
    }
}

#[test]
fn only_a_command_that_did_its_work_has_a_closing_line() {
    for sample in both_ways(ALL, "init").chain(each(ALL, "workspace deleted")) {
        assert!(progress(&sample).has_finished);
    }
    for sample in both_ways(ALL, "failed provisioner") {
        let progress = progress(&sample);
        assert!(progress.has_started && !progress.has_finished && progress.created.is_empty());
    }
    for sample in both_ways(ALL, "apply").chain(each(SINCE_1_3, "apply, as JSON")) {
        // The project's provisioner echoes the closing line too.
        let cut_short = sample.stdout[..sample.stdout.rfind("Apply complete!").unwrap()].to_string();
        assert!(cut_short.contains("Apply complete!"));
        assert!(!progress(&Sample { stdout: cut_short, ..sample }).has_finished);
    }
}

#[test]
fn forgets_moves_updates_and_actions_are_told() {
    for engine in SINCE_1_7 {
        let planned = progress(&Sample::of(engine, "refactoring plan"));
        assert_eq!(sorted(&planned.forgotten), ["terraform_data.forgotten"]);
        assert!(planned.doomed.is_empty());
        assert_eq!(sorted(progress(&Sample::of(engine, "refactoring apply")).updated), ["terraform_data.updated"]);
        assert_eq!(sorted(&planned.moved_from), ["terraform_data.former"]);
    }
    let invoked = progress(&Sample::of("terraform-1.15.5", "action apply")).invoked;
    assert_eq!(sorted(invoked), ["action.local_command.greet"]);
}

#[test]
fn the_text_of_a_plan_is_cut_from_what_follows_it() {
    for sample in both_ways(ALL, "destroy") {
        let plan = plan_part(&sample.stdout);
        assert!(sample.stdout[plan.len()..].lines().next().unwrap().contains(": Destroying..."));
        assert!(!plan.contains("Destroying..."));
    }
    for sample in both_ways(SINCE_1_3, "plan") {
        let plan = without_closing_advice(&sample.stdout);
        assert!(plan.contains("2 to add") && !plan.contains("Saved the plan") && !plan.contains('─'), "{plan}");
    }
}
