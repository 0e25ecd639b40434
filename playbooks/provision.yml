- name: Provision servers and add them to the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create them
      terraform:
        project_path: demo
        force_init: true
        variables:
          servers: [web, db]
      register: servers

    # These servers are only names, so they are reached locally. Real ones would get ansible_host.
    - name: Add them
      ansible.builtin.add_host:
        name: "{{ item.value }}"
        groups: [servers, "{{ item.key }}"]
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      loop: "{{ servers.outputs.names.value | dict2items }}"

- name: Configure them
  hosts: servers
  gather_facts: false
  tasks:
    - name: Look up a neighbour
      terraform_output:
        project_path: "{{ playbook_dir }}/demo"
        name: names
      delegate_to: localhost
      register: names

    - name: Check that it is the host in the db group
      ansible.builtin.assert:
        that: groups.db == [names.value.db]

- name: Clean up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Destroy them
      terraform:
        project_path: demo
        state: absent
        variables:
          servers: []
