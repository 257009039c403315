PYTHON ?= python3
BIN := .venv/bin
# Tests start Python many times, which is slow without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE
CATALOGUES := $(wildcard src/bayeswood/locale/*/LC_MESSAGES/*.po)
KERNELS := $(wildcard src/bayeswood/kernels/*.py src/bayeswood/kernels/*.pxd)
# $(call require,VENV,ARGUMENTS): install what scripts/requirements.py lists.
require = $(1)/bin/python scripts/requirements.py $(2) > $(1)/requirements.txt \
	&& $(1)/bin/python -m pip install --quiet --requirement $(1)/requirements.txt

.PHONY: setup demo app test test-oldest-readers lint docs bench sanitize check-install check-oldest check-python check-spark

setup: .venv/compiled .venv/dev

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(call require,.venv)
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@ .venv/compiled

# Installing compiles too, so it is only a later change that needs a build.
.venv/compiled: setup.py $(KERNELS) $(CATALOGUES) | .venv/installed
	test -z "$$(find $^ -newer $@ 2>&1)" || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/dev: .venv/installed
	$(call require,.venv,dev)
	touch $@

.venv/bench: .venv/dev
	$(call require,.venv,bench)
	touch $@

demo: .venv/compiled
	$(BIN)/bayeswood compare examples/wine.csv --target class
	$(BIN)/bayeswood fit examples/loans.csv --target status --id loan --method card --set lines=10

.venv/app: .venv/installed
	$(call require,.venv,web figures)
	touch $@

app: .venv/compiled .venv/app
	$(BIN)/bayeswood app

test: setup
	$(BIN)/pytest -q -n auto

# Each file format again, with the lower bounds of the libraries that read it.
READERS := chardet|pyarrow|pyreadstat|python-calamine
build/oldest-readers/installed: pyproject.toml | .venv/dev
	rm -rf $(@D)
	$(BIN)/python -m pip install --quiet --no-deps --target $(@D) \
		$$($(BIN)/python scripts/requirements.py --oldest | grep -E '^($(READERS))==')
	touch $@

test-oldest-readers: setup build/oldest-readers/installed
	PYTHONPATH="$(CURDIR)/build/oldest-readers" $(BIN)/pytest -q tests/formats/test_each_format.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_cycles.py
	$(BIN)/python scripts/check_private.py

docs: .venv/dev
	$(BIN)/mkdocs build --strict

bench: setup .venv/bench
	$(BIN)/python benchmarks/run_all.py

# The tests on a separate copy of the package, with bounds checks and AddressSanitizer (Linux, GCC).
# Cython only prints a bounds error in a noexcept function; pytest's warning makes that a failure.
# The C++ runtime is preloaded because the sanitizer must find it before Arrow throws. PostgreSQL
# hangs under the preloaded sanitizer.
sanitize: .venv/dev
	rm -rf build/sanitized/lib
	BAYESWOOD_CHECK_BOUNDS=1 CFLAGS="-fsanitize=address -fno-omit-frame-pointer" \
		$(BIN)/python setup.py --quiet build --build-base build/sanitized --build-lib build/sanitized/lib
	PYTHONPATH="$(CURDIR)/build/sanitized/lib" ARROW_DEFAULT_MEMORY_POOL=system ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(BIN)/pytest -q -n auto --capture=sys -W error::pytest.PytestUnraisableExceptionWarning \
		--ignore tests/app --ignore tests/export --ignore tests/report --ignore tests/packaging -k "not postgres and not mariadb and not databases and not cluster"

# Exported SQL on a local Spark, which needs Java 17 and is too large for the usual environment.
build/spark/installed:
	$(PYTHON) -m venv --clear build/spark
	build/spark/bin/python -m pip install --quiet "pyspark>=4"
	touch $@

check-spark: setup build/spark/installed
	BAYESWOOD_SPARK="$(CURDIR)/build/spark/bin/python" $(BIN)/pytest -q tests/export -k spark

check-install:
	PYTHON="$(PYTHON)" scripts/check_install.sh

# The tests in a new environment: `make check-python PYTHON=python3.13`.
# check-oldest pins every lower bound of pyproject.toml; give it the oldest Python too.
check-oldest: PINS := --oldest
check-oldest check-python:
	$(PYTHON) -m venv --clear build/$@
	$(call require,build/$@,$(PINS) dev)
	rm -rf build/lib.* build/temp.*
	build/$@/bin/python -m pip install --quiet --no-deps --no-build-isolation .
	build/$@/bin/pytest -q -n auto
