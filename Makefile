# Short names for the usual CMake commands. Each first installs the system packages that it lacks.
#
#   make            build/sigmill and the libraries
#   make demo       filter a synthetic recording, print the speed and draw it
#   make test       the C and Python tests
#   make test-full  those, with the slow cases too
#   make wheel      the Python package, with the libraries that it needs, in build/dist
#   make install    to PREFIX
#
# OPTIONS goes to CMake, as in OPTIONS=-DSIGMILL_WERROR=ON.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
TEST_SECONDS ?= 600
VENV := build/venv
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-full wheel install clean test-programs
.NOTPARALLEL:

all:
	@scripts/setup build
	cmake -S . -B $(BUILD) -DSIGMILL_TESTS=OFF $(OPTIONS)
	cmake --build $(BUILD) -j $(JOBS)

demo: all
	@scripts/demo $(BUILD)

test-programs:
	@scripts/setup build test
	cmake -S . -B $(BUILD) -DSIGMILL_TESTS=ON $(OPTIONS)
	cmake --build $(BUILD) -j $(JOBS)

test: export XDG_CACHE_HOME = $(abspath $(BUILD))/cache
test: export SIGMILL_BUILD = $(abspath $(BUILD))
test: test-programs $(VENV)/installed
	cd $(BUILD) && ctest --verbose --no-tests=error --timeout $(TEST_SECONDS) -j $(JOBS)
	$(VENV)/bin/pytest -n $(JOBS)

test-full:
	SIGMILL_TEST_FULL=1 $(MAKE) test TEST_SECONDS=7200

$(VENV)/installed: tests/python/requirements.txt
	@scripts/setup test
	@echo "Installing the Python test tools in $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

wheel: $(VENV)/wheel-tools
	@scripts/setup build blas
	cmake -S . -B $(BUILD) -DSIGMILL_PYTHON=ON $(OPTIONS)
	cmake --build $(BUILD) -j $(JOBS) --target sigmill_wheel
	PATH="$(abspath $(VENV))/bin:$$PATH" scripts/wheel $(BUILD) $(BUILD)/dist

$(VENV)/wheel-tools: cmake/wheel-requirements.txt
	@scripts/setup wheel
	@echo "Installing the tools for wheels in $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
