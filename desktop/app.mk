# The desktop app: a Tauri shell around the Inspector, with the frozen server as its sidecar.

APP_PYTHON ?= $(shell $(FIND_PYTHON) --libpython python$(shell cat .python-version) "$(PYTHON)")
APP_PYTHON := $(APP_PYTHON)
APP_VENV := $(call get_venv,$(APP_PYTHON))
SIDECAR := $(BUILD)/frozen/sidecar
VERSION := $(shell sed -n 's/^PRODUCT_VERSION = "\(.*\)"/\1/p' protocol/version.py)
TAURI_DRIVER := $(CACHE)/tools/bin/tauri-driver

# All checkouts share one target directory and all targets one profile, so Tauri is compiled once.
SHELL_TARGET := $(CACHE)/cargo
# The version is compiled in for the About panel of macOS. The bundler reads it only from `--config`.
IN_SHELL_CRATE := cd desktop/src-tauri && CARGO_TARGET_DIR="$(SHELL_TARGET)" TAURI_CONFIG='{"version": "$(VERSION)"}'
BUNDLES := $(SHELL_TARGET)/release/bundle
# Tauri's `resources` would turn the sidecar's symlinks into copies. `files` keeps them.
BUNDLE_CONFIG := {"version": "$(VERSION)", "bundle": { \
	"linux": {"deb": {"files": {"/usr/lib/Workbench/sidecar": "$(SIDECAR)"}}}, \
	"macOS": {"files": {"Resources/sidecar": "$(SIDECAR)"}}}}
BUNDLE := $(IN_SHELL_CRATE) ../node_modules/.bin/tauri bundle --ci --no-binary-patching --config '$(BUNDLE_CONFIG)'

SHELL_MISSING := $(if $(shell command -v cargo),,Rust)

.PHONY: app sidecar shell test-shell test-app lint-shell skip-shell skip-app

ifeq ($(APP_PYTHON),)
APP_MISSING := a Python with a shared libpython for PyInstaller (install $(shell cat .python-version), or set APP_PYTHON)

sidecar:
	@echo "The server cannot be frozen without $(APP_MISSING)." >&2; exit 1
else
$(APP_VENV)/installed: VENV_PYTHON := $(APP_PYTHON)

sidecar: $(APP_VENV)/installed inspector
	$(APP_VENV)/bin/pyinstaller --noconfirm --log-level WARN --workpath $(BUILD)/frozen/work \
		--distpath $(BUILD)/frozen desktop/packaging/sidecar.spec
endif

bench: export WORKBENCH_SIDECAR_PROGRAM := $(SIDECAR)/workbench

shell: inspector
	$(IN_SHELL_CRATE) cargo build --release

ifeq ($(shell uname),Darwin)
export APPLE_SIGNING_IDENTITY ?= -
APP_PROGRAM := $(DIST)/Workbench.app/Contents/MacOS/workbench-desktop
APP_SIDECAR := $(DIST)/Workbench.app/Contents/Resources/sidecar/workbench
APP_TESTS := tests/desktop/test_sidecar.py

app: sidecar shell
	desktop/packaging/sign-sidecar.sh $(SIDECAR) "$$APPLE_SIGNING_IDENTITY"
	$(BUNDLE) --bundles app
	rm -rf "$(DIST)/Workbench.app"
	ditto $(BUNDLES)/macos/Workbench.app "$(DIST)/Workbench.app"
	@echo "Built $(DIST)/Workbench.app"
else
SHELL_MISSING += $(shell pkg-config --exists webkit2gtk-4.1 2>/dev/null || echo libwebkit2gtk-4.1-dev)
APP_PROGRAM := $(BUILD)/unpacked/usr/bin/workbench-desktop
APP_SIDECAR := $(BUILD)/unpacked/usr/lib/Workbench/sidecar/workbench
# The protocol tests: every namespace, the CLI and MCP.
APP_TESTS := tests/desktop tests/app_server tests/application/testing/test_python_runners.py tests/application/terminals/test_terminals.py \
	tests/application/turns/agents/test_agents.py tests/application/runtime/test_trust.py tests/application/files/test_watch.py \
	tests/application/worktree/test_worktrees.py tests/application/search/test_mcp.py

app: sidecar shell
	rm -rf $(BUNDLES)/deb $(BUILD)/unpacked
	$(BUNDLE) --bundles deb
	mkdir -p "$(DIST)"
	cp $(BUNDLES)/deb/*.deb "$(DIST)"
	dpkg-deb --extract $(BUNDLES)/deb/*.deb $(BUILD)/unpacked
	@echo Built "$(DIST)"/Workbench_$(VERSION)_*.deb

test-app: $(TAURI_DRIVER)
endif

$(TAURI_DRIVER):
	$(IN_SHELL_CRATE) cargo install tauri-driver --version 2.1.0 --locked --debug --root $(CACHE)/tools

test-shell: inspector
	$(IN_SHELL_CRATE) cargo test --release

test-app: app $(INSTALLED)
	WORKBENCH_TEST_APP="$(APP_PROGRAM)" WORKBENCH_TEST_PROGRAM="$(APP_SIDECAR)" \
		PATH="$(dir $(TAURI_DRIVER)):$$PATH" $(BIN)/pytest $(or $(ARGS),-n auto $(APP_TESTS))

lint-shell: inspector
	$(IN_SHELL_CRATE) cargo fmt --check
	$(IN_SHELL_CRATE) cargo clippy --release --all-targets -- --deny warnings

ifeq ($(strip $(SHELL_MISSING)),)
test: test-shell $(if $(APP_MISSING),skip-app,test-app)
lint: lint-shell
else
test lint: skip-shell
endif

skip-shell:
	@echo "Skipped the desktop app's checks. They need: $(strip $(SHELL_MISSING))"
	@test -z "$$CI"

skip-app:
	@echo "Skipped the packaged app's tests. They need $(APP_MISSING)."
	@test -z "$$CI"
