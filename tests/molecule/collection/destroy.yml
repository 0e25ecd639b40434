- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Destroy the instances
      ferric.terraform.terraform:
        project_path: ../infra
        force_init: true
        state: absent
        variables:
          instances: []
