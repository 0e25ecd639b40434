use std::path::Path;

use crate::engine::commands::{Command, Commands, InitFlags, Inputs};
use crate::engine::user_flags::UserFlags;
use crate::model::scope::{Goal, Scope};
use crate::testing::build::strings;

fn inputs(flag: &str, hidden: &str) -> Inputs {
    Inputs { flags: strings(&[flag]), hidden_flags: strings(&[hidden]) }
}

fn every_verb(commands: &Commands, init: &InitFlags, scope: &Scope, backend: &Inputs, values: &Inputs) -> Vec<Command> {
    let plan = Path::new("PLAN");
    vec![
        commands.init(init, backend, values),
        commands.plan(scope, values, plan),
        commands.apply(values, plan),
        commands.destroy(scope, values),
        commands.show_json(values, plan),
        commands.show_text(values, plan),
        commands.output(values),
        commands.state_pull(values),
        commands.state_list(values),
        commands.replace_provider(values, "OLD", "NEW"),
        commands.workspace_list(values),
        commands.workspace_delete(values, "NAME"),
    ]
}

fn with_defaults() -> Vec<Command> {
    every_verb(&Commands::default(), &InitFlags::default(), &Scope::default(), &Inputs::default(), &Inputs::default())
}

#[track_caller]
fn assert_arguments(commands: &[Command], expected: &[&str]) {
    assert_eq!(commands.len(), expected.len());
    for (command, line) in commands.iter().zip(expected) {
        assert_eq!(command.args, line.split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn each_verb_with_no_options() {
    let expected = [
        "init -no-color -input=false",
        "plan -no-color -input=false -detailed-exitcode -lock=true -out PLAN",
        "apply -no-color -input=false -auto-approve -lock=true PLAN",
        "destroy -no-color -auto-approve -lock=true -input=false",
        "show -no-color -json PLAN",
        "show -no-color PLAN",
        "output -no-color -json",
        "state pull -no-color",
        "state list -no-color",
        "state replace-provider -no-color -auto-approve -lock=true -- OLD NEW",
        "workspace list -no-color",
        "workspace delete -no-color -lock=true -- NAME",
    ];
    assert_arguments(&with_defaults(), &expected);
    assert_arguments(&[Commands::default().state_push(Path::new("FILE"))], &["state push FILE"]);
}

#[test]
fn each_verb_with_every_option() {
    let commands = Commands {
        color: true,
        skips_lock: true,
        lock_timeout: Some(5),
        parallelism: Some(2),
        state_file: Some("S".into()),
        ..Commands::default()
    };
    let init = InitFlags {
        reconfigure: true,
        upgrade: true,
        copy_state: true,
        skips_backend: false,
        plugin_dirs: vec!["P".into()],
    };
    let [targets, excludes, replace] = [&["a.b", "a.c"][..], &["a.d"], &["a.e"]].map(strings);
    let scope = Scope { targets, excludes, replace, skips_refresh: true, ..Scope::default() };
    let (backend, values) = (inputs("-backend-config=B", "-backend-config=k=v"), inputs("-var-file=V", "-var=k=v"));
    let all = every_verb(&commands.in_workspace(Some("dev")), &init, &scope, &backend, &values);
    let expected = [
        "init -input=false -lock=false -lock-timeout=5s -reconfigure -upgrade -force-copy -plugin-dir=P \
         -backend-config=B -var-file=V",
        "plan -input=false -detailed-exitcode -lock=false -lock-timeout=5s -parallelism=2 -state=S -refresh=false \
         -target=a.b -target=a.c -exclude=a.d -replace=a.e -var-file=V -out PLAN",
        "apply -input=false -auto-approve -lock=false -lock-timeout=5s -parallelism=2 -state=S -var-file=V PLAN",
        "destroy -auto-approve -lock=false -lock-timeout=5s -parallelism=2 -state=S -input=false -refresh=false \
         -target=a.b -target=a.c -exclude=a.d -replace=a.e -var-file=V",
        "show -no-color -json -var-file=V PLAN",
        "show -var-file=V PLAN",
        "output -no-color -json -state=S -var-file=V",
        "state pull -var-file=V",
        "state list -var-file=V",
        "state replace-provider -auto-approve -lock=false -lock-timeout=5s -state=S -var-file=V -- OLD NEW",
        "workspace list -no-color -var-file=V",
        "workspace delete -lock=false -lock-timeout=5s -var-file=V -- NAME",
    ];
    assert_arguments(&all, &expected);
    assert_eq!(all[0].hidden_flags, ["-backend-config=k=v", "-var=k=v"]);
    all[1..].iter().for_each(|command| assert_eq!(command.hidden_flags, ["-var=k=v"], "{}", command.verb));
    all.iter().for_each(|command| assert_eq!(command.workspace.as_deref(), Some("dev"), "{}", command.verb));
}

#[test]
fn a_plan_has_the_flag_of_its_goal() {
    for (goal, flag) in [(Goal::Destroy, "-destroy"), (Goal::RefreshOnly, "-refresh-only")] {
        let plan = Commands::default().plan(&Scope { goal, ..Scope::default() }, &Inputs::default(), Path::new("P"));
        assert_arguments(
            &[plan],
            &[&format!("plan -no-color -input=false -detailed-exitcode -lock=true {flag} -out P")],
        );
    }
}

#[test]
fn commands_that_may_write_state_are_known() {
    let writers = |words: &[&str]| -> Vec<_> {
        let flags = UserFlags(strings(words));
        with_defaults().iter().filter(|command| !command.writes_no_state(&flags)).map(|command| command.verb).collect()
    };
    assert_eq!(writers(&[]), ["apply", "destroy", "state replace-provider", "workspace delete"]);
    assert_eq!(writers(&["-migrate-state"])[0], "init");
    let (copying, none) =
        (InitFlags { copy_state: true, skips_backend: false, ..InitFlags::default() }, Inputs::default());
    assert!(!Commands::default().init(&copying, &none, &none).writes_no_state(&UserFlags::default()));
}
