//! Valid HCL that is easy to misread must not change what a task does.

use crate::support::*;

const FOR_OVER_THREE_LINES: &str = r#"
locals {
  weights = { for k in ["a", "b"] : k => k == "a"
    ? 1
    : 2
  }
}
"#;

#[test]
fn quick_a_variable_between_an_empty_heredoc_and_another_is_declared() {
    let main = r#"
output "before" {
  value = <<-EOT
  EOT
}
variable "between" {}
output "after" {
  value = <<-EOT
    ${var.between}
  EOT
}
"#;
    for engine in CURRENT {
        let outcome = Project::new(engine, main).run(json!({"variables": {"between": "given"}})).changed();
        assert_eq!((outcome.output("before"), outcome.output("after")), (&json!(""), &json!("given\n")));
    }
}

#[test]
fn a_for_expression_over_several_lines_leaves_plain_variables_readable() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NODES}{FOR_OVER_THREE_LINES}"));
        project.check(json!({"variables": {"label": "plain-label"}})).changed().says("stdout", "plain-label");
    }
}

#[test]
fn a_for_expression_over_several_lines_does_not_hide_that_there_is_no_backend_block() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NODES}{FOR_OVER_THREE_LINES}"));
        project.run(json!({"backend_config": {"bucket": "b"}})).refused("no backend block");
        assert!(!project.has("terraform.tfstate"));
    }
}
