FIND_PYTHON := desktop/packaging/find-python.sh
PYTHON ?= $(shell $(FIND_PYTHON) python3 python3.15 python3.14)
PYTHON := $(PYTHON)
PROJECT ?= .

# Build output goes here, except what npm and Tauri write under desktop/, and app_server/inspector/.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/code-workbench
BUILD := $(CACHE)/$(firstword $(shell printf %s "$(CURDIR)" | cksum))
DIST ?= $(BUILD)/dist
# Each interpreter has its own virtual environment.
get_venv = $(BUILD)/venv-$(firstword $(shell printf %s "$(1)" | cksum))
VENV := $(call get_venv,$(PYTHON))
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

export PYTHONPYCACHEPREFIX := $(BUILD)/pycache
export RUFF_CACHE_DIR := $(BUILD)/ruff
export MYPY_CACHE_DIR := $(BUILD)/mypy
export HYPOTHESIS_STORAGE_DIRECTORY := $(BUILD)/hypothesis
export WORKBENCH_TEST_TOOLS := $(CACHE)/test-tools

.PHONY: run test test-python campaign lint lint-python format generate bench wheel pins

run: $(INSTALLED) inspector
	@exec $(BIN)/workbench open "$(PROJECT)" $(ARGS)

test: test-python

test-python: $(INSTALLED)
	$(BIN)/pytest $(or $(ARGS),-n auto)

# The reliability tests at length.
campaign: $(INSTALLED)
	WORKBENCH_TEST_SCALE=$(or $(SCALE),20) $(BIN)/pytest -n auto -rP tests/reliability \
		tests/application/git/test_properties.py tests/application/undo/test_undo.py \
		tests/application/turns/test_incremental_checkpoints.py

lint: lint-python

lint-python: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir $(MYPY_CACHE_DIR)-darwin
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

generate: $(INSTALLED)
	$(BIN)/python -m app_server.generate

bench: $(INSTALLED)
	$(BIN)/python -m tests.bench $(ARGS)

wheel: $(INSTALLED)
	$(BIN)/python -m build --wheel --no-isolation --outdir "$(DIST)"

pins:
	uv pip compile --quiet --universal --upgrade --python-version 3.14 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements-dev.txt

$(INSTALLED): VENV_PYTHON := $(PYTHON)
$(BUILD)/venv-%/installed: pyproject.toml requirements-dev.txt
	@test -n "$(VENV_PYTHON)" || { echo "Workbench needs Python 3.14 or later on PATH, or in PYTHON." >&2; exit 1; }
	"$(VENV_PYTHON)" -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement requirements-dev.txt
	$(@D)/bin/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

-include desktop/*.mk
