use crate::policy::refactor::{Import, Move, Refactoring, Refactors};
use crate::testing::build::{patterns, state};

fn forgetting(texts: &[&str]) -> Refactors {
    Refactors { forget: patterns(texts), ..Refactors::default() }
}

fn moving(moves: &[(&str, &str)]) -> Refactors {
    let moves = moves.iter().map(|&(from, to)| Move { from: from.into(), to: to.into() }).collect();
    Refactors { moves, ..Refactors::default() }
}

#[test]
fn an_instance_is_forgotten_by_way_of_a_spare_resource() {
    let spare = r#"a.ansible_terraform_forget_7_0["a.b[1]"]"#;
    let stored = state(&["a.b[0]", "a.b[1]"]);
    for (has_lifecycle, lifecycle) in [(true, "  lifecycle {\n    destroy = false\n  }\n"), (false, "")] {
        let made = Refactoring::of(&forgetting(&["a.b[1]", "a.typo"]), Some(&stored), has_lifecycle);
        let moved = format!("moved {{\n  from = a.b[1]\n  to = {spare}\n}}\n");
        assert_eq!(made.blocks, format!("{moved}removed {{\n  from = a.ansible_terraform_forget_7_0\n{lifecycle}}}\n"));
        assert_eq!(made.forgotten, ["a.b[1]"]);
        assert_eq!(made.forget_addresses, ["a.b[1]", spare]);
        assert_eq!(made.unmatched, ["a.typo"]);
    }
}

#[test]
fn each_resource_has_a_spare_of_its_own() {
    let made = Refactoring::of(&forgetting(&["a.*"]), Some(&state(&["a.b[0]", "a.b[1]", "a.c"])), true);
    assert_eq!(["moved {", "removed {"].map(|block| made.blocks.lines().filter(|line| *line == block).count()), [3, 2]);
}

#[test]
fn a_spare_that_an_earlier_run_left_is_removed_without_another_move() {
    let stored = state(&[r#"a.ansible_terraform_forget_3_0["a.b"]"#]);
    let made = Refactoring::of(&forgetting(&["a.b"]), Some(&stored), false);
    assert_eq!(made.blocks, "removed {\n  from = a.ansible_terraform_forget_3_0\n}\n");
    assert!(made.unmatched.is_empty());
}

#[test]
fn nothing_matches_in_an_unknown_state() {
    let refactors = Refactors { forget: patterns(&["a.b"]), ..moving(&[("a.c", "a.d")]) };
    assert_eq!(Refactoring::of(&refactors, None, true).unmatched, ["a.b", "a.c -> a.d"]);
}

#[test]
fn a_move_is_pending_done_or_unmatched() {
    let moves = moving(&[("a.second", "a.third"), ("a.first", "a.second"), ("a.was", "a.is"), ("a.typo", "a.x")]);
    let made = Refactoring::of(&moves, Some(&state(&["a.first", "a.is"])), true);
    assert_eq!(made.addresses, ["a.first", "a.second", "a.second", "a.third"]);
    assert_eq!(made.unmatched, ["a.typo -> a.x"]);
    assert_eq!(made.blocks.matches("moved {").count(), 4);
}

#[test]
fn an_import_id_stays_text_and_only_a_new_import_is_pending() {
    let imports = ["a.new", "a.old"].map(|to| Import { to: to.into(), id: "${x}\"".into() }).into();
    let made = Refactoring::of(&Refactors { imports, ..Refactors::default() }, Some(&state(&["a.old"])), true);
    assert!(made.blocks.starts_with("import {\n  to = a.new\n  id = \"\\u0024{x}\\\"\"\n}\n"), "{}", made.blocks);
    assert_eq!(made.addresses, ["a.new"]);
}
