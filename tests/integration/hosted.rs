//! HCP Terraform and Terraform Enterprise, against the stand-in. conformance.rs has the ordinary life of a workspace.
//! Not in `make quick`: remote runs are polled, and so take seconds each.

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::*;

/// Creating or destroying `waits` writes `arrived` to the folder `gate`, and lasts until the file `go` is there.
const GATED: &str = r#"
variable "gate" {}
resource "terraform_data" "first" {}
resource "terraform_data" "waits" {
  input      = "cd '${var.gate}'; touch arrived; until [ -e go ]; do sleep 0.2; done"
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = self.input }
  provisioner "local-exec" {
    when    = destroy
    command = self.input
  }
}
resource "terraform_data" "last" { depends_on = [terraform_data.waits] }
"#;

/// Remote runs mostly wait, so the engines go side by side.
fn on_both_engines(test: impl Fn(&'static str) + Sync) {
    std::thread::scope(|scope| CURRENT.into_iter().for_each(|engine| drop(scope.spawn(|| test(engine)))));
}

fn done(outcome: &Outcome) -> Vec<&str> {
    let done = outcome.list("changes").iter().filter(|change| change["done"] == true);
    done.map(|change| change["address"].as_str().unwrap()).collect()
}

#[test]
fn a_cancelled_run_fails_and_says_what_was_done() {
    on_both_engines(|engine| {
        let (mut project, hcp) = Project::on_hcp(engine, GATED, HcpBlock::CloudName("w"));
        project.defaults["variables"] = json!({"gate": project.dir});
        let cancelled = |options: Value, is_from_outside: bool| {
            let task = project.start(options);
            wait_until("the run is at work", || project.has("arrived"));
            match is_from_outside {
                true => hcp.cancel_run(hcp.runs().len() - 1),
                false => kill_process_group(Pid::from_child(&task), Signal::INT).unwrap(),
            }
            let outcome = Outcome::of(&task.wait_with_output().unwrap());
            project.remove("arrived");
            assert_eq!(
                json!([outcome["failed"], outcome["changed"], hcp.runs().last()]),
                json!([true, true, "canceled"]),
                "{:#}",
                outcome.0
            );
            outcome
        };
        assert_eq!(done(&cancelled(json!({}), false)), ["terraform_data.first"]);
        assert!(!done(&cancelled(json!({}), true)).contains(&"terraform_data.last"));
        project.write("go", "").run(json!({})).changed();
        ["go", "arrived"].into_iter().for_each(|file| project.remove(file));
        assert_eq!(done(&cancelled(json!({"state": "absent"}), false)), ["terraform_data.last"]);
    });
}

#[test]
fn a_remote_failure_reads_like_a_local_one() {
    let failing = r#"
variable "password" { sensitive = true }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "echo saw ${upper(var.password)} and ${var.password}; exit 3" }
}"#;
    on_both_engines(|engine| {
        let (project, hcp) = Project::on_hcp(engine, failing, HcpBlock::CloudName("w"));
        for is_structured in [true, false] {
            hcp.structure_output(is_structured);
            let outcome = project.run(json!({"variables": {"password": "secret-xqz"}, "log_file": "../task.log"}));
            let outcome = outcome.failed("local-exec provisioner error").hides("xqz").hides("XQZ");
            assert_eq!(
                json!([outcome["diagnostics"][0]["file"], outcome["diagnostics"][0]["line"]]),
                json!(["main.tf", 4])
            );
            assert!(!project.read("../task.log").to_lowercase().contains("xqz"));
        }
        project.write("main.tf", "locals {\n a = local.b\n b = local.a\n}");
        assert_eq!(project.run(json!({})).refused("Cycle")["cycles"][0]["members"], json!(["local.a", "local.b"]));
    });
}

#[test]
fn saved_runs_are_applied_with_whatever_the_token_may_see() {
    on_both_engines(|engine| {
        let (project, hcp) = Project::on_hcp(engine, NODES, HcpBlock::CloudName("w"));
        let created = project.run(json!({})).changed().says("command", " apply -no-color -input=false -auto-approve ");
        assert_eq!((&created["workspace"], hcp.addresses("w").len()), (&json!("w"), 1));
        project.run(json!({"state": "planned", "plan_file": "idle"})).unchanged();
        assert_eq!(project.run(json!({"plan_file": "idle"})).unchanged().output("count"), 1);

        hcp.grant(HcpAccess::Write);
        let grow = json!({"variables": {"count_": 2}});
        project.run(with(&grow, json!({"check_destroy": true}))).refused("takes admin access");
        project
            .run(with(&grow, json!({"state": "planned", "plan_file": "p"})))
            .changed()
            .says("warnings", "cannot be listed");
        assert_eq!(project.run(json!({"plan_file": "p"})).changed().output("count"), 2);
        assert_eq!(project.run(json!({})).changed().says("warnings", "cannot be listed").output("count"), 1);
    });
}

