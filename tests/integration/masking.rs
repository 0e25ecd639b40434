//! Masking hides secrets and spares data. secrets.rs covers the places that secrets come from.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::support::*;

#[test]
fn quick_no_character_breaks_the_reply_into_lines() {
    let breaks = "a\n\r\u{b}\u{c}\u{1c}\u{1d}\u{1e}\u{85}\u{2028}\u{2029}z";
    for engine in CURRENT {
        let project =
            Project::new(engine, "variable \"text\" {}\noutput \"text\" { value = { (var.text) = var.text } }");
        let reply = project.task(json!({"variables": {"text": breaks}})).output().unwrap();
        assert_eq!(Outcome::of(&reply).changed().output("text"), &json!({breaks: breaks}));
        project.write("../reply", reply.stdout);
        let count = "print(len(open('reply', encoding='utf-8', newline='').read().splitlines()))";
        assert_eq!(succeed(project.command(tool("python/bin/python")).args(["-c", count])), "1\n");
    }
}

#[test]
fn quick_hide_sensitive_outputs_covers_copies_keys_and_encodings() {
    let main = r#"
variable "password" { sensitive = true }
variable "grants"   { sensitive = true }
resource "terraform_data" "a" { input = var.password }
output "copy"    { value = terraform_data.a.output }
output "encoded" { value = base64encode(terraform_data.a.output) }
output "header"  { value = "Basic ${base64encode("user:${terraform_data.a.output}")}" }
output "url"     { value = "https://admin:${urlencode(terraform_data.a.output)}@example.com" }
output "plain"   { value = "plain" }
output "grants" {
  value     = { (var.grants) = "reader" }
  sensitive = true
}"#;
    let (password, token) = ("correct/horse+battery", "tok-4f9c2e71aa");
    for engine in CURRENT {
        let project = Project::new(engine, main);
        let hide = json!({"hide_sensitive_outputs": true});
        let task = with(&hide, json!({"variables": {"password": password, "grants": token}}));
        for outcome in
            [project.run(task.clone()).changed(), project.check(task).unchanged(), project.read_outputs(hide)]
        {
            assert_eq!((outcome.output("copy"), outcome.output("plain")), (&json!("********"), &json!("plain")));
            let outcome = outcome.hides("horse").hides(token).hides(&BASE64_STANDARD.encode(password)[..16]);
            outcome.hides(&BASE64_STANDARD.encode(format!("user:{password}"))[12..28]);
        }
    }
}

const CREDENTIALS: [&str; 10] = [
    "TF_TOKEN_app_terraform_io",
    "GOOGLE_CREDENTIALS",
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "ARM_OIDC_TOKEN",
    "ARM_ACCESS_KEY",
    "KUBE_TOKEN",
    "CONSUL_HTTP_TOKEN",
    "PGPASSWORD",
    "TF_HTTP_PASSWORD",
    "GITHUB_TOKEN",
];

#[test]
fn the_credentials_of_every_backend_are_masked_by_tasks_and_readers() {
    let main = r#"
resource "terraform_data" "x" {
  provisioner "local-exec" { command = "env" }
}"#;
    for engine in CURRENT {
        let mut project = Project::on_http(engine, main);
        for (index, name) in CREDENTIALS.iter().enumerate() {
            project.env(name, format!("leaked-{index}-5d1e"));
        }
        project.env(
            "GOOGLE_BACKEND_CREDENTIALS",
            r#"{"project_id": "shop-prod", "private_key": "leaked-key\nleaked-rest-of-it"}"#,
        );
        let outcome = project.run(json!({"log_file": "../task.log"})).changed().hides("leaked");
        outcome.says("stdout", "KUBE_TOKEN=********").says("stdout", "shop-prod");
        assert!(!project.read("../task.log").contains("leaked"));
        project.fake("faulty").env("FAULTY_VERB", "output").env("FAULT", "env >&2; exit 1");
        project.read_outputs(json!({})).refused("KUBE_TOKEN=********").hides("leaked");
    }
}

#[test]
fn the_value_of_a_misspelt_backend_setting_is_masked() {
    for engine in CURRENT {
        let project = Project::on_http(engine, NODES);
        project.write("typo.hcl", "pasword = \"mistyped-value\"");
        for (name, options) in [
            ("passwd", json!({"backend_config": {"passwd": "mistyped-value"}})),
            ("pasword", json!({"backend_config": {"pasword": "mistyped-value"}})),
            ("pasword", json!({"backend_config_files": ["typo.hcl"]})),
        ] {
            project.run(with(&options, json!({"log_file": "../task.log"}))).refused(name).hides("mistyped-value");
        }
        assert!(!project.read("../task.log").contains("mistyped-value"));
    }
}

