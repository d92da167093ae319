name: macOS app

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  app:
    runs-on: macos-15 # arm64
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100

      - name: Build the app, and test its shell and the sidecar inside it
        run: make test-shell test-app DIST="$RUNNER_TEMP/dist"
      - name: Verify the signature
        run: codesign --verify --deep --strict --verbose=2 "$RUNNER_TEMP/dist/Workbench.app"

      # An artifact keeps neither symlinks nor modes, so the app travels in an archive.
      - run: ditto -c -k --keepParent "$RUNNER_TEMP/dist/Workbench.app" Workbench-arm64.zip
      - uses: actions/upload-artifact@v7
        with:
          name: Workbench-arm64
          path: Workbench-arm64.zip
