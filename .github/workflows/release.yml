# Builds and tests the wheels and the sdist, and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        # The first gives the abi3 wheel, and the second the free-threaded one.
        python: ["3.12", "3.14t"]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Build, for glibc 2.17 or later
        if: runner.os == 'Linux'
        run: make dist
      - name: Build
        if: runner.os != 'Linux'
        run: |
          pip install 'maturin>=1.9.4,<2'
          maturin build --release --locked --interpreter python --out dist
      - name: Test the engine, on this CPU's back ends
        run: cargo test --locked
      - name: Test the wheel
        run: |
          pip install dist/*.whl -r requirements-dev.txt
          game2048 demo --moves 1000000 --games 100
          pytest -q
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.runner }}-${{ matrix.python }}
          path: ${{ matrix.runner == 'ubuntu-24.04' && matrix.python == '3.12' && 'dist' || 'dist/*.whl' }}
          if-no-files-found: error
