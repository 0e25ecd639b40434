# Needs moto, a stand-in for AWS: ansible-playbook playbooks/ec2.yml -e moto_url=http://127.0.0.1:5000
- name: The life of one EC2 instance
  hosts: localhost
  gather_facts: false
  environment:
    TF_VAR_moto_url: "{{ moto_url }}"
    AWS_EC2_METADATA_DISABLED: "true"
  tasks:
    - name: Create it
      terraform:
        project_path: 'terraform/'
        force_init: yes
        state: present
      register: first

    - name: Run again
      terraform:
        project_path: 'terraform/'
        force_init: yes
        state: present
      register: second

    - name: See check_destroy refuse to delete it
      terraform:
        project_path: 'terraform/'
        check_destroy: true
        variables: {instances: 0}
      register: deleting
      failed_when: "'would destroy some resources' not in deleting.msg | default('')"

    - name: See check_destroy allow a replacement
      terraform:
        project_path: 'terraform/'
        check_destroy: true
        variables: {ami: ami-1812bb61}
      register: replacing

    - name: Destroy it, which check_destroy does not stop
      terraform:
        project_path: 'terraform/'
        force_init: yes
        state: absent
        check_destroy: true
      register: last

    - name: Check the results
      ansible.builtin.assert:
        that:
          - first is changed
          - first.outputs.ec2_ip.sensitive == false and first.outputs.ec2_ip.type == 'string'
          - first.outputs.ec2_ip.value is match('[0-9]+([.][0-9]+){3}$')
          - "'Apply complete! Resources: 1 added, 0 changed, 0 destroyed.' in first.stdout_lines"
          - second is not changed and second.outputs == first.outputs
          - "'No changes. Your infrastructure matches the configuration.' in second.stdout_lines"
          - replacing.summary.replace == 1
          - last is changed and last.outputs == {}
          - "'Plan: 0 to add, 0 to change, 1 to destroy.' in last.stdout_lines"
          - "'Destroy complete! Resources: 1 destroyed.' in last.stdout_lines"
