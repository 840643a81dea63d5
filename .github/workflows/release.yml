# A tag such as v1.2.3 makes a draft release. Nothing is published until someone publishes it.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/release/ringfence${{ matrix.suffix }}
      # Windows then needs no Visual C++ runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked --package ringfence
      - name: Search a vault and probe the boundary on this system
        run: |
          "$BINARY" search examples/vault garlic --json | jq -e '.total > 0'
          "$BINARY" probe --writes -- "$BINARY" notes '{dir}' --write
          "$BINARY" probe --writes -- "$BINARY" files '{dir}'
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: target/built
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: packaging/version "$GITHUB_REF_NAME"
      - run: packaging/assemble "$GITHUB_REPOSITORY" target/built target/dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
