//! The lookup, and the secrets that it and the modules register with Ansible.
//!
//! Not in `make quick`: it needs the collection, and so a release build.

use crate::support::*;

/// What `ansible-playbook -v` prints for these tasks, on both streams.
fn printed(project: &Project, release: &str, tasks: &Value) -> String {
    project.write("../play.yml", json!([{"hosts": "localhost", "gather_facts": false, "tasks": tasks}]).to_string());
    let output = project
        .ansible(release, "ansible-playbook")
        .args(["-v", "-i", "localhost,", "-c", "local", "play.yml"])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{release}: {text}");
    text
}

#[test]
fn outputs_are_data_in_every_ansible() {
    const TEMPLATE: &str = "{{ 6 * 7 }}";
    let values = json!({"text": TEMPLATE, "nested": {"list": [TEMPLATE, 5, null]}, "key": "Zq8-key-77"});
    let output = |(name, value): (&String, &Value)| (name.clone(), json!({"value": value, "sensitive": name == "key"}));
    let outputs: Value = values.as_object().unwrap().iter().map(output).collect();
    for release in EVERY_ANSIBLE {
        let project = Project::new(TERRAFORM, "");
        project.write("terraform.tfstate", json!({"version": 4, "serial": 1, "outputs": outputs}).to_string());
        project.install_collection(release);
        let call = |function: &str, terms: &str| {
            format!("{{{{ {function}('ferric.terraform.output', {terms} project_path=folder) }}}}")
        };
        let vars = json!({"folder": "{{ 'infra' }}", "all": call("lookup", ""), "one": call("lookup", "'text',")});
        let failing = |name: &str, terms| json!({"debug": {"msg": call("lookup", terms)}, "register": name, "ignore_errors": true});
        let result = json!({
            "all": "{{ all }}", "one": "is {{ one }}", "inner": "{{ all.nested.list[0] }}", "two": call("query", "'key', 'text',"),
            "name": "{{ wrong_name.msg }}", "option": "{{ wrong_option.msg }}",
        });
        let tasks = json!([failing("wrong_name", "'txt',"), failing("wrong_option", "workspce='a',"), {"set_fact": {"result": result}}]);
        project.write_play(json!({"vars": vars, "tasks": tasks}));
        // From another folder, to show that paths start from the playbook's.
        succeed(project.ansible(release, "ansible-playbook").current_dir(project.outside("home")).arg("../play.yml"));
        let result = Outcome(serde_json::from_str(&project.read("../result.json")).unwrap());
        assert_eq!(
            json!([result["all"], result["one"], result["inner"], result["two"]]),
            json!([values, format!("is {TEMPLATE}"), TEMPLATE, ["Zq8-key-77", TEMPLATE]]),
            "{release}"
        );
        result
            .says("name", "no such output: txt. The outputs are: text, nested, key")
            .says("option", "Did you mean workspace");
    }
}

#[test]
fn the_lookup_takes_the_variables_that_decrypt_a_state() {
    let main = r#"
variable "phrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = var.phrase
      iterations = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
output "word" { value = "opened" }"#;
    let project = Project::new(TOFU, main);
    let variables = json!({"phrase": "a phrase that is long enough"});
    project.run(json!({"variables": variables})).changed();
    assert!(!project.read("terraform.tfstate").contains("opened"));
    project.install_collection(ANSIBLE);
    let all =
        "{{ lookup('ferric.terraform.output', project_path='infra', binary_path=engine, input_variables=given) }}";
    let play = json!({"vars": {"engine": project.engine, "given": variables, "result": all}, "tasks": []});
    assert_eq!(project.play(&mut project.ansible(ANSIBLE, "ansible-playbook"), play)["word"], "opened");
}

/// Each reader has a state and a secret of its own, so that none is hidden thanks to another.
#[test]
fn sensitive_values_are_not_printed_from_2_22_on_and_stay_usable() {
    const READERS: [&str; 4] = ["apply", "output", "info", "lookup"];
    const ORDINARY: &str = "yes postgres 127.0.0.1 eu-west-1 12345";
    let main = r#"
resource "terraform_data" "a" { input = sensitive(concat(["Zq8-${terraform.workspace}-77"], split(" ", "ORDINARY"))) }
output "key" {
  value     = terraform_data.a.input
  sensitive = true
}"#;
    let project = Project::new(TERRAFORM, &main.replace("ORDINARY", ORDINARY));
    for workspace in &READERS[1..] {
        project.run(json!({"workspace": workspace})).changed();
    }
    project.install_collection(ANSIBLE);
    let read = |module: &str, name: &str, more: Value| {
        let options = with(&json!({"project_path": "infra", "workspace": name}), more);
        json!({format!("ferric.terraform.{module}"): options, "register": name})
    };
    let lookup = "lookup('ferric.terraform.output', 'key', project_path='infra', workspace='lookup')";
    let all = "{{ apply.outputs.key.value[0] }} {{ output.value[0] }} {{ info.resources[0].attributes.input[0] }} {{ found[0] }}";
    let tasks = json!([
        read("terraform", "apply", json!({})),
        read("terraform_output", "output", json!({"name": "key"})),
        read("terraform_info", "info", json!({"include_sensitive": true})),
        {"set_fact": {"found": format!("{{{{ {lookup} }}}}")}},
        {"debug": {"msg": format!("secrets: {all}; others: {ORDINARY}")}},
        {"copy": {"content": all, "dest": project.path("used")}},
    ]);
    let secrets = READERS.map(|reader| format!("Zq8-{reader}-77")).join(" ");

    let newest = printed(&project, ANSIBLE, &tasks);
    assert!(!newest.contains("Zq8-"), "{newest}");
    assert!(newest.contains(&format!("secrets: {}; others: {ORDINARY}", ["$REDACTED$"; 4].join(" "))), "{newest}");
    assert_eq!(project.read("used"), secrets);

    let older = printed(&project, ANSIBLE_2_19, &tasks);
    assert!(older.contains(&secrets) && !older.contains("WARNING") && !older.contains("new_secrets"), "{older}");
}
