# make demo            run a NumPy program with python, and then with ferrule run
# make test            run the C and Python tests (or make test-c, make test-python)
# make test-packages   install the wheel and the C library elsewhere, and use them
# make test-release    the checks that are too slow for CI: the sdist, pip from git, ferrule[cuda],
#                      musl, and the C tests with Clang and for aarch64 (or make test-clang,
#                      test-aarch64)
# make test-long       search for faults: sanitizers, planted faults, many random programs
# make lint            check formatting, static analysis and types
# make format          format all code
# make build           build the package in place, for PYTHONPATH=python
#
# Each installs what it lacks: Debian's packages by apt, and Python's into $(VENV).

VENV ?= .venv
BUILD ?= build
JOBS ?= $(shell nproc)

PYTHON = $(abspath $(VENV))/bin/python
INSTALL = VENV=$(VENV) tools/install-missing.sh
WITH_PYTHON = -DFERRULE_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)
CONFIGURE = cmake -S . -B $(BUILD) $(WITH_PYTHON)
C_FILES = $(shell find include src python/ext tests examples bench -name '*.[ch]')
# Embedded files are compiled only at run time, or as part of the files that include them.
ANALYSED = $(shell find src python/ext examples -name '*.c' -not -path '*/kernels/*')

export CMAKE_GENERATOR ?= $(if $(shell command -v ninja),Ninja,Unix Makefiles)

# The wheel is made of the same objects as the tests, which ccache saves compiling twice.
export CC
test test-c test-python test-packages test-release test-clang test-aarch64: \
    export CMAKE_C_COMPILER_LAUNCHER = ccache

# The tests' kernels run for microseconds, so PoCL is asked to compile them quickly.
test test-c test-python: export POCL_WORK_GROUP_METHOD ?= loops
test test-c test-python: export POCL_WORK_GROUP_SPECIALIZATION ?= 0
# Tests run side by side, and NumPy's BLAS crawls when its threads have to share processors.
test-python: export OPENBLAS_NUM_THREADS ?= 1

# $(call TEST_C,FOLDER,OPTIONS): build everything with these CMake options, and run the C tests.
define TEST_C
cmake -S . -B $(1) -DFERRULE_TESTS=ON $(2)
cmake --build $(1) -j $(JOBS)
ctest --test-dir $(1) -j $(JOBS) --output-on-failure
endef

.PHONY: build demo test test-c test-python test-packages test-release test-clang test-aarch64
.PHONY: test-long test-address test-threads lint format clean
.NOTPARALLEL:

build:
	@$(INSTALL) build
	$(CONFIGURE) --log-level=WARNING
	cmake --build $(BUILD) -j $(JOBS) --target _core

demo: build
	$(PYTHON) examples/gravity.py
	PYTHONPATH=python $(PYTHON) -m ferrule run --device gpu,cpu examples/gravity.py

test: test-c test-python

test-c:
	@$(INSTALL) test
	$(call TEST_C,$(BUILD),$(WITH_PYTHON))

# The tests run on the devices that they find, so a missing OpenCL would go unnoticed.
test-python:
	@$(INSTALL) test
	@$(MAKE) --no-print-directory build
	PYTHONPATH=python $(PYTHON) -c "import ferrule; ferrule.Device('opencl')"
	PYTHONPATH=$(abspath python) $(PYTHON) -m pytest -q -n $(JOBS)

test-packages:
	@$(INSTALL) test
	$(PYTHON) -m pytest -q tests/packages -m "not release"

test-release: test-clang test-aarch64
	$(PYTHON) -m pytest -q tests/packages

test-clang:
	@$(INSTALL) release
	$(call TEST_C,$(BUILD)-clang,-DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-Werror)

test-aarch64:
	@$(INSTALL) release
	tools/fetch-aarch64-cmocka.sh $(BUILD)-aarch64/cmocka
	$(call TEST_C,$(BUILD)-aarch64,--toolchain cmake/aarch64.cmake \
	    -DCMAKE_PREFIX_PATH=$(abspath $(BUILD)-aarch64/cmocka/usr))

SANITIZE = PYTHON=$(PYTHON) JOBS=$(JOBS) tools/sanitize.sh
SEEDS ?= 0:100000

test-long: test-address test-threads build
	$(PYTHON) tools/plant_faults.py --jobs $(JOBS)
	PYTHONPATH=python:tests/python $(PYTHON) -m differential --seeds $(SEEDS) --processes $(JOBS)

test-address:
	@$(INSTALL) test
	$(SANITIZE) address,undefined ctest
	$(SANITIZE) address,undefined python -m pytest -q --device=native $(addprefix tests/python/,\
	    jit routines package/test_bad_input.py interop/test_dlpack.py engine/test_fusion.py \
	    functions/test_products.py)
	FERRULE_ISA=avx2 $(SANITIZE) address,undefined python -m pytest -q --device=native \
	    $(addprefix tests/python/,functions/test_sorting.py engine/test_schedules.py)
	$(SANITIZE) address,undefined python -m differential --seeds 0:3000 --processes $(JOBS)
	$(SANITIZE) address,undefined python -m differential --seeds 3000:3030 --processes $(JOBS) --native

# The test that is left out signals to a running kernel, which is a race by design.
test-threads:
	@$(INSTALL) test
	$(SANITIZE) thread ctest -R 'threads|sharing'
	$(SANITIZE) thread python -m pytest -q --device=native tests/python/engine \
	    tests/python/differential -k '(threads or a_loop_stops) and not while_a_loop_runs'

lint:
	@$(INSTALL) lint
	$(CONFIGURE) --log-level=WARNING
	@echo clang-format && clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m ruff check .
	$(PYTHON) -m mypy
	@echo clang-tidy && echo $(ANALYSED) | xargs -n 4 -P $(JOBS) clang-tidy -p $(BUILD) --quiet

format:
	@$(INSTALL) lint
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format .

clean:
	rm -rf $(BUILD) $(BUILD)-clang $(BUILD)-aarch64 build-address build-thread build-planted \
	    python/ferrule/_core*.so
