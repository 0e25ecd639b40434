//! Values arrive exactly, and never on a command line.

use fastrand::Rng;

use crate::support::*;

const PIECES: [&str; 24] = [
    "a", "007", " ", "\n", "\r\n", "\t", "\"", "'", "\\", "\\n", "$", "$HOME", "${x}", "$${", "%{x}", "%", "{", "`id`",
    "#", "//", "=", "é", "😀", "\u{1}",
];

pub fn text(rng: &mut Rng) -> String {
    (0..rng.usize(0..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => serde_json::from_str(["-7", "0.25", "123456789012345678901234567890"][rng.usize(..3)]).unwrap(),
        3 | 4 => text(rng).into(),
        5 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (text(rng), value(rng, depth - 1))).collect(),
    }
}

fn echoing(declarations: impl Iterator<Item = (String, &'static str)>) -> String {
    declarations
        .map(|(name, body)| format!("variable \"{name}\" {{ {body} }}\noutput \"{name}\" {{ value = [var.{name}] }}\n"))
        .collect()
}

/// Our parser takes no identifier with such a character, and the engines do.
pub const BEYOND_OUR_PARSER: &str = "locals {\n  a\u{37a} = 1\n}\n";

#[test]
fn random_values_make_the_round_trip() {
    for (seed, engine) in EVERY.into_iter().enumerate() {
        let mut rng = Rng::with_seed(seed as u64);
        let texts = (0..60).map(|number| (format!("text{number}"), Value::from(text(&mut rng)))).collect::<Vec<_>>();
        let trees = (0..60).map(|number| (format!("tree{number}"), json!({text(&mut rng): value(&mut rng, 3)})));
        let variables: serde_json::Map<_, _> = texts.into_iter().chain(trees).collect();
        let main = echoing(variables.keys().map(|name| (name.clone(), "")));
        for suffix in ["", BEYOND_OUR_PARSER] {
            let project = Project::new(engine, &format!("{main}{suffix}"));
            let outcome = project.run(json!({"variables": variables})).changed();
            for (name, sent) in &variables {
                assert_eq!(&outcome.output(name)[0], sent, "{name}");
            }
        }
    }
}

#[test]
fn quick_a_scalar_means_what_the_var_flag_means() {
    let cases = [
        ("", json!(5), "5"),
        ("", json!(true), "true"),
        ("", json!("[\"a\"]"), "[\"a\"]"),
        ("type = string", json!(1.5), "1.5"),
        ("type = number", json!("007"), "007"),
        ("type = bool", json!("true"), "true"),
        ("type = any", json!(5), "5"),
        ("type = any", json!("\"$${x}\""), "\"$${x}\""),
        ("type = list(string)", json!("[\"a\",\n1]"), "[\"a\",\n1]"),
        ("type = map(number)", json!("{a=1+2}#note"), "{a=1+2}#note"),
    ];
    let main = echoing(cases.iter().enumerate().map(|(number, case)| (format!("v{number}"), case.0)));
    let variables: Value =
        cases.iter().enumerate().map(|(number, case)| (format!("v{number}"), case.1.clone())).collect();
    let flags: String = cases.iter().enumerate().map(|(number, case)| format!(" -var=v{number}={}", case.2)).collect();
    for engine in CURRENT {
        for suffix in ["", BEYOND_OUR_PARSER] {
            let mut project = Project::new(engine, &format!("{main}{suffix}"));
            project.bare(&format!("apply -auto-approve{flags}"));
            project.write("terraform.tfvars", "v0 = \"weaker\"");
            project.env("TF_VAR_v1", "weaker").fake("counting");
            project.run(json!({"variables": variables})).unchanged();
            assert!(!project.read("../calls").contains("007"));
            project
                .run(json!({"variables": with(&variables, json!({"v8": "[])\nv0 = (1"}))}))
                .refused("plan could not be created");
            project.run(json!({"variables": with(&variables, json!({"typo": 1}))})).refused("undeclared variable");
        }
    }
}

#[test]
fn quick_a_declaration_that_we_cannot_read_makes_its_value_secret() {
    let project = Project::new(TERRAFORM, &format!("{NODES}{BEYOND_OUR_PARSER}"));
    project
        .check(json!({"variables": {"label": "might-be-secret"}}))
        .changed()
        .says("stdout", "********")
        .hides("might-be-secret");
}

#[test]
fn declarations_come_from_json_override_and_tofu_files() {
    for (engine, expected) in [(TERRAFORM, json!("[3]")), (TOFU, json!([3]))] {
        let project = Project::new(engine, "variable \"b\" {}\noutput \"all\" { value = [var.a, var.b, var.c] }");
        project.write("a.tf.json", r#"{"//": "note", "variable": [{"a": {"type": "list(number)"}}]}"#);
        project.write("b_override.tf", "variable \"b\" { type = list(number) }").write(".hidden.tf", "nonsense");
        project.write("c.tf", "variable \"c\" {}").write("c.tofu", "variable \"c\" { type = list(number) }");
        let outcome = project.run(json!({"variables": {"a": "[1]", "b": "[2]", "c": "[3]"}})).changed();
        assert_eq!(outcome.output("all"), &json!([[1], [2], expected]));
    }
}

#[test]
fn a_large_value_arrives() {
    for engine in CURRENT {
        let project = Project::new(
            engine,
            "variable \"big\" { sensitive = true }\noutput \"n\" { value = nonsensitive(length(var.big)) }",
        );
        assert_eq!(project.run(json!({"variables": {"big": "x$".repeat(1 << 19)}})).changed().output("n"), 1 << 20);
    }
}

#[test]
fn quick_files_win_over_variables_with_a_warning() {
    let project = Project::new(TERRAFORM, NODES);
    project.write("a.tfvars", "count_ = 2").write("b.tfvars.json", r#"{"count_": 4}"#);
    let outcome = project.run(json!({"variables": {"count_": 1}, "variables_files": ["a.tfvars", "b.tfvars.json"]}));
    assert_eq!(outcome.says("warnings", "b.tfvars.json sets count_").output("count"), 4);
}

#[test]
fn quick_an_ephemeral_variable_reaches_the_apply() {
    let main = r#"
variable "token" {
  type      = string
  ephemeral = true
}
variable "n" { default = 0 }
resource "terraform_data" "a" {
  triggers_replace = var.n
  provisioner "local-exec" { command = "echo ${var.token} > seen" }
}"#;
    for engine in CURRENT {
        let project = Project::new(engine, main);
        project.run(json!({"variables": {"token": "first-token", "n": 1}})).changed().hides("first-token");
        assert_eq!(project.read("seen"), "first-token\n");
        project
            .run(json!({"variables": {"token": "second-token", "n": 2}, "state": "planned", "plan_file": "p"}))
            .changed();
        let applied = project.run(json!({"variables": {"token": "third-token"}, "plan_file": "p"})).changed();
        assert_eq!((project.read("seen").as_str(), applied.get("warnings")), ("third-token\n", None));
    }
}

#[test]
fn variables_reach_module_sources_and_encryption() {
    for (engine, marker) in [(TERRAFORM, "const = true"), (TOFU, "")] {
        let project = Project::new(
            engine,
            &format!("variable \"from\" {{\n type = string\n {marker}\n}}\nmodule \"m\" {{ source = var.from }}"),
        );
        project
            .write("a/main.tf", "resource \"terraform_data\" \"a\" {}")
            .write("b/main.tf", "resource \"terraform_data\" \"b\" {}");
        project.run(json!({"variables": {"from": "./a"}})).changed().does(&["create module.m.terraform_data.a"]);
        project
            .run(json!({"variables": {"from": "./b"}}))
            .does(&["delete module.m.terraform_data.a", "create module.m.terraform_data.b"]);
    }
    let mut project = Project::new(TOFU, &format!("{NODES}{}", crate::reports::ENCRYPTION));
    project.defaults["variables"] = json!({"passphrase": "a passphrase of some length"});
    project.run(json!({"state": "planned", "plan_file": "p", "workspace": "w"})).changed();
    assert_eq!(project.run(json!({"plan_file": "p", "workspace": "w"})).changed().output("count"), 1);
    project
        .run(json!({"state": "absent", "workspace": "w", "purge_workspace": true}))
        .does(&["delete terraform_data.node[0]"])
        .ok();
}
