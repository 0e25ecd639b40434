name: Test

"on":
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --profile minimal --component clippy,rustfmt "$RUSTUP_TOOLCHAIN"
      - run: make test

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: make engine-tests
