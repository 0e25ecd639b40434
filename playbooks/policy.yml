# ansible-playbook playbooks/policy.yml -e owner=platform
- name: Apply only a plan in which everything new has an owner
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plan
      terraform:
        project_path: owned
        force_init: true
        variables:
          owner: "{{ owner }}"
        state: planned
        plan_file: owned.tfplan
        plan_json_file: owned.tfplan.json

    # A tool such as conftest or infracost would take the same file.
    - name: Check the policy
      vars:
        plan: "{{ lookup('ansible.builtin.file', 'owned/owned.tfplan.json') | from_json }}"
        ownerless: >-
          {{ plan.resource_changes | selectattr('change.actions', 'contains', 'create')
             | rejectattr('change.after.input.owner') | map(attribute='address') | list }}
      ansible.builtin.assert:
        that: ownerless | length == 0
        fail_msg: "These have no owner: {{ ownerless | join(', ') }}"
      when: not ansible_check_mode

    - name: Apply the plan that was checked
      terraform:
        project_path: owned
        plan_file: owned.tfplan
