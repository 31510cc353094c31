PYTHON ?= python3
BIN := .venv/bin
TSC := .venv/node_modules/.bin/tsc
# One more than the cores, since many tests wait for a timeout or a disk.
WORKERS ?= $(shell expr $$(nproc) + 1)

# Passed through the environment, so that any character in a folder's name stays as it is.
ifdef INPUT
export AXDUP_INPUT := $(value INPUT)
endif

.PHONY: run test lint bench

run: .venv/installed
	@scripts/run.sh $(if $(FLAGS),-f $(FLAGS))

test: .venv/dev-installed
	$(BIN)/pytest -n $(WORKERS) --dist worksteal --durations 15

lint: .venv/dev-installed $(TSC)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(TSC) --project axdup/web

bench: .venv/dev-installed
	$(BIN)/python -m bench $(BENCH)

define INSTALL
$(PYTHON) -m venv .venv
$(BIN)/pip install --quiet --upgrade 'pip>=25.1'
$(BIN)/pip install --quiet --editable
endef

.venv/installed: pyproject.toml
	$(INSTALL) .
	touch $@

.venv/dev-installed: pyproject.toml
	$(INSTALL) '.[all]' --group dev
	touch .venv/installed $@

# The tools for the page. The tests use axe-core if it is there.
$(TSC): Makefile | .venv/dev-installed
	npm install --silent --no-save --ignore-scripts --prefix .venv axe-core@4.14.1 typescript@7.1.2
	touch $@
