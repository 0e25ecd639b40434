//! Workspaces come and go only when a task asks for that.

use crate::support::*;

fn projects() -> impl Iterator<Item = Project> {
    let with_block = format!("{NODES}{LOCAL_BACKEND}");
    CURRENT.into_iter().flat_map(move |engine| {
        [Project::new(engine, NODES), Project::new(engine, &with_block), Project::on_s3(engine, NODES)]
    })
}

#[test]
fn workspaces_are_created_previewed_and_purged() {
    for project in projects() {
        let purge =
            |name: &str| json!({"workspace": name, "state": "absent", "purge_workspace": true, "overwrite_init": true});
        project.check(json!({"workspace": "preview"})).changed();
        assert_eq!(project.workspaces(), ["default"]);
        assert!(!project.has("terraform.tfstate.d"));
        for name in ["a", "b"] {
            project.run(json!({"workspace": name, "overwrite_init": true})).changed();
        }
        project.check(json!({"workspace": "preview", "overwrite_init": true})).changed();
        project.check(purge("a")).changed();
        project.check(purge("missing")).unchanged();
        assert_eq!(project.workspaces(), ["default", "a", "b"]);

        project.run(purge("a")).changed().does(&["delete terraform_data.node[0]"]);
        assert_eq!(project.run(purge("a")).unchanged()["outputs"], json!({}));
        project.run(json!({"workspace": "b", "state": "absent"})).changed();
        assert_eq!(project.workspaces(), ["default", "b"]);
        project.run(purge("b")).changed().does(&[]);
        project.run(purge("default")).unchanged();
        assert_eq!(project.workspaces(), ["default"]);
    }
}

#[test]
fn quick_the_selection_in_the_directory_is_neither_followed_nor_changed() {
    let mut project = Project::new(TERRAFORM, NODES);
    project.bare("workspace new chosen");
    assert_eq!(
        project.run(json!({})).changed().says("warnings", "selected in the directory: chosen")["workspace"],
        "default"
    );
    project.env("TF_WORKSPACE", "ambient");
    assert_eq!(project.run(json!({})).changed()["workspace"], "ambient");
    assert_eq!(project.run(json!({"workspace": "named"})).changed()["workspace"], "named");
    project.unset("TF_WORKSPACE");
    assert_eq!(
        (project.bare("workspace show").trim(), project.has("terraform.tfstate.d/chosen/terraform.tfstate")),
        ("chosen", false)
    );
    project.run(json!({"workspace": "chosen", "state": "absent", "purge_workspace": true})).changed();
    assert_eq!(project.bare("workspace show").trim(), "default");
}

#[test]
fn quick_a_workspace_that_still_tracks_something_is_not_purged() {
    let project = Project::new(TERRAFORM, NODES);
    project.run(json!({"workspace": "w", "variables": {"count_": 2}})).changed();
    let partial =
        json!({"workspace": "w", "state": "absent", "purge_workspace": true, "targets": ["terraform_data.node[1]"]});
    assert_eq!(project.run(partial).failed("not empty")["changed"], true);
    assert_eq!(project.instances_in("terraform.tfstate.d/w/terraform.tfstate"), 1);
}

#[test]
fn an_uninitialised_backend_is_not_taken_for_a_missing_workspace() {
    let project = Project::on_s3(TERRAFORM, NODES);
    project.run(json!({"workspace": "w", "state": "absent", "force_init": false})).refused("set force_init: true");
}
