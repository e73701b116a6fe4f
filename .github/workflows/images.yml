name: Boot the pinned images

on:
  push:
    branches: [main]
  pull_request:
    paths: [src-tauri/crates/docker/**, src-tauri/crates/kubernetes/**, src-tauri/crates/node/**]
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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - name: Switch Docker to the containerd image store
        run: |
          echo '{"features": {"containerd-snapshotter": true}}' | sudo tee /etc/docker/daemon.json
          sudo systemctl restart docker
      - run: scripts/check-images --bootstrap ${{ matrix.bootstrap }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.runner }}-${{ matrix.bootstrap }}
          path: target/*-logs.tar.gz
