# C and C++: the library, its CMake package, and the programs that use them.

.PHONY: install roplat.h lint-cpp format-cpp test-cpp bench-build-cpp cmake-dev cmake-release protobuf

BUILD_TYPE_dev := Debug
BUILD_TYPE_release := Release

# roplat::msgs, which the tests and examples use, is built with the system's protobuf.
PROTOBUF := libprotobuf-dev protobuf-compiler pkg-config
HAS_PROTOBUF := command -v protoc && command -v pkg-config && echo '\#include <google/protobuf/message.h>' | $(CXX) -E -xc++ -
APT := $(if $(filter 0,$(shell id -u)),,sudo --non-interactive) env DEBIAN_FRONTEND=noninteractive apt-get -qq

protobuf:
	@{ $(HAS_PROTOBUF); } >/dev/null 2>&1 || \
		{ $(APT) update; $(APT) install --no-install-recommends $(PROTOBUF); } || \
		{ echo 'Please install protobuf. On Debian and Ubuntu: apt-get install $(PROTOBUF)' >&2; exit 1; }

# Configures the directory $(1) for the profile $(2), on the cargo build that all rules share.
CONFIGURE = $(BIN)/cmake -S . -B $(1) -G Ninja --log-level=WARNING \
	-DCMAKE_BUILD_TYPE=$(BUILD_TYPE_$(2)) -DROPLAT_CARGO_PROFILE=$(2) \
	'-DROPLAT_CARGO_TARGET_DIR=$(TARGET)' -DROPLAT_CARGO_TARGETS="$$(printf '%s;' $(SELECTION_$(2)))"

cmake-dev cmake-release: cmake-%: $(TOOLS) protobuf
	$(call CONFIGURE,build/$*,$*) -DROPLAT_DEVELOP=ON

# Without the tests and examples, and so without protobuf.
install: $(TOOLS)
	$(call CONFIGURE,build/install-$(PROFILE),$(PROFILE))
	$(BIN)/cmake --build build/install-$(PROFILE)
	$(BIN)/cmake --install build/install-$(PROFILE) --prefix "$$PREFIX"
install: export PREFIX := $(PREFIX)

roplat.h:
	ROPLAT_WRITE_HEADER=1 cargo test $(WORKSPACE) --test header

# All but what cbindgen writes.
CPP_SOURCES = $(shell find bench/cpp bench/foreign examples roplat roplat_cpp tests \
	-name '*.[ch]' -o -name '*.cpp')

lint: lint-cpp
format: format-cpp
test: test-cpp

# clang-tidy reads the generated headers, and knows each file that cmake/develop.cmake adds.
lint-cpp: cmake-dev $(TEST_TOOLS)
	$(BIN)/clang-format --dry-run --Werror $(CPP_SOURCES)
	$(BIN)/cmake --build build/dev
	$(BIN)/run-clang-tidy.py -p build/dev -quiet -clang-tidy-binary $(BIN)/clang-tidy

format-cpp: $(TEST_TOOLS)
	$(BIN)/clang-format -i $(CPP_SOURCES)

test-cpp: cmake-dev $(TEST_TOOLS)
	$(BIN)/cmake --build build/dev --target cpp_tests link_tests
	build/dev/roplat_cpp/tests/cpp_tests
	build/dev/roplat_cpp/tests/link_tests
	$(BIN)/pytest --quiet roplat_cpp/tests

bench-build: bench-build-cpp
bench-build-cpp: cmake-release
	$(BIN)/cmake --build build/release --target round_trip plain_trip link_trip