#[test]
fn every_kind_of_block_creates_a_workspace_only_to_apply() {
    on_both_engines(|engine| {
        for (block, workspace, name) in [
            (HcpBlock::CloudName("w"), None, "w"),
            (HcpBlock::CloudUnnamed, Some("w"), "w"),
            (HcpBlock::CloudTags(&["team"]), Some("w"), "w"),
            (HcpBlock::RemoteName("w"), None, "w"),
            (HcpBlock::RemotePrefix("app-"), Some("w"), "app-w"),
        ] {
            let (mut project, hcp) = Project::on_hcp(engine, NODES, block);
            hcp.execute_remotely(false);
            project.defaults["workspace"] = workspace.into();
            let read = || project.read_outputs(json!({"workspace": workspace}));
            project.check(json!({})).changed().says("warnings", "has to be created first");
            project.run(json!({"state": "absent"})).unchanged();
            read().refused("no such workspace");
            assert!(hcp.workspaces().is_empty(), "{block:?}");

            let created = project.run(json!({})).changed().says("backend", &format!("/workspaces/{name}"));
            assert_eq!((&created["workspace"], hcp.workspaces()), (&json!(name), vec![name.to_string()]));
            project.check(json!({"variables": {"count_": 2}})).changed().does(&["create terraform_data.node[1]"]);
            hcp.grant(HcpAccess::Outputs);
            assert_eq!(read().ok().output("count"), 1, "{block:?}");
            hcp.grant(HcpAccess::Admin);

            let purge = project.run(json!({"state": "absent", "purge_workspace": true}));
            let is_deleted = match block {
                HcpBlock::CloudUnnamed => purge.refused("cannot delete a hosted workspace")["changed"] == true,
                HcpBlock::CloudName(_) | HcpBlock::RemoteName(_) => {
                    purge.changed().says("warnings", "cannot delete")["changed"] == false
                }
                _ => purge.changed()["changed"] == true,
            };
            assert_eq!(hcp.workspaces().is_empty(), is_deleted, "{block:?}");
        }
    });
}

#[test]
fn a_tagged_workspace_is_created_beside_others() {
    on_both_engines(|engine| {
        let (project, hcp) = Project::on_hcp(engine, NODES, HcpBlock::CloudTags(&["team"]));
        hcp.execute_remotely(false).add_workspace("a", &["team"]).add_workspace("untagged", &[]);
        for name in ["b", "c"] {
            project.run(json!({"workspace": name})).changed();
            assert_eq!(hcp.addresses(name).len(), 1);
        }
        project.run(json!({"workspace": "untagged", "state": "absent"})).refused("with the tags");
        assert_eq!((hcp.workspaces().len(), hcp.addresses("a").len()), (4, 0));
    });
}

#[test]
fn what_remote_execution_refuses_comes_with_a_way_out() {
    on_both_engines(|engine| {
        let (project, _) = Project::on_hcp(engine, NODES, HcpBlock::RemoteName("w"));
        project.run(json!({})).refused("with a cloud block, or set the workspace's execution mode to local");
        let (project, hcp) = Project::on_hcp(engine, NODES, HcpBlock::CloudName("w"));
        project.run(json!({"parallelism": 2})).refused("TFE_PARALLELISM");
        hcp.connect_to_vcs(true);
        project.run(json!({})).refused("takes its runs from version control");
    });
}

#[test]
fn an_explicit_default_workspace_is_not_the_selected_one() {
    on_both_engines(|engine| {
        let (project, hcp) = Project::on_hcp(engine, NODES, HcpBlock::CloudTags(&["team"]));
        hcp.execute_remotely(false);
        project.run(json!({"workspace": "prod"})).changed();
        project.bare("workspace select prod");
        assert_ne!(project.run(json!({"workspace": "default", "state": "absent"}))["changed"], true);
        assert_eq!(hcp.addresses("prod").len(), 1);
    });
}