const DATABASE: &str = r#"
variable "db"     { sensitive = true }
variable "stage"  {}
variable "region" { default = "eu-west-1" }
resource "terraform_data" "postgres" {
  for_each = toset([var.stage, var.region])
  input    = var.db
}
output "place"  { value = { (var.stage) = 1, (var.region) = 2, engine = "postgres" } }
output "copies" { value = nonsensitive(var.db) }
output "by_secret" { value = { for name in ["password", "owner"] : nonsensitive(var.db[name]) => name } }
"#;

#[test]
fn quick_plain_data_in_a_sensitive_object_is_spared_and_its_secrets_are_not() {
    let db = json!({"stage": "prod", "region": "eu-west-1", "engine": "postgres", "replicas": 2,
        "password": "hunter2-hunter2", "owner": "known-nowhere-else"});
    let addresses = ["terraform_data.postgres[\"eu-west-1\"]", "terraform_data.postgres[\"prod\"]"];
    for engine in CURRENT {
        let mut project = Project::new(engine, DATABASE);
        project.defaults["variables"] = json!({"db": db, "stage": "prod"});
        let preview = project.check(json!({})).changed().hides("hunter2").hides("nowhere-else");
        let planned = |name: &str| &preview["planned_outputs"][name]["value"];
        assert_eq!(planned("place"), &json!({"prod": 1, "eu-west-1": 2, "engine": "postgres"}));
        assert_eq!(planned("copies"), &with(&db, json!({"password": "********", "owner": "********"})));
        assert_eq!(planned("by_secret"), &json!({"********": "password", "********(2)": "owner"}));

        let creates = addresses.map(|address| format!("create {address}"));
        project.run(json!({})).changed().does(&[&creates[0], &creates[1]]).without_outputs().hides("hunter2");
        project.edit("main.tf", "toset([var.stage, var.region])", "{}");
        project.run(json!({"check_destroy": true})).refused(addresses[0]).says("msg", addresses[1]).hides("hunter2");
    }
}

#[test]
fn a_literal_that_is_written_as_a_secret_is_not_public() {
    let main = r#"
variable "plain" { default = "under-a-credential-key" }
variable "fallback" {
  sensitive = true
  default   = { a = "in-a-sensitive-default" }
}
locals {
  db_password = "in-a-local-named-so"
  wrapped     = sensitive({ a = "in-a-call-of-sensitive" })
  all         = sensitive([var.fallback, local.db_password, local.wrapped, { token = var.plain }, local.seed])
  seed        = "in-an-output-named-so"
}
resource "terraform_data" "x" { input = local.all }
output "copy" { value = terraform_data.x.output }
output "password" {
  value     = local.seed
  sensitive = true
}
"#;
    for engine in CURRENT {
        let project = Project::new(engine, main);
        let outcome = project.run(json!({"hide_sensitive_outputs": true})).changed();
        let stars = json!([{"a": "********"}, "********", {"a": "********"}, {"token": "********"}, "********"]);
        assert_eq!(outcome.hides("in-a").hides("under-a-").output("copy"), &stars);
    }
}

#[test]
fn the_log_never_gets_a_new_secret_that_is_an_objects_id() {
    let main = r#"
resource "random_string" "new" {
  length  = 24
  special = false
}
resource "terraform_data" "waits" {
  depends_on = [random_string.new]
  provisioner "local-exec" { command = "until grep -q 'new: Creation complete' ../task.log; do sleep 0.1; done" }
}
output "new" {
  value     = random_string.new.result
  sensitive = true
}"#;
    for engine in CURRENT {
        let project = Project::new(engine, main);
        let outcome = project.run(json!({"log_file": "../task.log", "timeout": 90})).changed();
        assert!(!project.read("../task.log").contains(outcome.output("new").as_str().unwrap()));
    }
}

/// The provisioner prints a new password, which is also in the file `born-CODE`, and exits with that code.
const PRINTS_NEW_PASSWORD: &str = r#"
variable "code" {}
resource "random_password" "new" {
  length  = 24
  special = false
}
resource "local_sensitive_file" "born" {
  filename = "born-${var.code}"
  content  = random_password.new.result
}
resource "terraform_data" "x" {
  depends_on = [local_sensitive_file.born]
  # The pause gives the log the chance to take the line while the apply runs.
  provisioner "local-exec" { command = "echo said $(cat born-${var.code}); sleep 0.5; exit ${var.code}" }
}"#;

