//! `forget`, `moves`, `imports`, `replace`, `excludes` and refreshing.

use crate::support::*;

const GENERATED: &str = "ansible-terraform-generated.tf";
const TEAMS: &str = r#"
variable "keys"    { default = [] }
variable "modules" { default = [] }
resource "terraform_data" "team" {
  for_each = toset(var.keys)
  provisioner "local-exec" {
    when    = destroy
    command = "touch destroyed"
  }
}
module "m" {
  source   = "./m"
  for_each = toset(var.modules)
}
"#;

fn teams(engine: &str, variables: Value) -> Project {
    let project = Project::new(engine, TEAMS);
    project.write("m/main.tf", "resource \"terraform_data\" \"a\" { count = 2 }\nresource \"null_resource\" \"b\" {}");
    project.run(json!({"variables": variables})).changed();
    project
}

#[test]
fn instances_resources_and_modules_are_forgotten_under_their_real_addresses() {
    let keys = [
        "legacy-a-1",
        "legacy-a_1",
        "legacy-x.y",
        "legacy-\"q\"] \\",
        "legacy-${x} %{y} $$",
        "legacy-é\n\u{a0}😀",
        "keep",
    ];
    for engine in [TERRAFORM, TOFU, TOFU_1_9] {
        let project = teams(engine, json!({"keys": keys, "modules": ["old", "keep"]}));
        project.write("whole.tf", "resource \"terraform_data\" \"whole\" {}");
        project.run(json!({"variables": {"keys": keys, "modules": ["old", "keep"]}})).changed();
        project.remove("whole.tf");
        let mut expected: Vec<String> = project
            .addresses()
            .iter()
            .filter(|address| !address.contains("keep"))
            .map(|address| format!("forget {address}"))
            .collect();
        expected.sort();
        let expected: Vec<&str> = expected.iter().map(String::as_str).collect();
        let options = json!({
            "variables": {"keys": ["keep"], "modules": ["keep"]}, "check_destroy": true, "_ansible_diff": true,
            "forget": ["terraform_data.team[\"legacy-*\"]", "module.m[\"old\"]", "terraform_data.whole"],
        });
        let preview = project.check(options.clone()).changed().does(&expected).hides("ansible_terraform_forget");
        assert!(preview["diff"]["prepared"].as_str().unwrap().contains("# terraform_data.team[\"legacy-a_1\"] will"));
        project.run(options.clone()).changed().does(&expected);
        project.run(options).unchanged();
        assert_eq!((expected.len(), project.addresses().len()), (10, 4));
        assert!(!project.has("destroyed") && !project.has(GENERATED));
    }
}

#[test]
fn a_thousand_addresses_go_in_one_plan() {
    let project = Project::new(TERRAFORM, NODES);
    let objects: Vec<Value> = (0..1000)
        .map(|index| json!({"index_key": index, "schema_version": 0, "attributes": {"id": index.to_string()}}))
        .collect();
    let resource = json!({"mode": "managed", "type": "terraform_data", "name": "old", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": objects});
    project.write(
        "terraform.tfstate",
        json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "x", "resources": [resource]})
            .to_string(),
    );
    let addresses: Vec<String> = (0..1000).map(|index| format!("terraform_data.old[{index}]")).collect();
    let outcome = project.run(json!({"forget": addresses})).changed().ran("version init plan show apply");
    assert_eq!(
        (&outcome["summary"]["forget"], project.addresses()),
        (&json!(1000), vec!["terraform_data.node[0]".into()])
    );
}

