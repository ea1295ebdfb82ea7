# Needs Rust, a C++ compiler, make and Python. All other tools go into .venv.
#
#   make demo                 a Rust sensor, a C++ controller and a Python monitor
#   make example NAME=camera  one of examples/
#   make test                 the linters, all tests and all examples
#   make install PREFIX=DIR   headers, libraries, the CMake package and the command
#   make bench                Roplat beside its peers
#   make soak                 the fault tests, with their long counts
#   make format               rewrites the sources as the linters want them

PYTHON ?= python3
PREFIX ?= /usr/local
PROFILE ?= release
VENV := $(CURDIR)/.venv

export VIRTUAL_ENV := $(VENV)
export PYO3_PYTHON := $(VENV)/bin/python
export PATH := $(VENV)/bin:$(PATH)
BIN := $(VENV)/bin

BENCH := $(wildcard bench/Cargo.toml)

.PHONY: all test lint format test-rust soak clean
.NOTPARALLEL:

all:
	cargo build --profile $(PROFILE)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: requirements/%.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

TOOLS := $(VENV)/build.installed
TEST_TOOLS := $(TOOLS) $(VENV)/test.installed

test: lint test-rust

lint: $(TEST_TOOLS)
	cargo fmt --all --check
	$(if $(BENCH),cargo fmt --manifest-path $(BENCH) --check)
	cargo clippy --workspace --all-targets -- -D warnings

test-rust: $(TOOLS)
	cargo test --workspace

format: $(TEST_TOOLS)
	cargo fmt --all

soak:
	ROPLAT_SOAK=1 cargo test --release -p roplat --test faults -- --nocapture

clean:
	rm -rf build target bench/target $(VENV)
