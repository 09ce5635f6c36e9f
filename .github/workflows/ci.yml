# Runs everything that a change must pass. release.yml calls it too.
name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency:
      group: check-${{ github.ref }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
    env:
      # Ubuntu's chromium package only installs a snap, and the runner has Chrome.
      EKSDRIFT_CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod names the oldest Go that builds eksdrift. The tools and a release need its latest patch.
          go-version: "1.26"
          check-latest: true
          cache-dependency-path: |
            go.sum
            tools/*.sum
      # This only puts micromamba on PATH. tools/install makes the environments, from conda-forge alone.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: .ci/run
