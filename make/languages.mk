# What joins Rust, C++ and Python: the demo, the camera example and the tests of each pair.

.PHONY: demo example-demo example-camera test-pairs

test: test-pairs demo example-camera
example-demo: demo

# The programs of the second act, in any language. The first is killed.
DEMO_DEVICES = $(CARGO_BUILT)/demo-battery $(CMAKE_BUILT)/examples/demo/demo_motor

demo: cmake-$(PROFILE) python-package $(VENV)/protobuf.installed
	$(CARGO_BUILD) --package example-demo
	$(BIN)/cmake --build $(CMAKE_BUILT) --target demo_controller demo_motor
	PYTHONPATH=$(CMAKE_BUILT)/examples/demo/python $(BIN)/python examples/demo/run.py \
		$(CARGO_BUILT)/demo-sensor $(CMAKE_BUILT)/examples/demo/demo_controller
	$(BIN)/python examples/demo/dashboard.py $(DEMO_DEVICES)

example-camera: cmake-$(PROFILE) python-package
	$(CARGO_BUILD) --package example-camera
	$(BIN)/cmake --build $(CMAKE_BUILT) --target camera
	PYTHONPATH=$(CMAKE_BUILT)/examples/camera/python $(BIN)/python examples/camera/run.py \
		$(CARGO_BUILT)/camera-controller $(CMAKE_BUILT)/examples/camera/camera

test-pairs: cmake-dev python-package $(TEST_TOOLS) $(VENV)/protobuf.installed
	$(BIN)/cmake --build build/dev --target pairs_peer pairs_link_peer
	$(BIN)/pytest --quiet tests/pairs
