# Needs moto, a stand-in for AWS: ansible-playbook playbooks/cycle.yml -e moto_url=http://127.0.0.1:5000
- name: Three security groups in a ring
  hosts: localhost
  gather_facts: false
  environment:
    TF_VAR_moto_url: "{{ moto_url }}"
    AWS_EC2_METADATA_DISABLED: "true"
  tasks:
    - name: Have the cycle explained and drawn
      terraform:
        project_path: groups/ring
        force_init: true
        graph_file: cycle.svg
      register: ring
      failed_when: ring.cycles is not defined

    - name: Show the explanation
      ansible.builtin.debug:
        msg: "{{ ring.msg.splitlines() }}"

    - name: Create the groups as that advises, and destroy them
      terraform:
        project_path: groups/mended
        force_init: true
        state: "{{ item }}"
      loop: [present, absent]
      register: mended

    - name: Check the results
      ansible.builtin.assert:
        that:
          - "'aws_security_group.a -> aws_security_group.c (main.tf:8)' in ring.msg"
          - "'Cut the reference from aws_security_group.c to aws_security_group.b' in ring.msg"
          - "'aws_security_group_rule' in ring.msg"
          - mended.results[0].summary.create == 4
