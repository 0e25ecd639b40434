requires_ansible: ">=2.13.0"
action_groups:
  terraform:
    - terraform
    - terraform_output
    - terraform_info
# An action plugin with a module's own name would make ansible-lint skip that module's argument checks.
plugin_routing:
  modules:
    terraform:
      action_plugin: ferric.terraform.binary
    terraform_output:
      action_plugin: ferric.terraform.binary
    terraform_info:
      action_plugin: ferric.terraform.binary
