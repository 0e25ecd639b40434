states:
  bucket: "{{ bucket }}"
  endpoints: {s3: "{{ moto_url }}"}
states_file: "{{ playbook_dir }}/checkouts/moto.s3.tfbackend"

# All outputs of the network stack, read from its state whenever a task uses them. No checkout of it is needed.
network: >-
  {{ lookup('ferric.terraform.output', backend_type='s3', backend_config_files=[states_file],
            backend_config=states | combine({'key': 'network.tfstate'})) }}
