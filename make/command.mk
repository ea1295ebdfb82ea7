# The `roplat` command. Most of its tests run with the workspace's and the Python package's.

.PHONY: test-new soak-command

test: test-new
test-new: cmake-dev python-package $(TEST_TOOLS)
	$(BIN)/pytest --quiet -o faulthandler_timeout=900 roplat/cli/tests

soak: soak-command
soak-command:
	cargo test --release --no-default-features --package roplat-cli --test command -- --ignored --nocapture --test-threads 1
