//! Dependency cycles.

use std::collections::BTreeSet;

use crate::support::*;

/// The edges of each cycle as `from -> to (file:line)`.
fn edges(outcome: &Outcome) -> Vec<Vec<String>> {
    let describe = |edge: &Value| {
        format!("{} -> {} ({}:{})", edge["from"], edge["to"], edge["file"], edge["line"]).replace('"', "")
    };
    outcome
        .list("cycles")
        .iter()
        .map(|cycle| cycle["edges"].as_array().unwrap().iter().map(describe).collect())
        .collect()
}

fn referring(name: &str, targets: &[String]) -> String {
    let references: String =
        targets.iter().map(|target| format!("\n    {target} = null_resource.{target}.id")).collect();
    format!("resource \"null_resource\" \"{name}\" {{\n  triggers = {{{references}\n  }}\n}}\n")
}

#[test]
fn quick_a_loop_is_followed_through_every_kind_of_reference() {
    let main = r#"resource "null_resource" "a" {
  triggers = { text = <<-TEXT
    first line
    %{ for local in [1] }${local}%{ endfor } ${local.relay}
  TEXT
  }
}
locals {
  relay = [for id in [module.m.out] : id][0]
}
module "m" {
  source = "./m"
  in     = null_resource.json.id
}
resource "null_resource" "bystander" { triggers = { a = null_resource.a.id } }
resource "null_resource" "last" { depends_on = [null_resource.a] }
"#;
    let json_file =
        "{\"resource\": {\"null_resource\": {\"json\": {\n\"triggers\": {\n\"x\": \"${null_resource.last.id}\"}}}}}";
    for engine in EVERY {
        let project = Project::new(engine, main);
        project
            .write("m/main.tf", "variable \"in\" {}\n\noutput \"out\" { value = var.in }")
            .write("more.tf.json", json_file);
        let outcome =
            project.run(json!({"no_color": engine != TOFU})).refused("null_resource.a -> local.relay (main.tf:4)");
        let expected = [
            "local.relay -> module.m.output.out (main.tf:9)",
            "module.m.output.out -> module.m.var.in (m/main.tf:3)",
            "module.m.var.in -> null_resource.json (main.tf:13)",
            "null_resource.a -> local.relay (main.tf:4)",
            "null_resource.json -> null_resource.last (more.tf.json:3)",
            "null_resource.last -> null_resource.a (main.tf:16)",
        ];
        assert_eq!(edges(&outcome), [expected]);
        assert!(!outcome.says("stderr", "Cycle:").says("msg", "that ends the cycle").text("msg").contains("bystander"));
    }
}

#[test]
fn quick_installed_modules_and_their_depends_on_are_followed() {
    for engine in CURRENT {
        let project = Project::new(engine, "");
        project.write("../module/main.tf", "resource \"terraform_data\" \"x\" {}\n");
        succeed(project.command("sh").args(["-c", "cd module && tar czf ../module.tgz ."]));
        let source = project.outside("module.tgz").display().to_string();
        let call =
            |name, other| format!("module \"{name}\" {{\n source = \"{source}\"\n depends_on = [module.{other}]\n}}\n");
        project.write("main.tf", call("a", "b") + &call("b", "a"));
        let expected = [
            "module.a.terraform_data.x -> module.b.terraform_data.x (main.tf:3)",
            "module.b.terraform_data.x -> module.a.terraform_data.x (main.tf:7)",
        ];
        assert_eq!(edges(&project.run(json!({})).refused("Cut the reference")), [expected]);
    }
}

#[test]
fn dynamic_blocks_and_providers_are_followed() {
    let project = Project::new(TERRAFORM, "");
    project.write(
        "provider.tf",
        std::fs::read_to_string(repo("playbooks/terraform/provider.tf"))
            .unwrap()
            .replace("\"us-east-1\"", "aws_vpc.home.id"),
    );
    project.write(
        "main.tf",
        r#"resource "aws_vpc" "home" {}
resource "aws_security_group" "a" {
  dynamic "egress" {
    for_each = [443]
    content {
      protocol        = "tcp"
      from_port       = egress.value
      to_port         = egress.value
      security_groups = [aws_security_group.b.id]
    }
  }
}
resource "aws_security_group" "b" { description = aws_security_group.a.id }
"#,
    );
    let outcome = project.run(json!({"variables": {"moto_url": moto()}})).refused("It is in an inline egress rule");
    assert_eq!(
        edges(&outcome),
        [
            [
                "aws_security_group.a -> aws_security_group.b (main.tf:9)",
                "aws_security_group.b -> aws_security_group.a (main.tf:13)"
            ],
            ["aws_vpc.home -> provider.aws (main.tf:1)", "provider.aws -> aws_vpc.home (provider.tf:15)"],
        ]
    );
}

