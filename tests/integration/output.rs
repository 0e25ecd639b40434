//! The `terraform_output` module. reports.rs compares its results with the engine's.

use crate::support::*;

const OUTPUTS: &str = "output \"n\" { value = 5 }\noutput \"list\" { value = [terraform.workspace] }\noutput \"key\" {\n value = \"k3y-value\"\n sensitive = true\n}";

#[test]
fn outputs_are_read_by_name_format_and_workspace() {
    for project in [Project::new(TERRAFORM, OUTPUTS), Project::on_s3(TOFU, OUTPUTS)] {
        project.run(json!({})).changed();
        project.run(json!({"workspace": "w"})).changed();
        let before = project.snapshot("");
        let read = |options| project.read_outputs(with(&json!({"_ansible_check_mode": true}), options));
        assert_eq!(read(json!({"name": "n"})).unchanged()["value"], 5);
        assert_eq!(read(json!({"name": "n", "format": "raw"})).ok()["value"], "5");
        assert_eq!(read(json!({"name": "list", "workspace": "w"})).ok()["value"], json!(["w"]));
        assert_eq!(read(json!({})).ok().output("key"), "k3y-value");
        read(json!({"hide_sensitive_outputs": true})).ok().hides("k3y-value");
        read(json!({"hide_sensitive_outputs": true, "name": "key"})).ok().hides("k3y-value");
        read(json!({"name": "m"})).refused("no such output: m. The outputs are: key, list, n");
        read(json!({"workspace": "x"})).refused("no such workspace: x. The workspaces are: default, w");
        read(json!({"name": "list", "format": "raw"})).refused("takes only a string, number or boolean");
        read(json!({"format": "raw"})).refused("missing: name");
        assert_eq!((project.snapshot(""), project.workspaces().len(), project.leftovers().len()), (before, 2, 0));
    }
}

#[test]
fn quick_local_state_needs_no_engine() {
    let mut project = Project::new(TERRAFORM, OUTPUTS);
    assert_eq!(project.read_outputs(json!({})).ok()["outputs"], json!({}));
    project.run(json!({"state_file": "other.tfstate"})).changed();
    project.env("PATH", "/nowhere");
    let read = |options| project.read_outputs(with(&json!({"binary_path": null}), options));
    assert_eq!(read(json!({"state_file": "other.tfstate"})).ok().output("n"), 5);
    assert_eq!(read(json!({"project_path": null, "state_file": "infra/other.tfstate"})).ok().output("n"), 5);
    read(json!({"state_file": "nope"})).refused("Could not find state_file");
    read(json!({"project_path": null})).refused("one of the following is required");
    read(json!({"project_path": "home"})).refused("neither a configuration nor a state");
}

#[test]
fn quick_stale_local_state_is_not_mistaken_for_a_backends() {
    let project = Project::new(TERRAFORM, OUTPUTS);
    project.run(json!({})).changed();
    project.write("backend.tf", S3_BACKEND);
    project.read_outputs(json!({})).refused("needs to be initialised first");
}
