# Inventory is read before any task, so this names the state itself and needs no checkout of the stack.
plugin: ferric.terraform.state
backend_type: s3
backend_config:
  bucket: "{{ bucket }}"
  key: app.tfstate
  endpoints: {s3: "{{ moto_url }}"}
backend_config_files: [../moto.s3.tfbackend]
from_outputs: [servers]
