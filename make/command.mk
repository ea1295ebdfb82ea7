# The `roplat` command. Its tests run with the workspace's and the Python package's.

.PHONY: soak-command

soak: soak-command
soak-command:
	cargo test --release --package roplat-cli --test command -- --ignored --nocapture --test-threads 1
