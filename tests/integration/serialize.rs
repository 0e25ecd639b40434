//! `serialize`. The resources themselves note when their operations start and end.

use crate::support::*;

const POOL: &str = r#"
variable "name"    {}
variable "trigger" { default = "" }
variable "after"   { default = "" }
resource "null_resource" "first" {
  triggers = { name = var.name, trigger = var.trigger, after = var.after }
  provisioner "local-exec" { command = "test ! -e fail-${var.name} && echo start ${var.name} >> events && sleep 0.1" }
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 0.1; echo end -${self.triggers.name} >> events"
  }
}
resource "null_resource" "second" {
  triggers = { name = var.name, first = null_resource.first.id }
  provisioner "local-exec" { command = "sleep 0.1; echo end ${var.name} >> events" }
  provisioner "local-exec" {
    when    = destroy
    command = "echo start -${self.triggers.name} >> events; sleep 0.1"
  }
}
output "id" { value = null_resource.second.id }
"#;

fn pool(name: &str, arguments: &str) -> String {
    format!("module \"pool-{name}\" {{\n source = \"./pool\"\n name = \"{name}\"\n {arguments}\n}}\n")
}

fn pools(engine: &str, main: &str) -> Project {
    let mut project = Project::new(engine, main);
    project.write("pool/main.tf", POOL).write("events", "");
    project.defaults["serialize"] = json!(["module.pool-*"]);
    project
}

/// The units in the order of their turns since the last call. A turn at destroying has a minus sign.
#[track_caller]
fn turns(project: &Project) -> String {
    let events = project.read("events");
    project.write("events", "");
    turns_taken(&events).join(" ")
}

#[test]
fn units_take_turns_in_natural_order_and_only_changes_cost_a_step() {
    let main = ["10", "2", "1"]
        .map(|name| pool(name, "trigger = lookup(var.triggers, NAME, \"\")").replace("NAME", &format!("\"{name}\"")))
        .concat();
    let main = format!(
        "{main}variable \"triggers\" {{ default = {{}} }}\noutput \"ids\" {{ value = [module.pool-1.id, module.pool-10.id] }}"
    );
    for engine in [TERRAFORM_0_13, TERRAFORM, TOFU] {
        let project = pools(engine, &main);
        let created = project.run(json!({})).changed();
        assert_eq!((turns(&project).as_str(), &created["summary"]["create"]), ("1 2 10", &json!(6)));
        assert_eq!(
            (created.text("stdout").matches("2 added").count(), created.output("ids").as_array().unwrap().len()),
            (3, 2)
        );
        assert_eq!(project.run(json!({})).unchanged().verbs().matches("plan").count(), 1);

        let two = json!({"variables": {"triggers": {"2": "x", "10": "x"}}});
        project
            .run(with(&two, json!({"check_replace": true, "allow_destroy": "module.pool-2"})))
            .refused("module.pool-10");
        assert_eq!(project.check(two.clone()).changed().verbs().matches("plan").count(), 1);
        assert_eq!(project.run(two).changed()["summary"]["replace"], 4);
        assert_eq!(turns(&project), "-2 2 -10 10");

        let destroyed = project.run(json!({"state": "absent"})).changed().says("stdout", "Destroy complete!");
        assert_eq!(
            (turns(&project).as_str(), &destroyed["summary"]["delete"], &destroyed["outputs"]),
            ("-10 -2 -1", &json!(6), &json!({}))
        );
    }
}

#[test]
fn quick_dependencies_come_before_natural_order() {
    let main = [pool("a", "after = local.c"), pool("b", ""), pool("c", "depends_on = [null_resource.base]")].concat();
    let main = format!("{main}locals {{ c = module.pool-c.id }}\nresource \"null_resource\" \"base\" {{}}");
    for engine in CURRENT {
        let project = pools(engine, &main);
        project.run(json!({})).changed().hides("-parallelism=1");
        assert_eq!(turns(&project), "b c a");
        project.run(json!({"state": "absent"})).changed();
        assert_eq!(turns(&project), "-b -a -c");

        // Once the calls are gone, only the state knows the order, and nothing knows their source.
        project.run(json!({})).changed();
        let outcome = project.write("main.tf", "").run(json!({"serialize": ["source:./pool"]})).changed();
        let destroyed = outcome.text("stdout").lines().filter(|line| line.contains(": Destr"));
        let order: String = destroyed.filter_map(|line| line.strip_prefix("module.pool-")?.chars().next()).collect();
        assert_eq!((order.as_str(), project.addresses().len()), ("bbbbaaaacccc", 0));
    }
}

