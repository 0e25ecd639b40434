//! Wrappers, flags and machines that are no reason to fail, or else get a hint that names the cause.

use crate::support::*;

#[test]
fn a_terragrunt_unit_may_print_what_it_likes() {
    let settings = r#"
locals {
  word = run_cmd("echo", "hello")
  # What `validate -json` prints begins like a plan.
  near = run_cmd("echo", "{\"format_version\": \"1.0\", \"valid\": true}")
  json = run_cmd("echo", "{\"version\": 4} {} {")
}
terraform {
  before_hook "before" {
    commands = ["init", "plan", "show", "apply", "destroy", "output", "state", "workspace"]
    execute  = ["sh", "-c", "echo '{} No changes. {\"open\": ['; echo 'Error: none' >&2"]
  }
  after_hook "after" {
    commands = ["init", "plan", "show", "apply", "destroy", "output", "state", "workspace"]
    execute  = ["echo", "{\"format_version\": \"1.0\"}"]
  }
}"#;
    for engine in CURRENT {
        let project = Project::unit(engine, NODES, settings);
        let outcome = project.run(json!({})).changed().does(&["create terraform_data.node[0]"]);
        assert_eq!(outcome.output("count"), 1);
        assert_eq!(project.read_outputs(json!({})).ok().output("count"), 1);
        project.run(json!({"state": "absent", "force_init": false})).changed().does(&["delete terraform_data.node[0]"]);
    }
}

const LATE_VARIABLES: &str = "Give -var and -var-file to plan and destroy only";

#[test]
fn variables_for_the_apply_are_used_or_refused_but_never_dropped() {
    for engine in [TERRAFORM_1_5, TERRAFORM, TOFU] {
        let mut project = Project::new(engine, NODES);
        project.write("late.tfvars", "count_ = 2");
        for flag in ["-var=count_=2", "-var-file late.tfvars"] {
            project.env("TF_CLI_ARGS_apply", flag).run(json!({})).refused(LATE_VARIABLES);
        }
        let outcome = project.env("TF_CLI_ARGS_plan", "-var-file=late.tfvars").run(json!({}));
        if engine == TERRAFORM_1_5 {
            outcome.refused(LATE_VARIABLES);
        } else {
            assert_eq!(outcome.changed().output("count"), 2);
        }
    }
}

#[test]
fn variables_in_terragrunts_extra_arguments_are_never_dropped() {
    let extra = |commands: &str, setting: &str| {
        format!("terraform {{\n extra_arguments \"a\" {{\n commands = {commands}\n {setting}\n }}\n}}")
    };
    let (flag, file) = ("arguments = [\"-var\", \"count_=2\"]", "required_var_files = [\"late.tfvars\"]");
    for (engine, setting) in [(TERRAFORM, flag), (TOFU, file)] {
        let project = Project::unit(engine, NODES, &extra("[\"apply\"]", setting));
        project.write("late.tfvars", "count_ = 2").run(json!({})).refused(LATE_VARIABLES);
        project.write("terragrunt.hcl", extra("get_terraform_commands_that_need_vars()", setting));
        // Terragrunt leaves the value of such a flag behind as a stray argument.
        if setting == flag {
            project.run(json!({"force_init": false})).refused(LATE_VARIABLES);
            project.write("terragrunt.hcl", extra("[\"plan\", \"destroy\"]", setting));
        }
        assert_eq!(project.run(json!({"force_init": false})).changed().output("count"), 2);
    }
}

#[test]
fn quick_an_engine_with_a_private_temporary_folder_gets_a_hint() {
    for engine in CURRENT {
        let mut project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        project.fake("private-tmp");
        for options in
            [json!({"backend_config": {"path": "a.tfstate"}}), json!({"variables": {"label": "a"}}), json!({})]
        {
            project.run(options).refused("cannot see this module's temporary folder");
        }
    }
}

#[test]
fn under_a_tight_memory_limit_the_engine_is_untuned_and_show_waits_for_the_apply() {
    let Some(privilege) = Privilege::or_skip() else { return };
    for engine in CURRENT {
        let Some(limit) = MemoryLimit::of_or_skip(900 << 20, privilege) else { return };
        let mut project = Project::new(engine, NODES);
        project.fake("counting");
        let outcome = limit.run(&project, json!({})).changed().does(&["create terraform_data.node[0]"]);
        assert!(outcome.verbs().ends_with("plan apply show"), "{}", outcome.verbs());
        let calls = project.read("../calls");
        assert_eq!(calls.matches("[GOGC= ").count(), outcome.list("steps").len(), "{calls}");
    }
}

#[test]
fn the_overlay_mirrors_the_community_general_that_ansible_uses() {
    let mut project = Project::new(TERRAFORM, "");
    for copy in ["a-old", "z-used"] {
        let collection = format!("../{copy}/ansible_collections/community/general");
        project.write(&format!("{collection}/plugins/modules/which.py"), copy);
    }
    let search = format!("{}:{}", project.outside("z-used").display(), project.outside("a-old").display());
    project.env("ANSIBLE_COLLECTIONS_PATH", search);
    succeed(project.command(MODULE).args(["install", "--as-community-general", "overlay"]));
    assert_eq!(project.read("../overlay/ansible_collections/community/general/plugins/modules/which.py"), "z-used");
}
