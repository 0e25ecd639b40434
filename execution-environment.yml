# An image for AWX with this collection and OpenTofu. Put the collection's archive into dist/, by `make dist` or from a
# release, and run `ansible-builder build --tag NAME`.
version: 3

images:
  base_image:
    name: quay.io/fedora/fedora:44

dependencies:
  python_interpreter:
    package_system: python3
  ansible_core:
    package_pip: ansible-core~=2.22.1
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: archives/ferric-terraform-0.2.0.tar.gz
        type: file
  # The engine needs git for modules from a repository.
  system: [opentofu, git-core, openssh-clients]

additional_build_files:
  - src: dist/ferric-terraform-0.2.0.tar.gz
    dest: archives
