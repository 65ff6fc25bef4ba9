# Needs only Python 3.11 or later. Packages go into .venv; programs and models into the cache (docs/local-stack.md).

RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c '$(RECENT)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode --editable
# Two workers, each with a stack of its own. Tests stop processes, so a stack that is reused takes only one.
SIDE_BY_SIDE := $(if $(UNREMEMBER_TEST_HOME),,--numprocesses 2 --dist loadfile)

.PHONY: help install demo test lint bench chaos fuzz pins

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1: \2/p' Makefile

install: .venv/.installed ## Install the command as .venv/bin/unremember

demo: .venv/.installed ## Show the whole lifecycle, on a throwaway stack
	$(BIN)/unremember demo

test: .venv/.installed-dev ## Run the tests on real Kafka and Postgres; ARGS= goes to pytest
	$(BIN)/python -m pytest $(SIDE_BY_SIDE) $(ARGS)

lint: .venv/.installed-dev ## Check style, types and the layering of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev ## Measure speed and recall; DATA= is the data's path
	$(if $(DATA),,$(error Give the data's path: make bench DATA=path))
	$(BIN)/python -m benchmarks "$(DATA)" $(ARGS)

chaos: .venv/.installed-dev ## Kill processes under load, and check that nothing is lost
	$(BIN)/python -m tests.chaos $(ARGS)

fuzz: .venv/.installed-dev ## Fuzz the parsers and the HTTP API; ARGS= takes targets and --seconds
	$(INSTALL) '.[fuzz]'
	$(BIN)/python -m tests.fuzz $(ARGS)

pins: | $(BIN)/uv ## Bring constraints.txt in line with pyproject.toml; ARGS=--upgrade takes new versions
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make pins" --output-file constraints.txt $(ARGS)

$(BIN)/uv:
	$(if $(PYTHON),,$(error Python 3.11 or later was not found. Name it with PYTHON=path))
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.installed
