- name: Forget, move and import
  hosts: localhost
  gather_facts: false
  module_defaults:
    terraform:
      project_path: teams
      force_init: true
      check_destroy: true
  tasks:
    - name: Start with four teams
      terraform:
        variables:
          teams: [core, web, legacy-a, legacy-b]

    - name: Stop managing the legacy teams, rename one and adopt another; then show that a second run is ok
      terraform:
        variables:
          teams: [core, frontend, data]
        forget: ['terraform_data.team["legacy-*"]']
        moves:
          - from: terraform_data.team["web"]
            to: terraform_data.team["frontend"]
        imports:
          - to: terraform_data.team["data"]
            id: "4711"
      loop: [first, second]
      register: runs

    - name: Destroy what is still managed
      terraform:
        state: absent
        variables:
          teams: []
      register: destroyed

    - name: Check the results
      ansible.builtin.assert:
        that:
          - runs.results[0].changes | map(attribute='action') | list == ['import', 'move', 'forget', 'forget']
          - runs.results[1] is not changed
          - destroyed.summary.delete == 3
