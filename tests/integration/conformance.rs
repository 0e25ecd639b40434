//! The same life on every backend. What a backend cannot do is refused in so many words.
//! Not in `make quick`: it needs a server for each backend.

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::*;

/// `waits` exists only if `gate` names a folder. Its creation writes `arrived` there, and ends once `go` is there.
const MAIN: &str = r#"
variable "count_" { default = 1 }
variable "gate"   { default = "" }
resource "terraform_data" "node" { count = var.count_ }
resource "terraform_data" "waits" {
  count      = var.gate == "" ? 0 : 1
  depends_on = [terraform_data.node]
  provisioner "local-exec" { command = "cd '${var.gate}'; touch arrived; until [ -e go ]; do sleep 0.2; done" }
}
output "count" { value = length(terraform_data.node) }
"#;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Local,
    S3,
    Http,
    Pg,
    Consul,
    HcpLocal,
    HcpRemote,
}

/// One place for states, and a checkout that uses it.
struct Site {
    kind: Kind,
    engine: &'static str,
    project: Project,
    hcp: Option<Hcp>,
}

impl Site {
    fn new(kind: Kind, engine: &'static str) -> Self {
        let mut hcp = None;
        let project = match kind {
            Kind::Local => {
                let mut project = Project::new(engine, MAIN);
                project.write("backend.tf", LOCAL_BACKEND);
                project.defaults["backend_config"] =
                    json!({"path": project.outside("shared.tfstate"), "workspace_dir": project.outside("shared")});
                project
            }
            Kind::S3 => Project::on_s3(engine, MAIN),
            Kind::Http => Project::on_http(engine, MAIN),
            Kind::Pg => Project::on_pg(engine, MAIN),
            Kind::Consul => Project::on_consul(engine, MAIN),
            Kind::HcpLocal | Kind::HcpRemote => {
                let (mut project, service) = Project::on_hcp(engine, MAIN, HcpBlock::CloudTags(&["team"]));
                service.execute_remotely(kind == Kind::HcpRemote);
                project.defaults["workspace"] = "main".into();
                hcp = Some(service);
                project
            }
        };
        Self { kind, engine, project, hcp }
    }

    /// A fresh checkout elsewhere, whose owner logs in differently.
    fn colleague(&self) -> Project {
        let mut other = Project::in_folder(self.engine, "their/checkout", MAIN);
        other.write("backend.tf", self.project.read("backend.tf"));
        other.defaults = self.project.defaults.clone();
        let settings = &self.project.defaults["backend_config"];
        other.defaults["backend_config"] = match self.kind {
            Kind::S3 => with(settings, json!({"access_key": "another-key", "max_retries": 2})),
            Kind::Http => with(settings, json!({"username": "colleague"})),
            Kind::Pg => pg_settings_of_another_login(settings),
            Kind::Consul => consul_settings_of_another_login(settings),
            Kind::Local | Kind::HcpLocal | Kind::HcpRemote => settings.clone(),
        };
        self.hcp.iter().for_each(|hcp| hcp.admit(&mut other));
        other
    }

    /// The options by which a reader names the state.
    fn naming(&self) -> Value {
        json!({"backend_config": self.project.defaults["backend_config"], "workspace": self.project.defaults["workspace"]})
    }

    fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Local => "local",
            Kind::S3 => "s3",
            Kind::Http => "http",
            Kind::Pg => "pg",
            Kind::Consul => "consul",
            Kind::HcpLocal | Kind::HcpRemote => "cloud",
        }
    }

    fn create_rerun_and_preview(&self) {
        let project = &self.project;
        let created = project.run(json!({})).changed().does(&["create terraform_data.node[0]"]);
        assert_eq!((&created["backend"]["type"], created.output("count")), (&json!(self.type_name()), &json!(1)));
        let again = project.run(json!({})).unchanged();
        assert_eq!((&again["backend"], again.output("count")), (&created["backend"], &json!(1)));
        [S3_SECRET, HTTP_PASSWORD, PG_PASSWORD, CONSUL_TOKEN, HCP_TOKEN].into_iter().fold(created, Outcome::hides);
        let preview = project.check(count(2)).changed().does(&["create terraform_data.node[1]"]);
        assert_eq!((preview.output("count"), &preview["planned_outputs"]["count"]["value"]), (&json!(1), &json!(2)));
    }

    fn read_from_anywhere(&self) {
        let (fresh, naming) = (self.colleague(), self.naming());
        let before = fresh.snapshot("");
        let read = fresh.read_outputs(naming.clone()).ok();
        assert_eq!((read.output("count"), fresh.snapshot("")), (&json!(1), before));
        let as_initialised = self.project.read_outputs(json!({"workspace": naming["workspace"]})).ok();
        assert_eq!((as_initialised.output("count"), &as_initialised["backend"]), (&json!(1), &read["backend"]));

        let mut no_checkout = with(&naming, json!({"project_path": null, "backend_type": self.type_name()}));
        if let Some(hcp) = &self.hcp {
            no_checkout["backend_config"] = json!({"hostname": hcp.hostname(), "organization": hcp.organization});
        }
        assert_eq!(fresh.read_outputs(no_checkout).ok().output("count"), 1);
    }

    fn workspaces(&self) {
        let project = &self.project;
        let side = json!({"workspace": "side", "variables": {"count_": 2}});
        if self.kind == Kind::Http {
            project.run(side).refused("The http backend has no workspaces");
            return;
        }
        let read = || self.colleague().read_outputs(with(&self.naming(), json!({"workspace": "side"})));
        let purge = with(&side, json!({"state": "absent", "purge_workspace": true}));
        project.check(side.clone()).changed();
        project.run(purge.clone()).unchanged();
        read().refused("no such workspace");
        assert_eq!(project.run(side).changed()["workspace"], "side");
        assert_eq!(read().ok().output("count"), 2);
        assert_eq!(project.run(purge).changed()["summary"]["delete"], 2);
        read().refused("no such workspace");
    }

    fn apply_a_colleagues_plan(&self) {
        let (colleague, plan) = (self.colleague(), json!({"plan_file": self.project.outside("reviewed.tfplan")}));
        colleague.run(with(&with(&plan, count(2)), json!({"state": "planned"}))).changed();
        assert_eq!(self.project.run(plan).changed().does(&["create terraform_data.node[1]"]).output("count"), 2);
    }

    /// Leaves three nodes.
    fn contend_and_interrupt(&self) {
        let (project, colleague) = (&self.project, self.colleague());
        let gated = json!({"variables": {"count_": 3, "gate": project.dir}});
        let holder = project.start(gated.clone());
        wait_until("the first task applies", || project.has("arrived"));
        colleague.run(json!({"lock_timeout": 1})).refused("it is held by process");
        let waiter = colleague.start(count(3));

        kill_process_group(Pid::from_child(&holder), Signal::INT).unwrap();
        let stopped = Outcome::of(&holder.wait_with_output().unwrap()).failed("the task was interrupted");
        let done: Vec<&Value> = stopped.list("changes").iter().map(|change| &change["done"]).collect();
        assert_eq!(json!([stopped["changed"], done]), json!([true, [true, false]]));
        // It finds the state saved and unlocked, so only the half-made object is left to clear away.
        Outcome::of(&waiter.wait_with_output().unwrap()).changed().does(&["delete terraform_data.waits[0]"]);
    }

    fn migrate_out_and_in(&self) {
        let project = &self.project;
        let (block, migrate) = (project.read("backend.tf"), with(&count(3), json!({"migrate_state": true})));
        project.remove("backend.tf");
        let out = project.run(with(&migrate, json!({"backend_config": {}, "workspace": null})));
        project.write("backend.tf", block);
        if self.hcp.is_some() {
            out.refused("cannot be used with a cloud or remote backend");
            let newcomer = self.colleague();
            newcomer.run(migrate).refused("cannot be used with a cloud or remote backend");
            return;
        }
        out.changed().does(&[]);
        assert_eq!(project.instances_in("terraform.tfstate"), 3);
        let elsewhere = Self::new(self.kind, self.engine);
        let naming = elsewhere.naming();
        project.run(with(&migrate, naming.clone())).changed().does(&[]);
        assert_eq!(elsewhere.project.read_outputs(naming).ok().output("count"), 3);
    }

    fn destroy(&self) {
        let absent = json!({"state": "absent", "init_reconfigure": self.hcp.is_none()});
        assert_eq!(self.project.run(absent.clone()).changed()["summary"]["delete"], 3);
        self.project.run(absent).unchanged();
    }
}

fn count(count: usize) -> Value {
    json!({"variables": {"count_": count}})
}

fn conforms(kind: Kind, engine: &'static str) {
    let site = Site::new(kind, engine);
    if site.hcp.is_none() {
        let blank = site.colleague().read_outputs(site.naming()).ok().says("warnings", "There is no state yet");
        assert_eq!(blank["outputs"], json!({}));
    }
    site.create_rerun_and_preview();
    site.read_from_anywhere();
    site.workspaces();
    site.apply_a_colleagues_plan();
    site.contend_and_interrupt();
    site.migrate_out_and_in();
    site.destroy();
}

macro_rules! conformance {
    ($($name:ident: $kind:ident on $engine:ident),+) => {
        $(#[test]
        fn $name() {
            conforms(Kind::$kind, $engine);
        })+
    };
}

conformance!(
    quick_local_terraform: Local on TERRAFORM, local_tofu: Local on TOFU,
    s3_terraform: S3 on TERRAFORM, s3_tofu: S3 on TOFU,
    http_terraform: Http on TERRAFORM, http_tofu: Http on TOFU,
    pg_terraform: Pg on TERRAFORM, pg_tofu: Pg on TOFU,
    consul_terraform: Consul on TERRAFORM, consul_tofu: Consul on TOFU,
    hcp_local_execution_tofu: HcpLocal on TOFU, hcp_remote_execution_terraform: HcpRemote on TERRAFORM
);
