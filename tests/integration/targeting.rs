//! A targeted plan lists changes that its apply would skip. Previews, guards and results go by what the apply does.

use crate::reports::ENCRYPTION;
use crate::support::*;

const POOL: &str = r#"
variable "size"  { default = 3 }
variable "epoch" { default = 1 }
resource "null_resource" "base" { triggers = { epoch = var.epoch } }
module "pool" {
  source = "./pool"
  count  = var.size
  base   = null_resource.base.id
}
"#;
const MEMBER: &str = "variable \"base\" {}\nresource \"null_resource\" \"x\" { triggers = { base = var.base } }";
const SECOND: &str = "module.pool[1].null_resource.x";
const DELETE_THIRD: &str = "delete module.pool[2].null_resource.x";

/// Applies three members, and leaves defaults that drop two of them but allow only the last to go.
fn shrinking(mut project: Project, options: Value) -> Project {
    project.defaults = with(&project.defaults, options);
    project.write("pool/main.tf", MEMBER).run(json!({})).changed();
    project.defaults["variables"]["size"] = 1.into();
    project.defaults = with(&project.defaults, json!({"check_destroy": true, "allow_destroy": ["module.pool[2]"]}));
    project
}

fn only_the_third_goes(project: &Project, bounds: Value) {
    let preview = project.check(bounds.clone()).changed().does(&[DELETE_THIRD]);
    preview.says("warnings", &format!("would leave them alone: {SECOND}"));
    let applied = project.run(bounds.clone()).changed().does(&[DELETE_THIRD]);
    applied.says("warnings", &format!("left them alone: {SECOND}"));
    project.check(bounds).unchanged().does(&[]);
}

fn third() -> Value {
    json!({"targets": ["module.pool[2]"]})
}

#[test]
fn quick_a_delete_that_the_apply_would_skip_is_neither_previewed_nor_refused() {
    for engine in Releases(&[TERRAFORM_0_13, TERRAFORM_1_3, TERRAFORM, TOFU]) {
        let project = shrinking(Project::new(engine, POOL), json!({}));
        only_the_third_goes(&project, third());
        assert!(project.addresses().contains(&SECOND.into()));
    }
}

#[test]
fn quick_an_untargeted_delete_that_a_replacement_pulls_in_is_refused() {
    let project = shrinking(Project::new(TERRAFORM, POOL), json!({}));
    let replacing = with(&third(), json!({"variables": {"size": 1, "epoch": 2}}));
    project.run(replacing.clone()).refused(&format!("would destroy some resources: {SECOND}"));
    let unguarded = with(&replacing, json!({"check_destroy": false}));
    let preview = project.check(unguarded.clone()).changed();
    assert_eq!(project.run(unguarded).changed()["changes"], preview["changes"]);
    assert!(!project.addresses().contains(&SECOND.into()));
}

/// Only newer releases of Terraform change what an unchanged target depends on. The others plan that and then skip it.
#[test]
fn quick_a_dependency_counts_as_changed_only_if_the_engine_changes_it() {
    let main = r#"
variable "epoch" { default = 1 }
resource "null_resource" "base" {
  for_each = toset(["a"])
  triggers = { epoch = var.epoch }
}
resource "null_resource" "target" { depends_on = [null_resource.base] }
output "id" { value = null_resource.base["a"].id }
"#;
    for engine in Releases(&[TERRAFORM_0_12, TERRAFORM_1_3, TERRAFORM, TOFU]) {
        let mut project = Project::new(engine, main);
        project.run(json!({})).changed();
        if engine == TOFU {
            project.env("TF_CLI_ARGS_apply", "-concise");
        }
        let options = json!({"targets": ["null_resource.target"], "variables": {"epoch": 2}});
        let outcomes = [project.check(options.clone()), project.run(options)];
        let is_replaced = !project.read("terraform.tfstate").replace(' ', "").contains(r#""epoch":"1""#);
        assert_eq!(is_replaced, engine == TERRAFORM);
        for outcome in outcomes {
            match is_replaced {
                true => outcome.changed().does(&[r#"replace null_resource.base["a"]"#]),
                false => outcome.unchanged().does(&[]).says("warnings", "them alone: null_resource.base"),
            };
        }
    }
}

#[test]
fn the_bounds_count_however_they_are_given() {
    only_the_third_goes(&shrinking(Project::new(TOFU, POOL), json!({})), json!({"excludes": ["module.pool[1]"]}));

    let mut project = shrinking(Project::new(TERRAFORM, POOL), json!({}));
    project.env("TF_CLI_ARGS_plan", "-target=module.pool[2]");
    project.run(json!({"state": "planned", "plan_file": "p"})).changed().does(&[DELETE_THIRD]);
    project.unset("TF_CLI_ARGS_plan");
    project.run(json!({"plan_file": "p"})).changed().does(&[DELETE_THIRD]);
}

#[test]
fn the_engine_is_asked_wherever_the_state_is() {
    let with_key = json!({"variables": {"passphrase": "sixteen-characters-or-more"}});
    for (project, options) in [
        (Project::new(TERRAFORM, POOL), json!({"state_file": "other.tfstate", "workspace": "w"})),
        (Project::new(TERRAFORM_0_13, POOL), json!({"state_file": "other.tfstate"})),
        (Project::on_http(TERRAFORM, POOL), json!({})),
        (Project::new(TOFU, &format!("{POOL}{ENCRYPTION}")), with_key),
        (Project::unit(TOFU, POOL, ""), json!({})),
    ] {
        shrinking(project, options).check(third()).changed().does(&[DELETE_THIRD]);
    }
}

#[test]
fn without_a_graph_every_listed_delete_counts() {
    let mut project = shrinking(Project::new(TERRAFORM, POOL), json!({}));
    project.fake("faulty").env("FAULTY_VERB", "graph");
    for fault in ["exit 1", "exit 0", "printf 'digraph {\\n\\n}\\n'; exit 0"] {
        project.env("FAULT", fault).run(third()).refused(SECOND).says("warnings", "cannot say");
    }
}
