# Up: ansible-playbook playbooks/stacks.yml. Add --check for a preview, or -e wanted=absent to take them down.
- name: Three stacks, each built on the one before
  hosts: localhost
  gather_facts: false
  vars:
    wanted: present
  module_defaults:
    terraform:
      force_init: true
  tasks:
    # In check mode, a stack is planned on the outputs that the one before it is going to have.
    - name: Up
      when: wanted == 'present'
      block:
        - name: Network
          terraform:
            project_path: stacks/network
            variables:
              range: 10.0.0.0/16
          register: network

        - name: Database
          terraform:
            project_path: stacks/database
            variables:
              subnet: "{{ (network.planned_outputs | default(network.outputs)).subnet.value }}"
          register: database

        - name: Application
          terraform:
            project_path: stacks/app
            variables:
              database: "{{ (database.planned_outputs | default(database.outputs)).address.value }}"
          register: app

        - name: Show the result
          ansible.builtin.debug:
            msg: The application uses {{ (app.planned_outputs | default(app.outputs)).url.value }}

    - name: Down
      when: wanted == 'absent'
      block:
        - name: Read what the stacks were given
          terraform_output:
            project_path: stacks/{{ item }}
          loop: [network, database]
          register: stacks

        - name: Destroy them in reverse
          terraform:
            project_path: stacks/{{ item.name }}
            variables: "{{ item.variables }}"
            state: absent
          loop:
            - name: app
              variables: {database: "{{ stacks.results[1].outputs.address.value | default('') }}"}
            - name: database
              variables: {subnet: "{{ stacks.results[0].outputs.subnet.value | default('10.0.0.0/24') }}"}
            - name: network
              variables: {range: 10.0.0.0/16}
