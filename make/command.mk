# The `roplat` command. Its tests run with those of the workspace, the Python package and the manual.

.PHONY: soak-command

soak: soak-command
soak-command:
	cargo test --release --no-default-features --package roplat-cli --test command -- --ignored --nocapture --test-threads 1
