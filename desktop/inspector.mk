# The Inspector: `make inspector` builds it into app_server/inspector/, where `workbench open` finds it.
# Named by the lock's content, as a rebase renews its time without changing it.
NODE_MODULES := desktop/node_modules/.installed-$(firstword $(shell cksum < desktop/package-lock.json))
INSPECTOR := app_server/inspector/index.html
# Directories are listed too, so that deleting a file counts as a change.
INSPECTOR_SOURCES := $(shell find desktop/src desktop/scripts -name generated -prune -o -print) \
	desktop/index.html desktop/vite.config.js protocol/app-server.schema.json

.PHONY: inspector test-inspector lint-inspector format-inspector

inspector: $(INSPECTOR)

test: test-inspector
test-python: $(if $(ARGS),$(if $(findstring inspector,$(ARGS)),inspector),inspector)
lint: lint-inspector
bench: inspector

test-inspector: $(NODE_MODULES)
	cd desktop && npm test

lint-inspector: $(NODE_MODULES)
	cd desktop && npm run lint

format-inspector: $(NODE_MODULES)
	cd desktop && npm run format

$(INSPECTOR): $(NODE_MODULES) $(INSPECTOR_SOURCES)
	cd desktop && npm run --silent build -- --logLevel warn >&2

$(NODE_MODULES):
	cd desktop && npm ci --include=dev --no-audit --no-fund >&2
	touch $@
