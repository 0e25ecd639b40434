- name: Find drift, and replace on request
  hosts: localhost
  gather_facts: false
  module_defaults:
    terraform:
      project_path: notes
      force_init: true
  tasks:
    - name: Create a file
      terraform:

    - name: Delete it behind the engine's back
      ansible.builtin.file:
        path: "{{ playbook_dir }}/notes/note.txt"
        state: absent

    - name: Report the drift, and change nothing
      terraform:
        refresh_only: true
      check_mode: true
      register: report

    - name: Mend it, and renew the token as well
      terraform:
        replace: [random_id.token]
      register: mended

    - name: Destroy both
      terraform:
        state: absent

    - name: Check the results
      ansible.builtin.assert:
        that:
          - report is changed
          - "report.drift == [{'address': 'local_file.note', 'action': 'delete'}]"
          - mended.summary.create == 1 and mended.summary.replace == 1
