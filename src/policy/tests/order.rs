use std::collections::BTreeSet;

use crate::model::plan::Plan;
use crate::model::scope::{Goal, Scope};
use crate::model::state::State;
use crate::notice::Notice;
use crate::policy::outcome::Outcome;
use crate::policy::schedule::Schedule;
use crate::policy::units::Units;
use crate::testing::build::{config, plan, state, strings};

const POOLS: &str = r#"
resource "aws_vpc" "main" {}
module "pool" {
  source   = "./pool"
  for_each = var.pools
  vpc      = aws_vpc.main.id
}
resource "aws_route53_record" "all" { records = module.pool }
"#;
const POOL: &str =
    "variable \"vpc\" {}\nresource \"a\" \"node\" { vpc = var.vpc }\noutput \"id\" { value = a.node.id }\n";
const CHAIN: &str = "resource \"a\" \"base\" {}\nresource \"a\" \"app\" { on = a.base.id }\n";

fn units(main: &str, entry: &str, plan: &Plan) -> Result<Units, Notice> {
    let (_folder, config) = config(&[("main.tf", main), ("pool/main.tf", POOL)]);
    Units::select(&strings(&[entry]), config.tree(None), &[], Some(plan), |_| None)
}

/// The targets of each step, joined by `+`.
fn steps_in(scope: &Scope, stored: Option<&State>, main: &str, entry: &str, whole: &Plan) -> Vec<String> {
    let schedule = Schedule { whole, scope, units: &units(main, entry, whole).unwrap() };
    let steps = schedule.steps(stored, &BTreeSet::new());
    steps.iter().map(|step| schedule.targets_for(step, &Outcome::default()).join(" + ")).collect()
}

fn steps(main: &str, entry: &str, changes: &[(&str, &str)]) -> Vec<String> {
    steps_in(&Scope::default(), None, main, entry, &plan(changes))
}

#[test]
fn the_worked_example_holds_by_address_and_by_source() {
    let changes = [
        ("aws_vpc.main", "update"),
        (r#"module.pool["b10"].a.node"#, "create"),
        (r#"module.pool["b2"].a.node"#, "create"),
        (r#"module.pool["a"].a.node"#, "delete"),
        ("aws_route53_record.all", "create"),
    ];
    let expected = [r#"module.pool["b2"] + aws_vpc.main"#, r#"module.pool["b10"]"#, r#"module.pool["a"]"#];
    for entry in ["module.pool", "source: ./pool"] {
        assert_eq!(steps(POOLS, entry, &changes), expected, "{entry}");
    }
}

#[test]
fn builds_go_up_and_then_deletes_go_down() {
    let changes = [("a.n[3]", "delete"), ("a.n[11]", "delete"), ("a.n[10]", "update"), ("a.n[2]", "delete,create")];
    assert_eq!(steps("resource \"a\" \"n\" {}\n", "a.n", &changes), ["a.n[2]", "a.n[10]", "a.n[11]", "a.n[3]"]);
}

#[test]
fn a_dependency_is_built_first_and_deleted_last() {
    assert_eq!(steps(CHAIN, "a.*", &[("a.app", "create"), ("a.base", "create")]), ["a.base", "a.app"]);
    assert_eq!(steps(CHAIN, "a.*", &[("a.app", "delete"), ("a.base", "delete")]), ["a.app", "a.base"]);
}

#[test]
fn the_state_orders_what_has_left_the_configuration() {
    let mut stored = state(&["a.app", "a.base"]);
    stored.instances[0].dependencies = strings(&["a.base"]);
    let deletes = plan(&[("a.app", "delete"), ("a.base", "delete")]);
    assert_eq!(steps_in(&Scope::default(), None, "", "a.*", &deletes), ["a.base", "a.app"]);
    assert_eq!(steps_in(&Scope::default(), Some(&stored), "", "a.*", &deletes), ["a.app", "a.base"]);
}

#[test]
fn what_cannot_be_separated_shares_a_step() {
    let updates = [("a.app", "update"), ("a.base", "update")];
    assert_eq!(steps(CHAIN, "a.*", &updates), ["a.base", "a.app"]);
    assert_eq!(steps(&CHAIN.replace("{}", "{ at = timestamp() }"), "a.*", &updates), ["a.app + a.base"]);
    assert_eq!(steps(CHAIN, "a.*", &[("a.app", "update"), ("a.base", "create,delete")]), ["a.app + a.base"]);
    let mut triggered = plan(&[("a.app", "delete,create"), ("a.base", "update")]);
    triggered.changes[0].is_triggered = true;
    assert_eq!(steps_in(&Scope::default(), None, CHAIN, "a.*", &triggered), ["a.app + a.base"]);
}

#[test]
fn no_step_deletes_beyond_the_targets_of_the_task() {
    let deletes = plan(&[("a.n[0]", "delete"), ("a.n[1]", "delete")]);
    let mut scope = Scope { targets: strings(&["a.n[0]"]), ..Scope::default() };
    assert_eq!(steps_in(&scope, None, "", "a.n", &deletes), ["a.n[0]"]);
    // A destroy also takes what depends on its targets.
    scope.goal = Goal::Destroy;
    assert_eq!(steps_in(&scope, None, "", "a.n", &deletes), ["a.n[1]", "a.n[0]"]);
}

#[test]
fn an_entry_that_matches_nothing_is_refused() {
    for entry in ["module.pol", "source: ./other"] {
        assert_eq!(units(POOLS, entry, &plan(&[])).err().unwrap().detail, format!(": {entry}"));
    }
}
