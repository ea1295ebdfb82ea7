# Needs Rust, a C++ compiler, make and Python. All other tools go into .venv.
#
#   make demo                 a Rust sensor, a C++ controller and a Python monitor
#   make example NAME=camera  one of examples/
#   make test                 the linters, all tests and all examples
#   make install PREFIX=DIR   headers, libraries, the CMake package and the command
#   make dist                 the wheel, the sdist and an SDK archive, in dist/
#   make dist-check           builds and runs a program on each way to install
#   make bench                Roplat beside its peers
#   make soak                 a whole robot under faults, and the long counts of the fault tests
#   make fuzz                 libFuzzer on the parsers
#   make format               rewrites the sources as the linters want them

PYTHON ?= python3
PREFIX ?= /usr/local
PROFILE ?= $(if $(filter test% lint% dist-check,$(MAKECMDGOALS)),dev,release)
VENV := $(CURDIR)/.venv
TARGET := $(CURDIR)/target
CARGO_BUILT := target/$(PROFILE:dev=debug)
CMAKE_BUILT := build/$(PROFILE)

# A shell's background job ignores Ctrl-C, and so would the programs to which the tests send it.
SHELL := /usr/bin/env
.SHELLFLAGS := --default-signal=INT /bin/sh -c

export VIRTUAL_ENV := $(VENV)
export PYO3_PYTHON := $(VENV)/bin/python
export PATH := $(VENV)/bin:$(PATH)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: all test lint format example bench bench-build soak clean test-rust
.PHONY: lint-rust lint-without-msgs lint-without-link
.NOTPARALLEL:

# zenoh takes minutes to build, and any change in its dependencies' features builds it again.
# So each profile has one selection. For dev it is that of the tests: all packages, and a target
# that brings in the dev-dependencies. For release it is that of the wheel, down to the wrapper.
WORKSPACE := --workspace
SELECTION_dev := $(WORKSPACE) --lib --bins --examples
SELECTION_release := --config=build.rustc-workspace-wrapper=\"roplat_py/sdk/keep-library\" \
	--package=roplat-ffi --package=roplat-ffi-link --package=roplat-cli
# A rule adds --package for its own program.
CARGO_BUILD = cargo build --profile $(PROFILE) $(SELECTION_$(PROFILE))

all: $(BIN)/python
	$(CARGO_BUILD)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: requirements/%.txt | $(BIN)/python
	$(PIP) install --requirement $<
	touch $@

TOOLS := $(VENV)/build.installed
TEST_TOOLS := $(TOOLS) $(VENV)/test.installed

# The files in make/ add their parts to these.
test: lint test-rust
lint: lint-rust lint-without-msgs lint-without-link

lint-rust: $(TOOLS)
	cargo fmt --all --check
	cargo fmt --manifest-path bench/Cargo.toml --check
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings

# The first takes the workspace, whose zenoh has been checked. `cargo tree` shows that no package
# has turned the feature on again.
WITHOUT_msgs := --no-default-features $(WORKSPACE)
WITHOUT_link := --no-default-features $(addprefix --package=,roplat roplat-cli roplat-ffi roplat-py)

lint-without-msgs lint-without-link: lint-without-%: $(TOOLS)
	cargo clippy $(WITHOUT_$*) --all-targets -- -D warnings
	! cargo tree $(WITHOUT_$*) --invert roplat --depth 0 --format {f} | grep $*

# The doc comments' examples name no runtime directory, and must not meet a running robot.
test-rust: $(TEST_TOOLS) $(VENV)/link.installed
	directory=$$(mktemp --directory --tmpdir=/dev/shm) && trap 'rm -rf $$directory' EXIT && \
		ROPLAT_RUNTIME_DIR=$$directory cargo test $(WORKSPACE) --no-fail-fast

format:
	cargo fmt --all
	cargo fmt --manifest-path bench/Cargo.toml

example: example-$(NAME)

bench-build: $(TOOLS)
	cargo clippy --manifest-path bench/Cargo.toml -- -D warnings
	cargo build --manifest-path bench/Cargo.toml --release

bench: bench-build
	bench/target/release/roplat-bench $(CASE)

soak:
	ROPLAT_SOAK=1 cargo test --release -p roplat-faults -- --nocapture --test-threads 1
	LOOM_MAX_PREEMPTIONS=2 PROPTEST_CASES=20000 cargo test --release --no-default-features -p roplat --test loom --test channels

clean:
	rm -rf build dist target bench/target $(VENV)

include $(wildcard make/*.mk)
