use std::path::Path;

use crate::engine::commands::{Command, Commands};
use crate::engine::environment::Environment;
use crate::testing::build::{file, strings};

const GIB: u64 = 1 << 30;

fn command(verb: &'static str) -> Command {
    Commands::default().bare(verb)
}

/// As `NAME=value`, or `-NAME` for a variable that is taken away. The note to nested tasks is left out.
fn overrides(variables: &[(&str, &str)], command: &Command, free_memory: Option<u64>) -> Vec<String> {
    let all = Environment::of(variables).overrides_for(command, free_memory).unwrap().into_iter();
    let for_engine = all.filter(|(name, _)| !name.starts_with("ANSIBLE_TERRAFORM_"));
    for_engine.map(|(name, value)| value.map_or(format!("-{name}"), |value| format!("{name}={value}"))).collect()
}

#[test]
fn an_empty_variable_is_as_good_as_none() {
    let environment = Environment::of(&[("TF_WORKSPACE", ""), ("TF_DATA_DIR", "")]);
    assert_eq!((environment.workspace(), environment.exactly("TF_WORKSPACE")), (None, Some("")));
    assert_eq!(environment.data_dir(Path::new("/p")), Path::new("/p/.terraform"));
}

#[test]
fn user_flags_are_the_general_ones_and_then_those_of_the_verb() {
    let environment = Environment::of(&[("TF_CLI_ARGS", "-a"), ("TF_CLI_ARGS_state_replace_provider", "-b")]);
    assert_eq!(environment.flags_for("plan").0, ["-a"]);
    assert_eq!(environment.flags_for("state replace-provider").0, ["-a", "-b"]);
}

#[test]
fn flags_that_cannot_be_split_are_not_taken_for_none() {
    assert!(Environment::of(&[("TF_CLI_ARGS", "-upgrade 'open")]).flags_for("init").mention("-upgrade"));
}

#[test]
fn values_are_found_in_user_flags_however_they_are_spelt() {
    let environment = Environment::of(&[
        ("TF_VAR_a", "1"),
        ("TF_CLI_ARGS_plan", "-var 'b=two words' --var=c=x=y -var-file one -state=old"),
        ("TF_CLI_ARGS_destroy", "-var-file=/two -state new -state-out=other"),
    ]);
    let expected = [("a", "1"), ("b", "two words"), ("c", "x=y")].map(|(name, value)| (name.into(), value.into()));
    assert_eq!(environment.input_variables(), expected);
    assert_eq!(environment.variable_files(Path::new("/p")), ["/p/one", "/two"].map(Path::new));
    assert_eq!(environment.state_file(Path::new("/p")).unwrap(), Path::new("/p/new"));
}

#[test]
fn the_plugin_cache_comes_from_the_variable_or_else_the_configuration() {
    let config = file("plugin_cache_dir = \"${HOME}/cache\"\n");
    let variables =
        [("HOME", "/h"), ("TF_CLI_CONFIG_FILE", config.path().to_str().unwrap()), ("TF_PLUGIN_CACHE_DIR", "c")];
    let cache = |count| Environment::of(&variables[..count]).plugin_cache(Path::new("/p"));
    assert_eq!([0, 2, 3].map(cache), [None, Some("/h/cache".into()), Some("/p/c".into())]);
}

#[test]
fn a_command_gets_its_workspace_and_only_operations_get_the_general_flags() {
    let plan = Command { workspace: Some("dev".into()), plugin_cache: Some("/c".into()), ..command("plan") };
    assert_eq!(overrides(&[], &plan, None), ["CHECKPOINT_DISABLE=1", "TF_PLUGIN_CACHE_DIR=/c", "TF_WORKSPACE=dev"]);
    assert_eq!(overrides(&[("CHECKPOINT_DISABLE", "0")], &command("show"), None), ["-TF_CLI_ARGS", "-TF_WORKSPACE"]);
}

#[test]
fn hidden_flags_follow_those_of_the_user_and_survive_splitting() {
    let plan = Command { hidden_flags: strings(&["-var=a=it's \"$b\"\n"]), ..command("plan") };
    let set = Environment::of(&[("TF_CLI_ARGS_plan", "-own")]).overrides_for(&plan, None).unwrap();
    assert_eq!(shlex::split(set["TF_CLI_ARGS_plan"].as_ref().unwrap()).unwrap(), ["-own", &plan.hidden_flags[0]]);
    for unfit in ["x".repeat(128 << 10), "\0".into()] {
        let plan = Command { hidden_flags: vec![unfit], ..command("plan") };
        assert!(Environment::default().overrides_for(&plan, None).is_err());
    }
}

#[test]
fn the_collector_is_tuned_only_with_ample_memory_and_never_against_the_user() {
    let tuning = |variables: &[(&str, &str)], free| -> Vec<String> {
        overrides(variables, &command("plan"), free).into_iter().filter(|it| it.starts_with("GO")).collect()
    };
    assert_eq!(tuning(&[], Some(6 * GIB)), ["GOGC=400".to_string(), format!("GOMEMLIMIT={}", 2 * GIB)]);
    assert_eq!([Some(4 * GIB), Some(4 * GIB - 1), None].map(|free| tuning(&[], free).len()), [2, 0, 0]);
    for own in [("GOGC", "50"), ("GOMEMLIMIT", "1GiB")] {
        assert!(tuning(&[own], Some(6 * GIB)).is_empty(), "{own:?}");
    }
}