#[test]
fn quick_forget_never_destroys() {
    for engine in CURRENT {
        let project = teams(engine, json!({"keys": ["a", "b"]}));
        let forget =
            |pattern: &str, options| with(&json!({"forget": [pattern], "variables": {"keys": ["b"]}}), options);
        let (a, typo) = ("terraform_data.team[\"a\"]", "terraform_data.tem[\"a\"]");
        project
            .run(forget("terraform_data.team", json!({})))
            .refused("still in the configuration")
            .says("msg", "team[\"b\"]");
        project
            .run(forget("terraform_data.team[\"c\"]", json!({"variables": {"keys": ["a", "b", "c"]}})))
            .refused("still in the configuration");
        project.run(forget(a, json!({"state": "absent"}))).refused("forget cannot be used with state: absent");
        project.run(forget(typo, json!({}))).refused(&format!("Unmatched: {typo}. Would be destroyed: {a}"));
        project.check(forget(typo, json!({}))).refused("Unmatched");
        project.check(forget(typo, json!({"allow_destroy": [a]}))).changed();

        let mut destroying = project.task(forget(a, json!({})));
        Outcome::of(&destroying.env("TF_CLI_ARGS_plan", "-destroy").output().unwrap()).refused("destroy");
        project.run(json!({"variables": {"keys": ["b"]}, "state": "planned", "plan_file": "p"})).changed();
        project.run(forget(a, json!({"plan_file": "p"}))).refused("would destroy objects that are to be forgotten");
        assert_eq!(project.addresses().len(), 2);

        project
            .run(forget(a, json!({"state": "planned", "plan_file": "p", "targets": ["terraform_data.team[\"b\"]"]})))
            .changed();
        project.run(json!({"plan_file": "p", "check_destroy": true})).does(&[&format!("forget {a}")]).changed();
        assert!(!project.has("destroyed"));
    }
}

#[test]
fn quick_an_object_stranded_between_move_and_forget_is_not_destroyed() {
    let project = teams(TERRAFORM, json!({"keys": ["a"]}));
    project.bare(r#"state mv terraform_data.team["a"] terraform_data.ansible_terraform_forget_1_0["terraform_data.team[\"a\"]"]"#);
    for state in ["present", "absent"] {
        project
            .run(json!({"state": state}))
            .refused("Run that task with forget again first: terraform_data.team[\"a\"]");
    }
    project.run(json!({"forget": ["terraform_data.team"]})).changed().does(&["forget terraform_data.team[\"a\"]"]);
    assert!(project.addresses().is_empty() && !project.has("destroyed"));
}

#[test]
fn moves_and_imports_are_idempotent_and_keep_text_as_text() {
    for engine in [TERRAFORM_1_5, TERRAFORM, TOFU] {
        let project = teams(engine, json!({"keys": ["a"], "modules": ["x"]}));
        let id = "${file(\"/etc/hostname\")} $${x} %{y} \"\\";
        let options = json!({
            "variables": {"keys": ["b", "new"], "modules": ["y"]},
            "moves": [{"from": "terraform_data.team[\"a\"]", "to": "terraform_data.team[\"b\"]"}, {"from": "module.m[\"x\"]", "to": "module.m[\"y\"]"}],
            "imports": [{"to": "terraform_data.team[\"new\"]", "id": id}],
        });
        let typo = json!({"moves": [{"from": "terraform_data.team[\"aa\"]", "to": "terraform_data.team[\"b\"]"}]});
        project
            .run(with(&options, typo))
            .refused("Unmatched: terraform_data.team[\"aa\"] -> ")
            .says("msg", "team[\"a\"]");
        let preview = project.check(options.clone()).changed();
        let outcome = project.run(with(&options, json!({"targets": ["module.m"]}))).changed();
        assert_eq!((&outcome["summary"]["move"], &outcome["changes"][4]["import_id"]), (&json!(4), &json!(id)));
        assert_eq!(preview["changes"], outcome["changes"]);
        project.run(options).unchanged();
    }
}

#[test]
fn quick_no_other_task_sees_the_generated_file() {
    let project = teams(TERRAFORM, json!({"keys": ["a"]}));
    project.write(GENERATED, "moved {\n from = terraform_data.team[\"a\"]\n to = terraform_data.gone\n}");
    project.run(json!({"variables": {"keys": ["a"]}})).unchanged();
    assert!(!project.has(GENERATED));

    let task = |fork: usize| {
        let imports =
            if fork.is_multiple_of(2) { json!([{"to": "terraform_data.team[\"a\"]", "id": "x"}]) } else { json!([]) };
        json!({"workspace": format!("w{fork}"), "variables": {"keys": ["a"]}, "imports": imports})
    };
    for (fork, outcome) in project.run_together((0..8).map(task)).into_iter().enumerate() {
        assert_eq!(outcome.changed()["changes"][0]["action"], ["import", "create"][fork % 2]);
    }
}

#[test]
fn replace_and_excludes() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let replace = json!({"replace": ["terraform_data.node[1]"]});
        project.run(with(&replace, json!({"check_replace": true}))).refused("terraform_data.node[1]");
        project.run(replace).changed().does(&["replace terraform_data.node[1]"]);
    }
    let project = Project::new(TOFU, "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}");
    project.run(json!({"excludes": ["terraform_data.a"]})).changed().does(&["create terraform_data.b"]);
    project.run(json!({})).changed();
    project
        .run(json!({"excludes": ["terraform_data.a"], "state": "absent"}))
        .changed()
        .does(&["delete terraform_data.b"]);
}

