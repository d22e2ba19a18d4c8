name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --component clippy,rustfmt --target wasm32-wasip2
      - name: Allow the user namespaces that some tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # It installs the system's packages that it lacks.
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run

  # The end-to-end tests compare hookcell with GNU's tools and need bubblewrap, so they stay on Linux.
  macos:
    runs-on: macos-14
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --component clippy --target wasm32-wasip2
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: scripts/test --lib
      - run: scripts/demo
