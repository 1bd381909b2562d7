# `make demo` and `make test` do all their own set-up. They need Python 3.11 or later, and Docker for containers.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint lock

demo: .venv/.product
	$(BIN)/rehear demo

test: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadgroup -m 'not slow' $(ARGS)

test-slow: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadgroup -m slow $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rehear needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv

INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.lock --editable

.venv/.product: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.product
