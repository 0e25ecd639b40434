- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the instances
      ferric.terraform.terraform:
        project_path: ../infra
        force_init: true
        variables:
          instances: [instance]
      register: created
      failed_when: created.outputs.names.value | default([]) | length != 1
