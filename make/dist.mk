# The packages, and the slow tests of each way to install.

.PHONY: dist wheel dist-check

# The SDK archive is a prefix, as `make install` leaves it.
SDK = roplat-sdk-$(VERSION)-linux-$(shell uname --machine)
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

export MATURIN_NO_MISSING_BUILD_BACKEND_WARNING := 1

dist: wheel
	$(BIN)/maturin sdist --out dist
	rm -rf build/$(SDK)
	$(MAKE) install PROFILE=$(PROFILE) PREFIX=build/$(SDK)
	cp LICENSE-* build/$(SDK)
	tar --create --gzip --owner=0 --group=0 --file dist/$(SDK).tar.gz --directory build $(SDK)

wheel: $(TOOLS)
	rm -f dist/*.whl
	$(BIN)/maturin build --profile $(PROFILE) --interpreter $(BIN)/python --out dist

dist-check: dist $(TEST_TOOLS)
	ROPLAT_PROFILE=$(PROFILE) CARGO_TARGET_DIR='$(TARGET)' $(BIN)/pytest --quiet \
		-o faulthandler_timeout=3600 roplat_cpp/tests/dist_check.py