#[test]
fn quick_instances_of_a_call_are_units_and_the_rest_runs_in_parallel() {
    let main = r#"
module "any" {
  source   = "./pool"
  for_each = toset(["x", "y"])
  name     = each.key
}
module "outer" { source = "./outer" }
resource "null_resource" "meeting" {
  count = 2
  provisioner "local-exec" { command = "touch here-${count.index}; until [ -e here-0 -a -e here-1 ]; do sleep 0.1; done" }
}"#;
    let project = pools(TERRAFORM, main);
    project.write("outer/main.tf", pool("inner", "").replace("./pool", "../pool"));
    project.run(json!({"serialize": ["source:./pool"], "timeout": 60})).changed();
    assert_eq!((turns(&project).as_str(), project.addresses().len()), ("x y inner", 8));
}

#[test]
fn quick_no_unit_is_changed_twice() {
    let main = [pool("1", "trigger = timestamp()"), pool("2", "trigger = uuid()"), pool("3", "")].concat();
    let main = format!(
        "{main}resource \"null_resource\" \"other\" {{}}\noutput \"ids\" {{ value = [module.pool-1.id, module.pool-2.id, module.pool-3.id] }}"
    );
    for engine in CURRENT {
        let project = pools(engine, &main);
        let first = project.run(json!({})).changed();
        assert_eq!((turns(&project).as_str(), project.addresses().len()), ("1 2 3", 7));
        let second = project.run(json!({"replace": ["module.pool-3.null_resource.first"]})).changed();
        assert_eq!(turns(&project), "-1 1 -2 2 -3 3");
        let ids = second.output("ids").as_array().unwrap();
        assert!(ids.len() == 3 && ids.iter().all(|id| !first.output("ids").as_array().unwrap().contains(id)));
        assert!(
            ids.iter().all(|id| project.read("terraform.tfstate").replace(' ', "").contains(&format!("\"id\":{id}")))
        );
    }
}

const ONE_AT_A_TIME: &str =
    r#"provisioner "local-exec" { command = "echo start NAME >> events; sleep 0.1; echo end NAME >> events" }"#;

fn unit(name: &str, arguments: &str) -> String {
    format!(
        "resource \"terraform_data\" \"unit_{name}\" {{\n{arguments}\n{}\n}}\n",
        ONE_AT_A_TIME.replace("NAME", name)
    )
}

#[test]
fn quick_units_that_targeting_cannot_separate_still_never_overlap() {
    let dependent = |name| unit(name, "triggers_replace = terraform_data.unit_a.id");
    for trigger in ["timestamp()", "data.local_file.events.content"] {
        let main = [
            unit("a", &format!("triggers_replace = {trigger}")),
            dependent("b"),
            dependent("c"),
            "data \"local_file\" \"events\" { filename = \"events\" }".into(),
        ]
        .concat();
        let mut project = Project::new(TERRAFORM, &main);
        project.write("events", "");
        project.defaults["serialize"] = "terraform_data.unit_*".into();
        if trigger != "timestamp()" {
            // Nothing in the source shows that this one never settles, so it takes a run to find out.
            assert_eq!(project.run(json!({})).failed("would change a unit a second time")["changed"], true);
            assert_eq!(turns(&project), "a");
            project.write("events", "start other\nend other\n");
        }
        project.run(json!({})).changed().says("steps", "-parallelism=1");
        assert!(["a b c", "a c b"].contains(&turns(&project).trim_start_matches("other ")));
    }
}

#[test]
fn quick_the_first_failure_stops_the_rest_and_a_rerun_carries_on() {
    let project = pools(TERRAFORM, &["1", "2", "3"].map(|name| pool(name, "")).concat());
    project.write("fail-2", "");
    let outcome =
        project.run(json!({})).failed("provisioner error").says("stdout", "Apply complete! Resources: 2 added");
    let done: Vec<bool> = outcome.list("changes").iter().map(|change| change["done"] == true).collect();
    assert_eq!((&outcome["changed"], done), (&json!(true), vec![true, true, false, false, false, false]));
    project.remove("fail-2");
    project.run(json!({})).changed();
    assert_eq!(turns(&project), "1 2 3");
}

#[test]
fn quick_targets_bound_every_step_and_moves_come_along() {
    let project = pools(TERRAFORM, &["1", "2", "3"].map(|name| pool(name, "")).concat());
    let targets = ["module.pool-1", "module.pool-3"];
    project.run(json!({"targets": targets})).changed();
    assert_eq!(turns(&project), "1 3");
    project.write("main.tf", [pool("1", "").replace("pool-1", "pool-9"), pool("2", ""), pool("4", "")].concat());
    let outcome = project
        .run(json!({"moves": [{"from": "module.pool-1", "to": "module.pool-9"}], "forget": ["module.pool-3"]}))
        .changed();
    assert_eq!(
        (turns(&project).as_str(), &outcome["summary"]["move"], &outcome["summary"]["forget"]),
        ("2 4", &json!(2), &json!(2))
    );

    project.write("main.tf", [pool("5", ""), pool("6", "")].concat());
    project
        .run(json!({"targets": ["module.pool-5.null_resource.first", "module.pool-6.null_resource.first"]}))
        .changed();
    assert_eq!((project.read("events").as_str(), project.addresses().len()), ("start 5\nstart 6\n", 8));
}

