name: Release

on:
  push:
    tags: ["*-v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Test and build the tagged package
        run: |
          package=$(python tools/release.py "$GITHUB_REF_NAME")
          make "test-$package" "build-$package"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
