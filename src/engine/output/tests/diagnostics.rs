use crate::engine::output::diagnostics::{Diagnostic, has_error, has_error_record, parse, without_quotes};
use crate::testing::build::file;
use crate::testing::recordings::{ALL, SINCE_1_3, Sample, TERRAGRUNT, both_ways, each};

#[track_caller]
fn only_one_in(text: &str) -> Diagnostic {
    let mut found = parse(text);
    assert_eq!(found.len(), 1, "{text}");
    found.remove(0)
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn an_error_has_its_summary_place_and_detail() {
    for sample in both_ways(ALL, "undeclared variable").chain([Sample::of(TERRAGRUNT, "undeclared variable")]) {
        let error = only_one_in(&sample.stderr);
        assert_eq!((error.severity, error.summary.as_str()), ("error", "Reference to undeclared input variable"));
        assert_eq!((error.file.as_deref(), error.line), (Some("main.tf"), Some(2)));
        assert_eq!(
            unwrapped(&error.detail),
            "An input variable with the name \"missing\" has not been declared. \
             This variable can be declared with a variable \"missing\" {} block."
        );
        assert!(has_error(sample.stderr_file().path(), true).unwrap());
    }
}

#[test]
fn an_error_about_a_resource_names_it() {
    for sample in both_ways(SINCE_1_3, "failed provisioner") {
        assert_eq!(only_one_in(&sample.stderr).address.as_deref(), Some("null_resource.a"));
    }
}

#[test]
fn a_warning_ends_before_the_text_that_follows_it() {
    for sample in both_ways(ALL, "warning") {
        let warning = only_one_in(&sample.stdout);
        assert_eq!((warning.severity, warning.summary.as_str()), ("warning", "Resource targeting is in effect"));
        assert!(unwrapped(&warning.detail).ends_with("as part of an error message."), "{}", warning.detail);
        assert!(!has_error(sample.stdout_file().path(), false).unwrap());
    }
}

#[test]
fn where_hooks_print_too_an_error_must_be_set_off() {
    let hook = file("checking\nError: none found\n");
    assert_eq!([false, true].map(|is_shared| has_error(hook.path(), is_shared).unwrap()), [true, false]);
}

#[test]
fn under_json_only_a_diagnostic_is_an_error() {
    for (name, expected) in [("undeclared variable, as JSON", true), ("apply, as JSON", false)] {
        each(SINCE_1_3, name).for_each(|it| assert_eq!(has_error_record(it.stdout_file().path()).unwrap(), expected));
    }
    assert!(!has_error_record(file(r#"{"@level":"error","@message":"from TF_LOG"}"#).path()).unwrap());
}

#[test]
fn without_quotes_an_error_keeps_its_place_and_one_about_the_state_its_words() {
    for sample in both_ways(ALL, "failed provisioner").chain([Sample::of(TERRAGRUNT, "undeclared variable")]) {
        let shown = without_quotes(&sample.stderr, "***");
        let (before, after) = (only_one_in(&sample.stderr), only_one_in(&shown));
        assert_eq!((after.summary.as_str(), after.detail.as_str()), ("***", ""));
        assert_eq!((after.address, after.file, after.line), (before.address, before.file, before.line));
        assert!(!shown.contains("exit 3") && !shown.contains("missing"), "{shown}");
    }
    for sample in each(ALL, "state not saved") {
        assert!(unwrapped(&without_quotes(&sample.stderr, "***")).contains("state push errored.tfstate"));
    }
}
