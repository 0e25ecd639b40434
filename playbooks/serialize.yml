- name: Change node pools one at a time
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create them, and destroy them
      terraform:
        project_path: pools
        force_init: true
        state: "{{ item }}"
        serialize: ["source:./modules/pool"]
        mutex: cluster-api
      loop: [present, absent]
      register: runs

    - name: Check the results
      ansible.builtin.assert:
        that:
          - runs.results[0].summary.create == 3
          - runs.results[1].summary.delete == 3
