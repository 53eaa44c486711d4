# This workflow has passed actionlint, but it has not run on GitHub yet.
# Tests that need the public data skip here. `.ci/run` runs them all.
name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    name: Linters and the manual
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install ".[dev]"
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy
      - run: lint-imports
      - run: python scripts/build_docs.py
      - uses: actions/upload-artifact@v5
        with:
          name: manual
          path: build/site

  test:
    name: Tests on ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install a virtual screen, a PDF reader and fonts
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool poppler-utils fonts-dejavu-core fonts-liberation fonts-noto-cjk
      - run: python -m pip install ".[test]"
      - run: python scripts/compile_kernels.py
      - run: pytest -n 4
      - run: python -m pip install --no-deps ./examples/plinko-predict
      - run: pytest -n 3 examples/plinko-predict
