PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard src/bayeswood/kernels/*.py src/bayeswood/kernels/*.pxd)

.PHONY: setup demo test lint

setup: .venv/compiled

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/compiled

.venv/compiled: .venv/installed setup.py $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

demo: setup
	$(BIN)/bayeswood compare examples/wine.csv --target class

test: setup
	$(BIN)/pytest -q -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
