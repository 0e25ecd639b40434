namespace: ferric
name: terraform
version: 0.2.0
readme: README.md
description: Fast, safe Terraform and OpenTofu modules, and inventory from state
authors:
  - The ansible-terraform maintainers
license:
  - MIT
  - GPL-3.0-or-later
tags: [cloud, infrastructure, terraform, opentofu]
