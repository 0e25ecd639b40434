# These servers are only names, so they are reached locally.
ansible_connection: local
ansible_python_interpreter: "{{ ansible_playbook_python }}"
