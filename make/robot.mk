# A whole robot under random faults: see tests/robot/soak.py.

.PHONY: robot-nodes test-robot soak-robot

SOAK_SECONDS ?= 900

robot-nodes: cmake-dev python-package-dev $(TEST_TOOLS)
	$(BIN)/cmake --build build/dev --target robot_node

test: test-robot
test-robot: robot-nodes
	$(BIN)/pytest --quiet -o faulthandler_timeout=900 tests/robot

soak: soak-robot
soak-robot: robot-nodes
	$(BIN)/python tests/robot/soak.py $(SOAK_SECONDS) $(if $(SOAK_SEED),--seed $(SOAK_SEED))
