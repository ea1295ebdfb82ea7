# Systems. Their tests run with the workspace's.

.PHONY: example-pendulum

test: example-pendulum

example-pendulum:
	cargo run --package example-pendulum
