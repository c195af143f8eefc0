name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # PyPI's Linux build of torch brings gigabytes of CUDA, which no test needs.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            **/pyproject.toml
            tools/*.txt
      - run: sudo apt-get update -q && sudo apt-get install -qy --no-install-recommends minizinc
      - run: bash .ci/run
