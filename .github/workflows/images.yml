name: Boot the pinned images

on:
  push:
    branches: [main]
  pull_request:
    paths: [src-tauri/crates/docker/**]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  boot:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        bootstrap: [fast, kubeadm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: scripts/check-images --bootstrap ${{ matrix.bootstrap }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.runner }}-${{ matrix.bootstrap }}
          path: target/*-logs.tar.gz
