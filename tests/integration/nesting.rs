//! A provisioner can run a playbook, and so a task inside a task.

use std::os::unix::fs::symlink;

use crate::support::*;

/// Makes the project's apply run `module` with these arguments. Its reply goes to `../inner.json`.
fn nest(project: &Project, module: &str, arguments: Value) {
    let executable = project.outside(module);
    let _ = symlink(MODULE, &executable);
    project.write("../inner-arguments", arguments.to_string());
    let root = project.outside("");
    let command = format!("cd {} && ./{module} inner-arguments >inner.json; true", root.display());
    let provisioner = format!("provisioner \"local-exec\" {{ command = {command:?} }}");
    project.write("outer.tf", format!("resource \"terraform_data\" \"{module}\" {{\n {provisioner}\n}}"));
}

fn inner_reply(project: &Project) -> Outcome {
    Outcome(serde_json::from_str(&project.read("../inner.json")).unwrap())
}

#[test]
fn quick_an_inner_task_inherits_the_users_workspace_but_not_the_outer_tasks() {
    for engine in CURRENT {
        for (users, expected) in [("", "default"), ("chosen", "chosen")] {
            let mut project = Project::new(engine, "");
            project
                .env("TF_WORKSPACE", users)
                .write("../other/main.tf", "output \"in\" { value = terraform.workspace }");
            nest(&project, "terraform", project.arguments(json!({"project_path": project.outside("other")})));
            project.run(json!({"workspace": "staging"})).changed();
            assert_eq!(inner_reply(&project).changed().output("in"), expected);
        }
    }
}

#[test]
fn an_inner_task_reads_the_outer_tasks_state_but_never_waits_for_it() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        project.run(json!({})).changed();
        nest(&project, "terraform_output", json!({"project_path": project.dir}));
        project.run(json!({"timeout": 60})).changed();
        assert_eq!(inner_reply(&project).ok().output("count"), 1);
        nest(&project, "terraform", project.arguments(json!({})));
        project.run(json!({"timeout": 60})).changed();
        inner_reply(&project).refused("runs this task from a provisioner");
    }
}

#[test]
fn reading_its_own_terragrunt_unit_fails_at_once() {
    for engine in CURRENT {
        let project = Project::unit(engine, NODES, "");
        nest(&project, "terraform_output", json!({"project_path": project.dir, "binary_path": project.engine}));
        project.run(json!({"timeout": 60})).changed();
        inner_reply(&project).refused("runs this task from a provisioner");
    }
}