#[test]
fn quick_the_cut_breaks_the_most_loops_and_stands_out_in_every_format() {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
    let spokes: String = ["x", "y", "z"].map(|name| referring(name, &names(&["hub"]))).concat();
    let main = referring("hub", &names(&["rim"])) + &referring("rim", &names(&["x", "y", "z"])) + &spokes;
    let project = Project::new(TERRAFORM, "");
    project.write("a<b>&\"c\\.tf", main);
    for (file, label) in [
        ("g.svg", "cut: a&lt;b&gt;&amp;\"c\\.tf:3<"),
        ("g.dot", r#""cut: a<b>&amp;\"c\\.tf:3", color"#),
        ("out/g.mmd", "cut: a#60;b#62;#38;#34;c#92;.tf:3"),
    ] {
        project
            .run(json!({"graph_file": file}))
            .refused("Cut the reference from null_resource.hub to null_resource.rim")
            .says("msg", "ends the cycle");
        assert!(project.read(file).contains(label), "{}", project.read(file));
    }
    succeed(
        project.command(tool("python/bin/python")).args(["-c", "import xml.dom.minidom as x; x.parse('infra/g.svg')"]),
    );
    project
        .run(json!({"graph_file": "g.svg/below.svg"}))
        .refused("Cut the reference")
        .says("warnings", "Could not draw graph_file");
}

#[test]
fn quick_a_cycle_from_the_state_lists_its_members() {
    let project = Project::new(TERRAFORM, "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}");
    project.run(json!({})).changed();
    let mut state: Value = serde_json::from_str(&project.read("terraform.tfstate")).unwrap();
    state["resources"][0]["instances"][0]["dependencies"] = json!(["terraform_data.b"]);
    state["resources"][1]["instances"][0]["dependencies"] = json!(["terraform_data.a"]);
    project.write("terraform.tfstate", state.to_string()).write("main.tf", "");
    let outcome = project.run(json!({"graph_file": "g.svg"})).refused("no source reference");
    assert_eq!(outcome["cycles"], json!([{"members": ["terraform_data.a", "terraform_data.b"], "edges": []}]));
    assert!(project.read("g.svg").contains("terraform_data.b"));
}

#[test]
fn planted_cycles_are_found_exactly() {
    for seed in 0..14 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Groups refer only to earlier groups, so each group with a ring in it is one cycle, and nothing else is.
        let (mut main, mut earlier, mut expected) = (String::new(), Vec::<String>::new(), BTreeSet::new());
        for group in 0..rng.usize(3..9) {
            let size = if group == 0 || rng.bool() { rng.usize(2..7) } else { 1 };
            let members: Vec<String> = (0..size).map(|member| format!("g{group}m{member}")).collect();
            let mut planted = BTreeSet::new();
            for (position, name) in members.iter().enumerate() {
                let inside = [members[(position + 1) % size].clone(), members[rng.usize(..size)].clone()];
                let targets: BTreeSet<String> =
                    inside.into_iter().filter(|target| target != name).chain(rng.choice(&earlier).cloned()).collect();
                let targets: Vec<String> = targets.into_iter().collect();
                for (offset, target) in targets.iter().enumerate().filter(|(_, target)| members.contains(target)) {
                    planted.insert(format!(
                        "null_resource.{name} -> null_resource.{target} (main.tf:{})",
                        main.lines().count() + 3 + offset
                    ));
                }
                main += &referring(name, &targets);
            }
            expected.extend((size > 1).then_some(planted));
            earlier.extend(members);
        }
        let outcome =
            Project::new(EVERY[seed as usize % EVERY.len()], &main).run(json!({})).refused("Cut the reference");
        assert_eq!(
            edges(&outcome).into_iter().map(BTreeSet::from_iter).collect::<BTreeSet<_>>(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn passed_providers_and_import_blocks_are_followed() {
    let passing = r#"provider "aws" {
  alias  = "x"
  region = module.m.out
}
module "m" {
  source    = "./m"
  providers = { aws = aws.x }
}
"#;
    let importing = "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" { input = terraform_data.a.id }\n\
                     import {\n to = terraform_data.a\n id = terraform_data.b.id\n}";
    for engine in CURRENT {
        let project = Project::new(engine, passing);
        let inner = "terraform {\n required_providers {\n aws = { source = \"hashicorp/aws\" }\n }\n}\n\
                     resource \"aws_vpc\" \"v\" {}\noutput \"out\" { value = aws_vpc.v.id }";
        project.write("m/main.tf", inner).run(json!({})).refused("module.m.aws_vpc.v -> provider.aws.x (m/main.tf:6)");
        Project::new(engine, importing).run(json!({})).refused("terraform_data.a -> terraform_data.b (main.tf:5)");
    }
}
