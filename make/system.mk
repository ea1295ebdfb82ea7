# Systems. Their tests run with the workspace's.

.PHONY: example-pendulum

test: example-pendulum

example-pendulum:
	cargo build $(WORKSPACE) --bins --examples
	target/debug/example-pendulum

# C++ and Python nodes. With the tests it is built as they are, so that no crate is built twice.
.PHONY: example-polyglot

POLYGLOT_TARGETS = $(if $(filter test%,$(MAKECMDGOALS)),$(WORKSPACE) --all-targets,--package example-polyglot)

test: example-polyglot

example-polyglot: $(TOOLS)
	cargo build $(POLYGLOT_TARGETS)
	target/debug/example-polyglot
