# Needs moto and a bucket: ansible-playbook playbooks/migrate.yml -e moto_url=http://127.0.0.1:5000 -e bucket=state
- name: Move local state to S3
  hosts: localhost
  gather_facts: false
  environment:
    AWS_EC2_METADATA_DISABLED: "true"
  vars:
    s3:
      bucket: "{{ bucket }}"
      key: moving.tfstate
      region: us-east-1
      access_key: testing
      secret_key: testing
      endpoints: {s3: "{{ moto_url }}"}
      use_lockfile: true
      use_path_style: true
      skip_credentials_validation: true
      skip_metadata_api_check: true
      skip_requesting_account_id: true
  module_defaults:
    terraform:
      project_path: moving
      force_init: true
  tasks:
    - name: Start with local state in two workspaces
      terraform:
        workspace: "{{ item }}"
      loop: [default, staging]

    - name: Add a backend block
      ansible.builtin.copy:
        dest: "{{ playbook_dir }}/moving/backend.tf"
        mode: "0644"
        content: |
          terraform {
            backend "s3" {}
          }

    - name: Carry all state over, which the first of these does for both
      terraform:
        workspace: "{{ item }}"
        backend_config: "{{ s3 }}"
        migrate_state: true
      loop: [default, staging]
      register: runs

    - name: Check that nothing had to be created again
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') | list == [true, false]
          - runs.results | map(attribute='changes') | flatten == []
