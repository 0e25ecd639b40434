use std::path::Path;

use super::registry::called_as;

#[test]
fn the_executable_acts_as_the_module_that_it_is_named_after() {
    for (path, module) in [
        ("library/terraform", "terraform"),
        ("/bin/ansible-terraform", "terraform"),
        ("ansible-terraform-linux-x86_64", "terraform"),
        ("AnsiballZ_terraform_darwin_aarch64", "terraform"),
        ("/terraform/terraform_output", "terraform_output"),
        ("AnsiballZ_terraform_output", "terraform_output"),
        ("AnsiballZ_terraform_output_linux_x86_64", "terraform_output"),
    ] {
        assert_eq!(called_as(Path::new(path)).unwrap().manual.name, module, "{path}");
    }
}

#[test]
fn any_other_name_is_refused() {
    for name in
        ["", "tf_output", "terraform_outputs", "terraform-output", "terraform_", "terraform_linux", "my_terraform"]
    {
        let refusal = called_as(Path::new(name)).err().expect(name).to_string();
        assert!(refusal.contains(&format!("called as {name},")), "{refusal}");
    }
}
