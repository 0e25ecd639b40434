# Two jobs that share only a bucket. Each needs the collection, and a checkout of just its own stack:
#   ansible-playbook playbooks/checkouts.yml -i playbooks/checkouts/inventory -e bucket=… -e moto_url=… --tags network
#   the same with --tags app
- name: The network's job
  hosts: localhost
  gather_facts: false
  tags: network
  tasks:
    - name: Apply the network
      ferric.terraform.terraform:
        project_path: checkouts/network
        force_init: true
        backend_config: "{{ states | combine({'key': 'network.tfstate'}) }}"
        backend_config_files: ["{{ states_file }}"]

- name: The application's job
  hosts: localhost
  gather_facts: false
  tags: app
  tasks:
    - name: Apply the application, in the network's subnet
      ferric.terraform.terraform:
        project_path: checkouts/app
        force_init: true
        backend_config: "{{ states | combine({'key': 'app.tfstate'}) }}"
        backend_config_files: ["{{ states_file }}"]
        variables:
          subnet: "{{ network.subnet }}"

    - name: Learn of the new servers
      ansible.builtin.meta: refresh_inventory

- name: Configure the servers
  hosts: web
  gather_facts: false
  tags: app
  tasks:
    - name: Write each one's route
      ansible.builtin.copy:
        content: "{{ ansible_host }} via {{ network.gateway }}\n"
        dest: "{{ routes_dir | default('/tmp') }}/{{ inventory_hostname }}.route"
        mode: "0644"
