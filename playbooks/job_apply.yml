# The job after the approval. AWX gives it the first job's plan_files as an extra variable.
- name: Apply exactly the plan that was approved
  hosts: localhost
  gather_facts: false
  tasks:
    # The copy module would damage a binary file that comes as `content`.
    - name: Unpack the plan and the lock file
      ansible.builtin.shell:
        cmd: umask 077 && base64 --decode > {{ item | quote }}
        stdin: "{{ plan_files[item] }}"
        chdir: "{{ playbook_dir }}/jobs"
      loop: [job.tfplan, .terraform.lock.hcl]
      changed_when: true
      no_log: true

    - name: Apply
      terraform:
        project_path: jobs
        force_init: true
        plan_file: job.tfplan
        variables:
          release: "{{ release }}"
      register: applied

    - name: Show what is running
      ansible.builtin.debug:
        msg: Release {{ applied.outputs.release.value }} is live in {{ applied.backend.location }}