#[test]
fn quick_each_step_is_judged_again() {
    let shrinks_later = "resource \"terraform_data\" \"kept\" { count = length(data.local_file.events.content) > 0 ? 0 : 1 }\n\
                         data \"local_file\" \"events\" { filename = \"events\" }\noutput \"o\" { value = var.units }\nvariable \"units\" {}\n";
    let project = Project::new(TERRAFORM, &format!("{shrinks_later}{}", unit("a", "count = var.units")));
    project.write("events", "").run(json!({"variables": {"units": 0}})).changed();
    let options = json!({"variables": {"units": 2}, "serialize": "terraform_data.unit_a", "check_destroy": true});
    assert_eq!(project.run(options).failed("would destroy some resources: terraform_data.kept[0]")["changed"], true);
    assert!(project.addresses().contains(&"terraform_data.kept[0]".into()));
}

#[test]
fn quick_misuse_is_refused_before_any_change() {
    let project = pools(TERRAFORM, &format!("{}resource \"null_resource\" \"none\" {{ count = 0 }}", pool("1", "")));
    project
        .run(json!({"serialize": ["module.pool-*", "module.poll-*", "source:./poll"]}))
        .refused("state: module.poll-*, source:./poll");
    project.run(json!({"state": "planned", "plan_file": "p", "serialize": ["null_resource.none"]})).changed();
    project.run(json!({"plan_file": "p"})).refused("serialize cannot be used with plan_file");
    assert_eq!(turns(&project), "");
    project.run(json!({})).changed();
    project.run(json!({"serialize": ["module.poll-*"]})).refused("matches nothing");
}

const KEYED_POOLS: &str = r#"
variable "keys" { default = [] }
module "pool-of" {
  source   = "./pool"
  for_each = toset(var.keys)
  name     = each.key
}
"#;

#[test]
fn quick_departed_instances_of_a_call_are_really_deleted_and_only_if_targeted() {
    for engine in CURRENT {
        let project = pools(engine, KEYED_POOLS);
        let keys = |keys: &[&str]| json!({"variables": {"keys": keys}, "serialize": ["module.pool-of[\"*\"]"]});
        project.run(keys(&["a", "b", "c", "d", "e"])).changed();
        assert_eq!(turns(&project), "a b c d e");

        let targets = json!({"targets": ["module.pool-of[\"d\"]", "module.pool-of[\"e\"]"]});
        let bounded = project.run(with(&keys(&["a"]), targets.clone())).changed().says("warnings", "left them alone");
        assert_eq!((&bounded["summary"]["delete"], project.addresses().len()), (&json!(4), 6));
        let unserialised = with(&keys(&["a"]), with(&targets, json!({"serialize": []})));
        project.run(unserialised).unchanged().does(&[]);

        let swapped = project.run(keys(&["a", "f"])).changed();
        assert_eq!((&swapped["summary"]["delete"], project.addresses().len()), (&json!(4), 4));
        assert_eq!(turns(&project), "-e -d f -c -b");

        let absent = with(&keys(&["a", "f"]), json!({"state": "absent"}));
        project.run(with(&absent, json!({"serialize": ["module.pool-of[\"x\"]"]}))).refused("matches nothing");
        project.run(absent.clone()).changed();
        project.run(absent).unchanged();
    }
}

#[test]
fn quick_a_destroy_takes_turns_despite_pending_moves() {
    for engine in CURRENT {
        let project = pools(engine, &[pool("1", ""), pool("2", "")].concat());
        project.run(json!({})).changed();
        let moved = "moved {\n from = module.pool-1\n to = module.pool-3\n}";
        project.edit("main.tf", "pool-1", "pool-3").write("moved.tf", moved);
        assert_eq!(project.run(json!({"state": "absent"})).changed()["summary"]["delete"], 4);
        assert_eq!((turns(&project).as_str(), project.addresses().len()), ("1 2 -1 -2", 0));
    }
}

#[test]
fn no_triggered_replacement_is_lost_between_steps() {
    let triggered = |by: &str| format!("count = 2\nlifecycle {{ replace_triggered_by = [terraform_data.{by}] }}");
    let main = format!(
        "variable \"n\" {{}}\nresource \"terraform_data\" \"trigger\" {{ input = var.n }}\n{}\
         resource \"terraform_data\" \"last\" {{\n{}\n}}\n",
        unit("a", &triggered("trigger")),
        triggered("unit_a[count.index]")
    );
    for (engine, suffix) in [(TERRAFORM, ""), (TOFU, ""), (TERRAFORM, crate::variables::BEYOND_OUR_PARSER)] {
        let project = Project::new(engine, &format!("{main}{suffix}"));
        let options = |n: usize| json!({"variables": {"n": n}, "serialize": "terraform_data.unit_a"});
        project.run(options(1)).changed();
        assert_eq!(project.run(options(2)).changed()["summary"]["replace"], 4);
        assert_eq!(turns(&project), "a a a a");
    }
}
