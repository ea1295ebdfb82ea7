# Link and its nodes. Their tests run with the workspace's.

.PHONY: example-teleoperation soak-link

test: example-teleoperation
example-teleoperation: $(BIN)/python
	$(CARGO_BUILD) --package example-teleoperation
	$(CARGO_BUILT)/teleoperation

soak: soak-link
soak-link: $(VENV)/link.installed
	ROPLAT_SOAK=1 cargo test $(WORKSPACE) --test link -- faults:: flapping::
