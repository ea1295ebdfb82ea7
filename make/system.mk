# Systems, and their C++ and Python nodes. Their tests run with the workspace's.

.PHONY: example-pendulum example-polyglot

test: example-pendulum example-polyglot

# They need no zenoh, so only with the tests do they share the others' build.
example-pendulum example-polyglot: $(TOOLS)
	$(if $(filter dev,$(PROFILE)),$(CARGO_BUILD),cargo build --release) --package $@
	$(CARGO_BUILT)/$@
