# The Python package.

.PHONY: python-package lint-python test-python format-python

# Tests share the dev profile with `cargo test`. All else gets the fast build.
PYTHON_PROFILE ?= $(if $(filter test%,$(MAKECMDGOALS)),dev,$(PROFILE))

# Installs the package and the `roplat` command into .venv, editable.
python-package: $(TOOLS)
	$(BIN)/maturin develop --quiet --profile $(PYTHON_PROFILE)

lint: lint-python
lint-python: $(TEST_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test: test-python
test-python: $(TEST_TOOLS) python-package
	$(BIN)/pytest --quiet

format: format-python
format-python: $(TEST_TOOLS)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench-build: python-package $(VENV)/bench.installed
