use std::path::Path;

use super::registry::{called_as, of_action};

#[test]
fn the_executable_acts_as_the_module_that_it_is_named_after() {
    for (path, module) in [
        ("library/terraform", "terraform"),
        ("/bin/ansible-terraform", "terraform"),
        ("ansible-terraform-Linux-x86_64", "terraform"),
        ("AnsiballZ_terraform", "terraform"),
        ("/terraform/terraform_output", "terraform_output"),
        ("AnsiballZ_terraform_output", "terraform_output"),
    ] {
        assert_eq!(called_as(Path::new(path)).unwrap().manual.name, module, "{path}");
    }
}

#[test]
fn any_other_name_is_refused() {
    for name in [
        "",
        "tf_output",
        "terraform_outputs",
        "terraform-output",
        "terraform_",
        "terraform_linux",
        "my_terraform",
        "ansible-terraform-output",
    ] {
        let refusal = called_as(Path::new(name)).err().expect(name).to_string();
        assert!(refusal.contains(&format!("called as {name},")), "{refusal}");
    }
}

#[test]
fn a_task_names_its_module_with_or_without_a_collection() {
    for (action, module) in [("community.general.terraform", "terraform"), ("terraform_info", "terraform_info")] {
        assert_eq!(of_action(action).unwrap().manual.name, module);
    }
    assert!(of_action("ferric.terraform.binary").is_err());
}
