# Needs the old engines that `make test` installs, and TF_CLI_CONFIG_FILE=.tools/terraformrc for the provider mirror.
- name: From Terraform 0.12 to 0.13 and beyond
  hosts: localhost
  gather_facts: false
  vars:
    tools: "{{ playbook_dir }}/../.tools"
    bin_0_12: "{{ tools }}/terraform-0.12.31/bin"
    bin_0_13: "{{ tools }}/terraform-0.13.7/bin"
  module_defaults:
    terraform:
      force_init: true
  tasks:
    - name: See 0.12 refuse modules with count, for_each and depends_on
      terraform:
        project_path: upgrade/modules
        binary_path: "{{ bin_0_12 }}/terraform"
        plugin_paths: ["{{ bin_0_12 }}"]
      register: too_old
      failed_when: "'needs Terraform 0.13' not in too_old.msg | default('')"

    - name: Save a plan with 0.13, and then apply it
      terraform:
        project_path: upgrade/modules
        binary_path: "{{ bin_0_13 }}/terraform"
        state: "{{ item }}"
        plan_file: modules.tfplan
      loop: [planned, present]
      register: modules

    - name: Write state with 0.12
      terraform:
        project_path: upgrade/legacy
        binary_path: "{{ bin_0_12 }}/terraform"
        plugin_paths: ["{{ bin_0_12 }}"]

    - name: Forget how 0.12 initialised the directory
      ansible.builtin.file:
        path: "{{ playbook_dir }}/upgrade/legacy/.terraform"
        state: absent

    - name: See a current engine refuse that state
      terraform:
        project_path: upgrade/legacy
      register: legacy
      failed_when: "'replace_providers' not in legacy.msg | default('')"

    - name: Mend it, and show that a second run is ok
      terraform:
        project_path: upgrade/legacy
        replace_providers:
          -/null: hashicorp/null
      loop: [first, second]
      register: mended

    - name: Check the results
      ansible.builtin.assert:
        that:
          - modules.results[0].changes == modules.results[1].changes
          - modules.results[1].changes | map(attribute='address') | list == instances
          - mended.results | map(attribute='changed') | list == [true, false]
          - mended.results[0].changes == []
      vars:
        instances:
          - module.replica[0].null_resource.this
          - module.replica[1].null_resource.this
          - module.site["east"].null_resource.this
