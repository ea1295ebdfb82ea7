# The Python package.

.PHONY: python-package python-package-dev python-package-release lint-python test-python format-python

# Installs the package and the `roplat` command into .venv.
python-package: python-package-$(PROFILE)

python-package-release: wheel
	$(PIP) install --force-reinstall --no-deps dist/*.whl

# From the sources in place. maturin would select other features, and build zenoh again.
python-package-dev: $(TOOLS)
	cargo build $(SELECTION_dev)
	$(if $(wildcard $(VENV)/lib/*/site-packages/roplat-*.dist-info),$(PIP) uninstall --yes roplat)
	rm -f roplat_py/python/roplat/_native*.so
	cp target/debug/libroplat_py.so roplat_py/python/roplat/_native.so
	echo '$(CURDIR)/roplat_py/python' > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/roplat.pth"
	printf '#!/bin/sh\nexec "%s" -m roplat "$$@"\n' '$(BIN)/python' > $(BIN)/roplat && chmod +x $(BIN)/roplat

lint: lint-python
lint-python: $(TEST_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# `roplat.msgs` is also tested with the last runtime in C++, and with upb before and after its API changed.
OLDER_PROTOBUFS := $(addprefix $(VENV)/protobuf/,3.20.3 4.21.12 4.25.9)
$(VENV)/protobuf/%: | $(BIN)/python
	$(PIP) install --no-deps --target $@ protobuf==$*

test: test-python
test-python: $(TEST_TOOLS) python-package $(VENV)/link.installed $(OLDER_PROTOBUFS)
	$(BIN)/pytest --quiet

format: format-python
format-python: $(TEST_TOOLS)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench-build: python-package $(VENV)/bench.installed $(VENV)/link.installed
