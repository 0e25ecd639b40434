# The first job: ansible-playbook playbooks/plan.yml -e shared=/a/shared/folder -e release=1.0
- name: Save a plan, and its text for the review
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plan
      terraform:
        project_path: reviewed
        force_init: true
        backend_config:
          path: "{{ shared }}/reviewed.tfstate"
        variables:
          release: "{{ release }}"
        state: planned
        plan_file: "{{ shared }}/reviewed.tfplan"
      register: plan

    - name: Keep the text, in which secrets are masked
      ansible.builtin.copy:
        content: "{{ plan.stdout }}"
        dest: "{{ shared }}/reviewed.txt"
        mode: "0644"

    # Not needed if the lock file is committed, as it should be.
    - name: Keep the provider selections
      ansible.builtin.copy:
        src: reviewed/.terraform.lock.hcl
        dest: "{{ shared }}/"
        mode: "0644"
