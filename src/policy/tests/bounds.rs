use serde_json::json;

use crate::model::plan::Plan;
use crate::model::scope::Scope;
use crate::policy::bounds::{cast_doubt, settle_doubts};
use crate::testing::build::{plan, plan_of, resource_change, strings};

const TARGETED: &str = "module.pool[0].a.b";
const OTHER: &str = "module.pool[1].a.b";
const BASE: &str = "a.base";

fn targeting() -> Scope {
    Scope { targets: strings(&["module.pool[0]"]), ..Scope::default() }
}

fn doubted(bounds: Option<&Scope>) -> Plan {
    let mut plan = plan(&[(TARGETED, "delete"), (OTHER, "delete"), (BASE, "delete,create"), ("a.kept", "forget")]);
    cast_doubt(&mut plan, bounds);
    plan
}

fn in_doubt(plan: &Plan) -> Vec<&str> {
    plan.changes.iter().filter(|change| change.may_be_skipped).map(|change| change.address.as_str()).collect()
}

fn spared_in(plan: &Plan) -> Vec<&str> {
    plan.spared.iter().map(|change| change.address.as_str()).collect()
}

#[test]
fn operations_beyond_the_bounds_are_in_doubt() {
    let excluding = |address: &str| Scope { excludes: strings(&[address]), ..Scope::default() };
    assert_eq!(in_doubt(&doubted(Some(&targeting()))), [OTHER, BASE]);
    for bounds in [Some(&excluding("module.pool[1]")), None] {
        assert_eq!(in_doubt(&doubted(bounds)), [TARGETED, OTHER, BASE]);
    }
    for bounds in [Scope::default(), excluding("a.unchanged")] {
        assert_eq!(in_doubt(&doubted(Some(&bounds))), [""; 0]);
    }
}

#[test]
fn a_change_is_spared_only_if_a_graph_that_fits_the_plan_lacks_it() {
    for (in_graph, spared) in [
        (&[TARGETED, "var.size"][..], Some(&[OTHER, BASE][..])),
        (&[TARGETED, BASE], Some(&[OTHER])),
        (&[TARGETED, OTHER, BASE], Some(&[])),
        (&[], None),
        (&["module.pool.a.b", BASE], None),
    ] {
        let mut plan = doubted(Some(&targeting()));
        let fits = settle_doubts(&mut plan, &targeting(), &strings(in_graph).into_iter().collect());
        assert_eq!((fits, &*spared_in(&plan)), (spared.is_some(), spared.unwrap_or_default()), "{in_graph:?}");
        assert_eq!((plan.changes.len() + plan.spared.len(), in_doubt(&plan).is_empty()), (4, fits));
    }
}

#[test]
fn with_excludes_the_graph_must_have_something_that_is_not_excluded() {
    let bounds = Scope { excludes: strings(&["module.pool[1]"]), ..Scope::default() };
    let mut plan = doubted(Some(&bounds));
    assert!(!settle_doubts(&mut plan, &bounds, &[].into()));
    assert!(settle_doubts(&mut plan, &bounds, &[TARGETED.into()].into()));
    assert_eq!(spared_in(&plan), [OTHER, BASE]);
}

#[test]
fn of_a_skipped_change_the_move_or_the_import_remains_and_a_deposed_object_needs_no_key() {
    let [mut moved, mut imported] = [BASE, "a.new"].map(|address| resource_change(address, "update"));
    let mut deposed = resource_change("a.replaced[0]", "delete");
    (moved["previous_address"], deposed["deposed"]) = ("a.old".into(), "0a1b2c3d".into());
    imported["change"]["importing"] = json!({"id": "7"});
    let mut plan = plan_of(json!({"resource_changes": [moved, imported, deposed]}));
    cast_doubt(&mut plan, Some(&targeting()));
    assert!(settle_doubts(&mut plan, &targeting(), &["a.replaced".into()].into()));
    let expected = json!([
        {"address": BASE, "action": "move", "previous_address": "a.old"},
        {"address": "a.new", "action": "import", "import_id": "7"},
        {"address": "a.replaced[0]", "action": "delete"},
    ]);
    assert_eq!(json!(plan.changes), expected);
}
