# Short names for the CMake build. Everything lands in $(BUILD). See docs/install.md.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# With SETUP=name, missing packages are only named.
SETUP ?= install

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
prefix = $(shell realpath -ms -- "$(patsubst ~/%,$(HOME)/%,$(PREFIX))")
compile = cmake --build "$(BUILD)" -j $(JOBS)

# The targets share one build folder, and benchmarks need the machine to themselves.
.NOTPARALLEL:
.PHONY: all demo soak everything test check-docs check-pytorch check-gpu bench clean
.PHONY: bench-peers install package check-packages check-release check-abi abi-baseline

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
	python3 scripts/check_links.py
	python3 scripts/check_examples.py --build "$(BUILD)"

check-gpu: all
	SCOPETAB_TEST_BUILD="$(abspath $(BUILD))" $(or $(PYTHON),python3) -B tests/cuda/gpu/check.py \
		$(if $(ONLY),-k $(ONLY))

soak: everything
	cmake --build "$(BUILD)" --target soak

# Compares --compat pytorch with a live PyTorch, which PYTHON must be able to import.
check-pytorch: everything
	python3 -B scripts/check_pytorch_releases.py "$(BUILD)" "$(BUILD)/pytorch" $(PYTHON)

bench: everything
	@scripts/setup $(SETUP) bench
	cmake --build "$(BUILD)" -j 1 --target bench

bench-peers:
	@scripts/setup $(SETUP) build test peers
	@bench/peers/install-conda $(SETUP) "$(BUILD)/conda"
	$(configure) -DSCOPETAB_TESTS=ON
	$(compile) --target bench-peers

install: all
	cmake --install "$(BUILD)" --prefix "$(prefix)"
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then \
		case "$(prefix)" in /usr | /usr/local) ldconfig ;; esac; fi

package:
	@scripts/setup $(SETUP) build package
	$(configure)
	$(compile) --target scopetab_product
	cd "$(BUILD)" && cpack

# Tries the tarball, the .deb, pip and FetchContent outside the checkout. pip needs its index.
check-packages: package
	@scripts/setup $(SETUP) test ci
	SCOPETAB_TEST_BUILD="$(abspath $(BUILD))" PYTHONPATH=tests/support \
		python3 -B tests/release/check_packages.py

# Builds the first release from the history, and tries its programs and files with today's.
check-release: everything
	SCOPETAB_TEST_BUILD="$(abspath $(BUILD))" PYTHONPATH=tests/support \
		python3 -B tests/release/check_first_release.py

check-abi: all
	@scripts/setup $(SETUP) ci
	scripts/abi check "$(BUILD)/libscopetab.so"

abi-baseline: all
	@scripts/setup $(SETUP) ci
	scripts/abi renew "$(BUILD)/libscopetab.so"

clean:
	rm -rf "$(BUILD)"
