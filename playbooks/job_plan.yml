# The first job of an AWX workflow: ansible-playbook playbooks/job_plan.yml -e release=1.0
- name: Save a plan, and hand it to the next job
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plan
      terraform:
        project_path: jobs
        force_init: true
        variables:
          release: "{{ release }}"
        state: planned
        plan_file: job.tfplan
      diff: true

    # The next job must install the very providers that the plan was made with.
    - name: Read the plan and the lock file
      ansible.builtin.slurp:
        src: "{{ playbook_dir }}/jobs/{{ item }}"
      loop: [job.tfplan, .terraform.lock.hcl]
      register: packed
      no_log: true

    # A plan holds secrets in clear. With _ansible_no_log among them, AWX does not display a job's artifacts.
    - name: Pass them on
      ansible.builtin.set_stats:
        data:
          plan_files: "{{ packed.results | items2dict(key_name='item', value_name='content') }}"
          _ansible_no_log: true
      no_log: true
