# Needs Rust, a C++ compiler and Python. Roplat's package and CMake go into .venv, unless the
# active virtual environment has both.

active = $(and $(VIRTUAL_ENV),$(wildcard $(VIRTUAL_ENV)/bin/$1))
VENV ?= $(if $(and $(call active,roplat),$(call active,cmake)),$(VIRTUAL_ENV),.venv)
CMAKE_OPTIONS ?= -DCMAKE_BUILD_TYPE=Release

.PHONY: run build

run: build
	. $(VENV)/bin/activate && exec roplat launch robot.toml

build: $(VENV)/bin/roplat
	cargo build --release --target-dir target
	. $(VENV)/bin/activate && cmake -S . -B build $(CMAKE_OPTIONS)
	$(VENV)/bin/cmake --build build

$(VENV)/bin/roplat:
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install cmake third_party/roplat/
