- name: Create, re-run, change and destroy, with no cloud account
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create two servers
      terraform:
        project_path: demo
        force_init: true
        variables:
          servers: [web, db]
      register: created

    - name: Show their names
      ansible.builtin.debug:
        var: created.outputs.names.value

    - name: Run again, which changes nothing
      terraform:
        project_path: demo
        force_init: true
        variables:
          servers: [web, db]
      register: again

    - name: Add one, with a guard against deleting any
      terraform:
        project_path: demo
        check_destroy: true
        variables:
          servers: [web, db, cache]
      diff: true
      register: grown

    - name: Destroy them all
      terraform:
        project_path: demo
        state: absent
        variables:
          servers: []
      register: destroyed

    - name: Check the results
      ansible.builtin.assert:
        that:
          - created is changed
          - again is not changed and again.outputs == created.outputs
          - grown.changes | map(attribute='address') | list == ['random_pet.server["cache"]']
          - destroyed.summary.delete == 3 and destroyed.outputs == {}
