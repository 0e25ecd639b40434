prerun: false
driver:
  name: default
  options:
    managed: true
platforms:
  - name: instance
scenario:
  test_sequence: [create, converge, idempotence, destroy]
