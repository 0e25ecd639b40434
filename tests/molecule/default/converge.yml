- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add an instance
      terraform:
        project_path: ../infra
        force_init: true
        variables:
          instances: [instance, second]
