- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Destroy the instances
      terraform:
        project_path: ../infra
        force_init: true
        state: absent
        variables:
          instances: []
