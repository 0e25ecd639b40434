TOOLS := $(CURDIR)/.tools
BINARY := target/release/ansible-terraform
INSTALL := $(TOOLS)/boot/bin/python tools/install.py
PYTHON_SOURCE := tools bench collection/plugins/action collection/plugins/inventory collection/plugins/plugin_utils

# Engines and providers come from .tools, and nothing asks a registry or a metadata service.
WITH_TOOLS := PATH="$(TOOLS)/bin:$(TOOLS)/ansible/bin:$$PATH" TF_CLI_CONFIG_FILE="$(TOOLS)/terraformrc" \
	CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true

.PHONY: demo test lint bench dist docs build demo-tools test-tools dist-tools

demo: build demo-tools
	$(WITH_TOOLS) ansible-playbook playbooks/demo.yml

# One thread more than there are cores, since many tests wait.
test: lint dist
	cargo test --locked -- --test-threads $$(($$(nproc) + 1))

lint: test-tools dist-tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(TOOLS)/boot/bin/python tools/dist.py check-macos
	$(TOOLS)/lint/bin/ruff check
	$(TOOLS)/lint/bin/ruff format --check
	$(TOOLS)/lint/bin/mypy $(PYTHON_SOURCE)
	$(TOOLS)/lint/bin/yamllint --strict .
	$(TOOLS)/shellcheck/bin/shellcheck .ci/run .cargo/link-statically tests/fakes/*
	$(WITH_TOOLS) terraform fmt -check -recursive playbooks tests bench

bench: build test-tools dist
	$(WITH_TOOLS) $(TOOLS)/ansible/bin/python bench/run.py $(BENCH)

dist: build demo-tools dist-tools
	$(WITH_TOOLS) $(TOOLS)/boot/bin/python tools/dist.py collection

docs: build
	for module in terraform terraform_output; do \
		$(BINARY) manual $$module markdown > docs/$$module.md && \
		$(BINARY) manual $$module yaml > library/$$module.yml && \
		$(BINARY) manual $$module python > collection/plugins/modules/$$module.py || exit 1; \
	done

build:
	cargo build --release --locked

demo-tools: $(TOOLS)/boot/.ready
	$(INSTALL) demo

test-tools: demo-tools
	$(INSTALL) test

dist-tools: $(TOOLS)/boot/.ready
	$(INSTALL) dist

$(TOOLS)/boot/.ready: tools/requirements.txt
	python3 -m venv --clear $(TOOLS)/boot
	$(TOOLS)/boot/bin/pip install --quiet --requirement $<
	touch $@
