# Short names for the CMake build. Everything lands in $(BUILD). See docs/install.md.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# With SETUP=name, missing packages are only named.
SETUP ?= install

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
compile = cmake --build "$(BUILD)" -j $(JOBS)

# The targets share one build folder, and benchmarks need the machine to themselves.
.NOTPARALLEL:
.PHONY: all demo everything test check-docs bench clean

all:
	@scripts/setup name build
	$(configure)
	$(compile) --target scopetab_product

demo:
	@scripts/setup $(SETUP) build
	$(configure)
	$(compile) --target scopetab_product
	$(compile) --target demo

# The product with its tests, examples and benchmarks: built, not run.
everything:
	@scripts/setup $(SETUP) build test
	$(configure) -DSCOPETAB_TESTS=ON
	$(compile)

test: everything
	cd "$(BUILD)" && ctest -j $(JOBS) --output-on-failure --no-tests=error

check-docs: everything
	python3 scripts/check_examples.py --build "$(BUILD)"

bench: everything
	@scripts/setup $(SETUP) bench
	cmake --build "$(BUILD)" -j 1 --target bench

clean:
	rm -rf "$(BUILD)"
