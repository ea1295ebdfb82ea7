# Link and its nodes. Their tests run with the workspace's.

.PHONY: example-teleoperation soak-link

test: example-teleoperation
example-teleoperation:
	cargo build $(WORKSPACE) --bins --examples
	target/debug/teleoperation

soak: soak-link
soak-link:
	ROPLAT_SOAK=1 cargo test $(WORKSPACE) --test link faults::
