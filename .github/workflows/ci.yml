name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup default stable

      - name: Install micromamba, for the tools that come from conda-forge
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2

      # On Linux, xtask installs every other tool.
      - name: Add the targets that Linux builds for
        if: runner.os == 'Linux'
        run: rustup target add x86_64-pc-windows-gnu x86_64-pc-windows-msvc aarch64-apple-darwin

      # The images have CMake and the compilers: MSVC, MinGW and clang on Windows, and Apple's clang on macOS.
      - name: Install macOS's tools
        if: runner.os == 'macOS'
        run: |
          brew install ninja llvm
          echo "PATH=$PATH:$(brew --prefix llvm)/bin" >> "$GITHUB_ENV"

      - name: Run the suite
        run: cargo xtask ci

      - name: Run it for other systems and toolchains
        if: ${{ !cancelled() && runner.os == 'Linux' }}
        run: |
          # The matrix enters its Debian systems through a user namespace.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          cargo xtask ci everywhere

      - name: Build the packages
        if: ${{ !cancelled() }}
        run: cargo xtask dist

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: livecpp-${{ matrix.system }}
          path: target/dist
