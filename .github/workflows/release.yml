name: Release

"on":
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: make dist
      # If the tag is not the collection's version, there is no such archive, and nothing is released.
      - name: Attach the collection to a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          archive="dist/ferric-terraform-${GITHUB_REF_NAME#v}.tar.gz"
          test -f "$archive"
          gh release create "$GITHUB_REF_NAME" "$archive" --verify-tag --notes "CHANGELOG.md has the upgrade steps."
