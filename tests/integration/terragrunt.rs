//! One Terragrunt unit. playbooks/terragrunt.yml covers `generate` and `templatefile`.
//!
//! Not in `make quick`: it needs Terragrunt.

use crate::concurrency::WAITING;
use crate::support::*;

fn unit(engine: &str, module: &str) -> Project {
    let mut project = Project::new(TERRAGRUNT, "");
    project.env("TG_TF_PATH", tool(engine)).write("../module/main.tf", module);
    project.write("terragrunt.hcl", "terraform { source = \"../module\" }\ninputs = { count_ = 2 }");
    project
}

#[test]
fn a_unit_goes_through_the_whole_lifecycle() {
    for engine in CURRENT {
        let project = unit(
            engine,
            &format!(
                "{NODES}resource \"null_resource\" \"a\" {{}}\nvariable \"password\" {{\n default = \"\"\n sensitive = true\n}}"
            ),
        );
        project.run(json!({"force_init": false})).refused("set force_init: true");
        project.check(json!({"workspace": "preview"})).changed();
        assert_eq!(project.run(json!({})).changed().output("count"), 2);
        project.run(json!({"force_init": false})).unchanged();
        assert_eq!(project.read_outputs(json!({"name": "count"})).ok()["value"], 2);
        project.read_outputs(json!({"workspace": "preview"})).failed("The workspaces are: default");

        let shrink = json!({"variables": {"count_": 1, "label": "same-as-secret", "password": "same-as-secret"}});
        project
            .run(with(&shrink, json!({"check_destroy": true})))
            .refused("terraform_data.node[1]")
            .hides("same-as-secret");
        project.run(with(&shrink, json!({"state": "planned", "plan_file": "p.tfplan"}))).changed();
        assert_eq!(project.run(json!({"plan_file": "p.tfplan"})).changed().output("count"), 1);
        project
            .run(json!({"state": "absent"}))
            .changed()
            .does(&["delete null_resource.a", "delete terraform_data.node[0]"]);
        project.run(json!({"state": "absent"})).unchanged();

        project.run(json!({"forget": "a.b"})).refused("forget cannot be used with Terragrunt");
        project.run(json!({"migrate_state": true})).refused("migrate_state cannot be used with Terragrunt");
    }
}

#[test]
fn stale_state_in_the_unit_never_overwrites_the_cached_one() {
    for cache in [".terragrunt-cache", "../downloads"] {
        let project = unit(TOFU, NODES);
        if cache == "../downloads" {
            project.edit(
                "terragrunt.hcl",
                "inputs",
                &format!("download_dir = {:?}\ninputs", project.outside("downloads")),
            );
        }
        let cached = |project: &Project| {
            project.snapshot(cache).into_iter().find(|(path, _)| path.ends_with("terraform.tfstate")).unwrap().1
        };
        project.run(json!({})).changed();
        project.write("terraform.tfstate", cached(&project));
        assert_eq!(project.run(json!({"variables": {"count_": 3}})).changed().output("count"), 3);
        let newer = cached(&project);
        project.run(json!({})).refused("would overwrite the newer state").ran("render");
        project.read_outputs(json!({})).failed("would overwrite the newer state");
        assert_eq!(cached(&project), newer);
    }
}

#[test]
fn generated_files_count_from_the_first_call() {
    let project = unit(TOFU, "output \"region\" { value = var.region }");
    let generated = format!(
        "variable \"region\" {{}}\nterraform {{\n backend \"local\" {{ path = {:?} }}\n}}",
        project.outside("kept.tfstate")
    );
    let block =
        format!("generate \"g\" {{\n path = \"g.tf\"\n if_exists = \"overwrite\"\n contents = {generated:?}\n}}");
    project.edit("terragrunt.hcl", "inputs", &format!("{block}\ninputs"));
    assert_eq!(project.run(json!({"variables": {"region": "north"}})).changed().output("region"), "north");
    project.remove(".terragrunt-cache");
    project.read_outputs(json!({})).failed("needs to be initialised");
}

#[test]
fn a_secret_in_inputs_is_masked_when_the_first_plan_fails() {
    let module =
        "variable \"password\" { sensitive = true }\noutput \"a\" { value = tonumber(nonsensitive(var.password)) }";
    let project = unit(TOFU, module);
    project.edit("terragrunt.hcl", "count_ = 2", "password = \"kept-in-inputs\"");
    project.run(json!({})).failed("********").hides("kept-in-inputs");
}

#[test]
fn a_dependency_without_outputs_is_previewed_on_its_mocks_or_named() {
    let project = unit(TOFU, NODES);
    project.write("../base/terragrunt.hcl", "terraform { source = \"../module\" }").write(
        "terragrunt.hcl",
        r#"
        terraform { source = "../module" }
        dependency "base" {
          config_path                             = "../base"
          mock_outputs                            = { count = 2 }
          mock_outputs_allowed_terraform_commands = ["init", "plan"]
        }
        inputs = { count_ = dependency.base.outputs.count }"#,
    );
    project.run(json!({"state": "absent", "workspace": "w"})).refused("detected no outputs");
    project.edit("terragrunt.hcl", "\"plan\"", "\"plan\", \"show\"");
    project.check(json!({})).refused("add \"print\"");
    project.edit("terragrunt.hcl", "\"show\"", "\"show\", \"print\"");
    assert_eq!(project.check(json!({"variables": {"label": "a"}})).changed()["summary"]["create"], 2);
    project.run(json!({"project_path": project.outside("base")})).changed();
    assert_eq!(project.run(json!({})).changed().output("count"), 1);
}

#[test]
fn the_engine_behind_terragrunt_gets_one_interrupt() {
    let (_, outcome, _) =
        run_out_of_time(|| unit(TOFU, WAITING), |project, seconds| project.run(json!({"timeout": seconds})));
    let outcome = outcome.failed("timed out").hides("Two interrupts");
    assert_eq!(
        (outcome.text("stdout").matches("Interrupt received").count(), &outcome["changes"][0]["done"]),
        (1, &json!(true))
    );
}
