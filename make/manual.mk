# The manual's examples, its tutorial and its links.

.PHONY: test-manual

test: test-manual
test-manual: cmake-dev python-package $(TEST_TOOLS) $(VENV)/protobuf.installed
	$(BIN)/cmake --build build/dev --target roplat_cargo roplat_msgs
	$(BIN)/pytest --quiet -o faulthandler_timeout=900 tests/manual
