# The second job, in a fresh checkout: ansible-playbook playbooks/apply.yml -e shared=/a/shared/folder
- name: Apply exactly the plan that was reviewed
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Use the provider selections of the plan
      ansible.builtin.copy:
        src: "{{ shared }}/.terraform.lock.hcl"
        dest: "{{ playbook_dir }}/reviewed/"
        mode: "0644"

    - name: Apply
      terraform:
        project_path: reviewed
        force_init: true
        backend_config:
          path: "{{ shared }}/reviewed.tfstate"
        plan_file: "{{ shared }}/reviewed.tfplan"
        check_destroy: true
      register: applied

    - name: Show what is running
      ansible.builtin.debug:
        msg: Release {{ applied.outputs.release.value }} is live
