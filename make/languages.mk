# What joins Rust, C++ and Python: the demo, the camera example and the tests of each pair.

.PHONY: demo example-demo example-camera test-pairs

# They follow the Python package: dev within the tests, and else PROFILE.
LANGUAGES_PROFILE := $(if $(filter test%,$(MAKECMDGOALS)),dev,$(PROFILE))
CMAKE_BUILT := build/$(LANGUAGES_PROFILE)
CARGO_BUILT := target/$(patsubst dev,debug,$(LANGUAGES_PROFILE))

test: test-pairs demo example-camera
example-demo: demo

demo: cmake-$(LANGUAGES_PROFILE) python-package
	$(BIN)/cmake --build $(CMAKE_BUILT) --target demo_controller
	PYTHONPATH=$(CMAKE_BUILT)/examples/demo/python $(BIN)/python examples/demo/run.py \
		$(CARGO_BUILT)/demo-sensor $(CMAKE_BUILT)/examples/demo/demo_controller

example-camera: cmake-$(LANGUAGES_PROFILE) python-package
	$(BIN)/cmake --build $(CMAKE_BUILT) --target camera
	PYTHONPATH=$(CMAKE_BUILT)/examples/camera/python $(BIN)/python examples/camera/run.py \
		$(CARGO_BUILT)/camera-controller $(CMAKE_BUILT)/examples/camera/camera

test-pairs: cmake-dev python-package $(TEST_TOOLS)
	$(BIN)/cmake --build build/dev --target pairs_peer
	$(BIN)/pytest --quiet tests/pairs