#[test]
fn drift_is_found_and_recorded_on_request() {
    for engine in [TERRAFORM_1_3, TERRAFORM, TOFU] {
        let project = Project::new(engine, "resource \"local_file\" \"f\" {\n filename = \"f\"\n content = \"x\"\n}");
        let gone = json!([{"address": "local_file.f", "action": "delete"}]);
        project.run(json!({})).changed();
        project.run(json!({"refresh_only": true})).unchanged();
        project.remove("f");
        project.run(json!({"refresh": false})).unchanged();
        assert_eq!(project.check(json!({})).changed()["drift"], gone);
        assert_eq!(project.check(json!({"refresh_only": true})).changed().does(&[])["drift"], gone);
        project.run(json!({"refresh_only": true, "state": "planned", "plan_file": "p"})).changed();
        project.check(json!({"plan_file": "p"})).changed();
        assert_eq!(project.addresses().len(), 1);
        assert_eq!(project.run(json!({"refresh_only": true})).changed()["drift"], gone);
        assert!(project.addresses().is_empty() && !project.has("f"));

        project.run(json!({})).changed();
        project.remove("f");
        assert_eq!(project.run(json!({"state": "absent"})).changed().does(&[])["drift"], gone);
    }
}

#[test]
fn quick_a_move_to_a_misspelt_or_taken_address_destroys_nothing() {
    for engine in CURRENT {
        let project = teams(engine, json!({"keys": ["old", "taken"]}));
        let team = |key: &str| format!("terraform_data.team[\"{key}\"]");
        let moving = |to: &str| json!({"variables": {"keys": ["new", "taken"]}, "moves": [{"from": team("old"), "to": team(to)}]});
        for to in ["nwe", "taken"] {
            project.run(moving(to)).refused("would destroy objects that are to be moved");
        }
        project.run(moving("new")).changed().does(&[&format!("move {}", team("new"))]);
        assert!(!project.has("destroyed"));
    }
}

#[test]
fn quick_a_keyless_end_of_a_move_does_not_stand_for_keyed_instances() {
    let project = teams(TERRAFORM, json!({"keys": ["old"]}));
    let moves = json!([{"from": "terraform_data.team", "to": "terraform_data.team[\"new\"]"}]);
    project.run(json!({"variables": {"keys": ["new"]}, "moves": moves})).refused("matches nothing in the state");
    assert!(!project.has("destroyed"));
}

#[test]
fn quick_only_pending_entries_widen_targets() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        project.write("other.tf", "resource \"terraform_data\" \"other\" { input = var.label }");
        project.edit("main.tf", "\"node\"", "\"renamed\"").edit("main.tf", ".node", ".renamed");
        let step = |from, to| json!({"from": format!("terraform_data.{from}"), "to": format!("terraform_data.{to}")});
        let options =
            json!({"targets": "terraform_data.other", "moves": [step("between", "renamed"), step("node", "between")]});
        assert_eq!(project.run(options.clone()).changed()["summary"]["move"], 3);
        let finished = json!({
            "variables": {"count_": 1, "epoch": "two", "label": "x"},
            "moves": [step("node", "renamed")],
            "imports": [{"to": "terraform_data.renamed[0]", "id": "x"}],
        });
        project.run(with(&options, finished)).changed().does(&["update terraform_data.other"]);
    }
}

#[test]
fn quick_a_preview_in_place_of_a_missing_plan_follows_the_moves() {
    for engine in CURRENT {
        let project = Project::new(engine, "resource \"terraform_data\" \"old\" {}");
        project.run(json!({})).changed();
        project.edit("main.tf", "old", "new");
        let moves = json!([{"from": "terraform_data.old", "to": "terraform_data.new"}]);
        let preview = project.check(json!({"plan_file": "p", "moves": moves, "check_destroy": true})).changed();
        assert_eq!(preview["summary"]["delete"], 0);
    }
}
