requires_ansible: ">=2.13.0"
action_groups:
  terraform:
    - terraform
    - terraform_output
