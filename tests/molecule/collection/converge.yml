- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the instances' names
      ferric.terraform.terraform_output:
        project_path: ../infra
        name: names
      register: names

    - name: Configure them
      ansible.builtin.copy:
        content: "{{ names.value | join }}"
        dest: "{{ playbook_dir }}/../infra/configured"
        mode: "0644"