#[test]
fn the_log_never_gets_a_secret_that_is_born_in_the_apply() {
    side_by_side(CURRENT.into_iter().flat_map(|engine| [(engine, 0), (engine, 1)]), |(engine, code)| {
        let project = Project::new(engine, PRINTS_NEW_PASSWORD);
        let outcome = project.run(json!({"variables": {"code": code}, "log_file": "../task.log"}));
        let (born, log) = (project.read(&format!("born-{code}")), project.read("../task.log"));
        assert_eq!(outcome.hides(&born)["failed"] == true, code == 1);
        assert!(log.contains("said ********") && !log.contains(&born), "{log}");
    });
}

#[test]
fn a_token_in_the_backends_address_is_masked() {
    let state = HttpState::fresh();
    let mut project = Project::on_http(TERRAFORM, NODES);
    project.defaults["backend_config"] =
        with(&state.settings(), json!({"address": format!("{}?access_token=leaked-9f31", state.address())}));
    project.fake("faulty").env("FAULTY_VERB", "plan").env("FAULT", "echo 'GET /?access_token=leaked-9f31' >&2; exit 1");
    project.run(json!({})).refused("access_token=********").hides("leaked");
}

#[test]
fn a_random_key_in_the_backends_address_is_in_neither_the_result_nor_the_mark() {
    let key = "9f86d081884c7d659a2feaa0c55ad015";
    let mut project = Project::on_http(TERRAFORM, NODES);
    let address = project.http_state().address();
    project.defaults["backend_config"]["address"] = format!("{address}?key={key}").into();
    project.run(json!({"state": "planned", "plan_file": "p"})).changed().says("backend", "?key=digest-").hides(key);
    // The mark is the one member of the archive that is not compressed.
    let plan = project.read("p");
    assert!(plan.contains("?key=digest-") && !plan.contains(key));
    let other = with(&project.defaults["backend_config"], json!({"address": format!("{address}?key={key}0")}));
    project
        .run(json!({"plan_file": "p", "backend_config": other, "init_reconfigure": true}))
        .refused("another backend");
    project.run(json!({"plan_file": "p", "init_reconfigure": true})).changed().hides(key);
}

#[test]
fn a_new_secret_is_withheld_if_the_state_that_has_it_cannot_be_read() {
    for engine in CURRENT {
        let mut project = Project::on_http(engine, PRINTS_NEW_PASSWORD);
        project.fake("faulty").env("FAULTY_VERB", "state").env("FAULT", "test ! -e born-1 || exit 1");
        let outcome = project
            .run(json!({"variables": {"code": 1}, "log_file": "../task.log"}))
            .failed("apply failed")
            .says("warnings", "new secrets");
        let born = project.read("born-1");
        outcome.hides(&born);
        assert!(!project.read("../task.log").contains(&born));
    }
}

#[test]
fn a_providers_error_never_shows_a_new_secret() {
    let quotes_it = r#"
resource "local_file" "copy" {
  depends_on = [local_sensitive_file.born]
  filename   = "copy"
  source     = "missing-${random_password.new.result}"
}"#;
    for engine in CURRENT {
        let mut project = Project::on_http(engine, &format!("{PRINTS_NEW_PASSWORD}{quotes_it}"));
        project.defaults = with(&project.defaults, json!({"variables": {"code": 0}, "log_file": "../task.log"}));
        project.fake("faulty").env("FAULTY_VERB", "state").env("FAULT", "test ! -e born-0 || exit 1");
        let unread = project.run(json!({})).failed("with local_file.copy").says("warnings", "run the task again");
        let born = project.read("born-0");
        assert_eq!(unread.hides(&born)["diagnostics"][0]["file"], "main.tf");

        project.unset("FAULTY_VERB");
        project.run(json!({})).failed("open ********: no such file").hides(&born);
        assert!(!project.read("../task.log").contains(&born));
    }
}

#[test]
fn no_further_step_runs_while_a_new_secret_is_unknown() {
    let main = r#"
resource "random_password" "new" {
  count  = 2
  length = 24
}"#;
    let mut project = Project::on_http(TERRAFORM, main);
    project.fake("faulty").env("FAULTY_VERB", "state").env("FAULT", "exit 1");
    let outcome = project.run(json!({"serialize": ["random_password.new"]})).failed("state pull failed");
    assert_eq!((&outcome["changed"], outcome.verbs().matches("apply").count()), (&json!(true), 1));
}
