# The Python package.

.PHONY: python-package python-package-dev python-package-release lint-python test-python format-python

# Tests share the dev profile with `cargo test`. All else gets the fast build.
PYTHON_PROFILE ?= $(if $(filter test%,$(MAKECMDGOALS)),dev,$(PROFILE))

# Installs the package and the `roplat` command into .venv, editable.
python-package: python-package-$(PYTHON_PROFILE)

python-package-release: $(TOOLS)
	$(BIN)/maturin develop --quiet --release

# maturin would select other features than the tests have, and build zenoh again.
python-package-dev: $(TOOLS)
	cargo build $(WORKSPACE) --lib --bins --examples
	rm -f roplat_py/python/roplat/_native*.so
	cp target/debug/libroplat_py.so roplat_py/python/roplat/_native.so
	echo '$(CURDIR)/roplat_py/python' > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/roplat.pth"
	printf '#!/bin/sh\nexec "%s" -m roplat "$$@"\n' '$(BIN)/python' > $(BIN)/roplat && chmod +x $(BIN)/roplat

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
