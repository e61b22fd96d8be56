# Short names for the CMake build. Everything lands in $(BUILD).
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all test bench clean

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target scopetab scopetab_cli

test:
	cmake -S . -B $(BUILD) -DSCOPETAB_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)
	cd $(BUILD) && ctest -j $(JOBS) --output-on-failure

bench:
	cmake -S . -B $(BUILD) -DSCOPETAB_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j 1 --target bench

clean:
	rm -rf $(BUILD)
