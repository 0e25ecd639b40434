- name: One Terragrunt unit
  hosts: localhost
  gather_facts: false
  module_defaults:
    terraform:
      project_path: unit
      binary_path: terragrunt
      force_init: true
  tasks:
    - name: Create it, and show that a second run is ok
      terraform:
      loop: [first, second]
      register: runs

    - name: Rename a team through a generated moved block
      terraform:
        check_destroy: true
      environment:
        WEB_TEAM: frontend
      register: renamed

    - name: Destroy it
      terraform:
        state: absent
      environment:
        WEB_TEAM: frontend
      register: destroyed

    - name: Check the results
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') | list == [true, false]
          - renamed.changes | map(attribute='previous_address') | list == ['terraform_data.team["web"]']
          - destroyed.summary.delete == 2
