# Link and its nodes, with their cargo features on.

.PHONY: lint-link test-link example-teleoperation soak-link

# One selection for all of these rules, so that zenoh is built once.
LINK := --no-default-features --package roplat --package roplat-cli --package example-teleoperation \
	--features roplat/msgs,roplat-cli/link,example-teleoperation/link

lint: lint-link
lint-link:
	cargo clippy $(LINK) --all-targets -- -D warnings
	cargo clippy $(LINK:roplat/msgs%=roplat/link) --lib --test command -- -D warnings

test: test-link example-teleoperation
test-link: $(VENV)/link.installed
	cargo test $(LINK) --lib --test link --test command
	cargo test $(LINK) --doc -- LinkManual NodesManual

# With a test among the targets, cargo picks the features that the tests have.
example-teleoperation:
	cargo build $(LINK) --bins --test command
	target/debug/teleoperation

soak: soak-link
soak-link:
	ROPLAT_SOAK=1 cargo test $(LINK) --test link faults::
