//! Files as people save them behave as they do with the bare engine.

use crate::support::*;
use crate::variables::BEYOND_OUR_PARSER;

const MAIN: &str = r#"# größe
terraform {
  backend "local" {}
}
variable "größe" { type = list(number) }
variable "password" {
  sensitive   = true
  description = <<-TEXT
    Two
    lines
  TEXT
}
resource "terraform_data" "nœud" { input = var.password }
output "all" { value = [var.größe, terraform_data.nœud.output] }
"#;

#[test]
fn quick_every_spelling_gives_the_same_result() {
    let spellings: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| {
            format!(
                "\u{feff}/* note */\r\n{}",
                text.trim_end().replace(" = ", "\t=\t").replace('\n', " \r\n").replace("TEXT \r", "TEXT\r")
            )
        },
        |text| if text == MAIN { format!("{text}{BEYOND_OUR_PARSER}") } else { text.into() },
    ];
    for engine in CURRENT {
        for spell in spellings {
            let project = Project::in_folder(engine, "my infra/été 'x'", "");
            project.write("main file.tf", spell(MAIN)).write("my vars.tfvars", spell("password = \"pässwörd\"\n"));
            project.write("back=end é.hcl", spell("path = \"my state.tfstate\"\n"));
            let options = json!({"variables": {"größe": "[1]"}, "variables_files": ["my vars.tfvars"], "backend_config_files": ["back=end é.hcl"]});
            let outcome = project.run(options.clone()).changed().does(&["create terraform_data.nœud"]);
            assert_eq!(outcome.output("all"), &json!([[1], "pässwörd"]));
            outcome.without_outputs().hides("pässwörd");
            let is_backend_read = !project.read("main file.tf").contains(BEYOND_OUR_PARSER);
            project.run(options.clone()).unchanged().ran(if is_backend_read { "plan" } else { "version init plan" });
            project.write("back=end é.hcl", spell("path = \"other.tfstate\"\n"));
            project.run(with(&options, json!({"force_init": false}))).refused("differs in path");
            assert_eq!(project.instances_in("my state.tfstate"), 1);
        }
    }
}
