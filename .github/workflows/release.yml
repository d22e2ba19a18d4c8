name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  # Each package is built and tried on the system that it is for, and kept with the run. None is published.
  package:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --target wasm32-wasip2
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: hookcell-${{ matrix.runner }}
          path: target/package/hookcell-*
          if-no-files-found: error
