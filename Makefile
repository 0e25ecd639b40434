TOOLS := $(CURDIR)/.tools
BINARY := target/release/ansible-terraform
INSTALL := $(TOOLS)/boot/bin/python -m tools.install
PYTHON_SOURCE := tools bench collection/plugins/action collection/plugins/inventory collection/plugins/lookup \
	collection/plugins/plugin_utils

# Engines and providers come from .tools, and nothing asks a registry or a metadata service.
WITH_TOOLS := PATH="$(TOOLS)/bin:$(TOOLS)/ansible/bin:$$PATH" TF_CLI_CONFIG_FILE="$(TOOLS)/terraformrc" \
	CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true ANSIBLE_HOME="$(CURDIR)/.ansible" \
	ANSIBLE_REMOTE_TEMP="$(CURDIR)/.ansible/tmp"

# Two threads more than there are cores, since many tests wait.
THREADS = --test-threads $$(($$(getconf _NPROCESSORS_ONLN) + 2))

# As old as the start of the last release build. The tests refuse a build that has newer sources than its stamp.
BUILD_STAMP := target/release/.stamp

.PHONY: demo unit quick engine-tests test lint bench dist docs recordings build base-tools test-tools lint-tools bench-tools dist-tools

demo: build base-tools
	$(WITH_TOOLS) ansible-playbook playbooks/demo.yml

unit:
	cargo test --locked --lib

# The tests whose names start with quick_, on one engine and one Ansible, with no release build.
quick: unit base-tools
	QUICK=1 cargo test --locked --test integration -- ::quick_ $(THREADS)

# Of those, the ones that need neither Ansible nor Linux. This is what runs on macOS.
engine-tests: unit base-tools
	QUICK=1 cargo test --locked --test integration -- ::quick_ $(THREADS) \
		$(addprefix --skip ,playbooks:: progress:: surroundings:: full_disk:: quick_a_killed_worker)

test: lint dist test-tools
	QUICK= cargo test --locked --no-fail-fast -- $(THREADS)

lint: lint-tools dist-tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(TOOLS)/boot/bin/python tools/dist.py check-macos
	$(TOOLS)/cargo-deny/bin/cargo-deny --locked check --hide-inclusion-graph licenses sources bans
	$(TOOLS)/lint/bin/ruff check
	$(TOOLS)/lint/bin/ruff format --check
	$(TOOLS)/lint/bin/mypy $(PYTHON_SOURCE)
	$(TOOLS)/lint/bin/yamllint --strict .
	PATH="$(TOOLS)/shellcheck/bin:$$PATH" $(TOOLS)/actionlint/bin/actionlint .github/workflows/*.yml
	$(TOOLS)/shellcheck/bin/shellcheck .ci/run .cargo/link-statically collection/bin/launcher tests/fakes/*
	$(WITH_TOOLS) terraform fmt -check -recursive playbooks tests bench

bench: dist bench-tools
	$(WITH_TOOLS) $(TOOLS)/ansible/bin/python bench/run.py $(BENCH)

dist: build base-tools dist-tools
	$(WITH_TOOLS) $(TOOLS)/boot/bin/python tools/dist.py collection
	cp -p $(BUILD_STAMP) dist/.stamp

docs: build
	for module in terraform terraform_output terraform_info; do \
		$(BINARY) manual $$module markdown > docs/$$module.md && \
		$(BINARY) manual $$module yaml > library/$$module.yml && \
		$(BINARY) manual $$module python > collection/plugins/modules/$$module.py || exit 1; \
	done
	$(BINARY) manual plugins > collection/plugins/doc_fragments/options.py

# What each engine prints, for the unit tests of the parsers.
recordings: test-tools
	$(TOOLS)/boot/bin/python -m tools.record

build:
	mkdir -p $(dir $(BUILD_STAMP)) && touch $(BUILD_STAMP).new
	cargo build --release --locked
	mv $(BUILD_STAMP).new $(BUILD_STAMP)

base-tools: $(TOOLS)/boot/.ready
	$(INSTALL) base

# The tests run ansible-lint and molecule, which are installed with the linters.
test-tools: lint-tools
	$(INSTALL) test

lint-tools: base-tools
	$(INSTALL) lint

bench-tools: test-tools
	$(INSTALL) bench

dist-tools: base-tools
	$(INSTALL) dist

$(TOOLS)/boot/.ready: tools/requirements.txt
	python3 -m venv --clear $(TOOLS)/boot
	$(TOOLS)/boot/bin/pip install --quiet --requirement $<
	touch $@
