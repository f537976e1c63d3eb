name: checks
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: uv run mypy
      - run: uv run datavet readiness data/samples/generated_customers.csv --target churned
      - run: uv run datavet research data/samples/penguins.csv --outcome "Body Mass (g)" --approve-all
      - run: uv run pytest tests/agents/llm/test_strict_servers.py
      - if: always()
        run: uv run datavet stop
