# libFuzzer on what Roplat reads from other processes. Its findings go to fuzz/artifacts.

.PHONY: fuzz lint-fuzz format-fuzz

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= uri layout segment
HOST = $(shell rustc --print host-tuple)
COVERAGE := level=4 inline-8bit-counters pc-table trace-compares

# With --target, the flags spare build scripts and macros.
fuzz: export RUSTFLAGS := -Cpasses=sancov-module $(COVERAGE:%=-Cllvm-args=-sanitizer-coverage-%)
fuzz:
	cd fuzz && for name in $(FUZZ_TARGETS); do \
		mkdir -p corpus/$$name artifacts && \
		cargo run --features libfuzzer-sys/link_libfuzzer --target $(HOST) --bin $$name -- corpus/$$name seeds/$$name \
			-max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=artifacts/$$name- || exit; \
	done

lint: lint-fuzz
lint-fuzz:
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings

format: format-fuzz
format-fuzz:
	cargo fmt --manifest-path fuzz/Cargo.toml
