//! The `terraform_info` module. Its rules for secrets have unit tests.

use crate::support::*;

const MAIN: &str = r#"
resource "terraform_data" "db" { input = { user = "app", login = sensitive("Zq8-own-77") } }
resource "terraform_data" "copy" { input = "uses ${nonsensitive(terraform_data.db.input.login)}" }
module "web" {
  source   = "./web"
  for_each = toset(["a"])
}
"#;

#[test]
fn quick_resources_are_listed_without_their_secrets() {
    let project = Project::new(TERRAFORM, MAIN);
    project.write("web/main.tf", "resource \"terraform_data\" \"vm\" { count = 2 }");
    let empty = project.read_info(json!({})).unchanged().says("warnings", "no state yet");
    assert_eq!((&empty["resources"], &empty["workspaces"]), (&json!([]), &json!(["default"])));
    project.run(json!({"workspace": "w"})).changed();
    let read = |options| project.read_info(with(&json!({"workspace": "w", "_ansible_check_mode": true}), options));

    let all = read(json!({})).unchanged().hides("Zq8-own-77");
    let addresses: Vec<&str> = all.list("resources").iter().map(|entry| entry["address"].as_str().unwrap()).collect();
    assert_eq!(addresses, project.bare_in("w", "state list").lines().collect::<Vec<_>>());
    assert_eq!(all["workspaces"], json!(["default", "w"]));
    let [copy, db, vm, _] = all.list("resources").as_slice() else { panic!("{:#}", all.0) };
    assert_eq!(copy["attributes"]["output"], "uses ********");
    assert_eq!(
        json!([db["attributes"]["output"], db["omitted"]]),
        json!([{"user": "app"}, ["input.login", "output.login"]])
    );
    assert_eq!(
        json!([vm["type"], vm["name"], vm["module"], vm["provider"]]),
        json!(["terraform_data", "vm", "module.web[\"a\"]", "terraform.io/builtin/terraform"])
    );

    let some =
        read(json!({"addresses": ["module.*", "a.typo"]})).says("warnings", "cover nothing in the state: a.typo");
    assert_eq!(some.list("resources").len(), 2);
    let whole = read(json!({"addresses": "terraform_data.db", "include_sensitive": true}));
    assert_eq!(whole["resources"][0]["attributes"]["input"]["login"], "Zq8-own-77");
}
