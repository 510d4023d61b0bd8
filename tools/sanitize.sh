#!/bin/sh
# Run a command with ferrule built under sanitizers, which stop it at the first fault.
#
#   tools/sanitize.sh address,undefined ctest               the C tests
#   tools/sanitize.sh thread python -m pytest tests/...     anything in Python
set -eu
sanitizers=$1 program=$2
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build-${sanitizers%%,*}
python=${PYTHON:-$root/.venv/bin/python}

build() {
    cmake -S "$root" -B "$build" --log-level=WARNING -DFERRULE_SANITIZE="$sanitizers" \
        -DFERRULE_TESTS=ON -DFERRULE_PYTHON=ON -DPython_EXECUTABLE="$python" >/dev/null
    cmake --build "$build" -j "${JOBS:-$(nproc)}" --target "$1"
}

export FERRULE_CACHE_DIR="$build/kernel_cache"
# The leak checker misreads the thread-local data of libraries that are loaded late, and crashes.
export ASAN_OPTIONS=allocator_may_return_null=1:abort_on_error=1:intercept_tls_get_addr=0
export LSAN_OPTIONS="suppressions=$root/tools/sanitizer-suppressions.txt:print_suppressions=0"
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:abort_on_error=1
export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:die_after_fork=0
export TSAN_OPTIONS="$TSAN_OPTIONS:suppressions=$root/tools/race-suppressions.txt"

if [ "$program" = ctest ]; then
    build all
    exec ctest --test-dir "$build" -j "${JOBS:-$(nproc)}" --output-on-failure "$@"
fi

build _core
rm -rf "$build/python"
mkdir "$build/python"
cp -Rs "$root/python/ferrule" "$build/python"
ln -sf "$build"/_core*.so "$build/python/ferrule"

export PYTHONPATH="$build/python:$root/tests/python"
export PYTEST_ADDOPTS="--capture=sys -o pythonpath=$root/bench"
export PYTHONMALLOC=malloc
export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 # Python frees little at exit
export FERRULE_ISA=${FERRULE_ISA:-baseline}      # the loops that are instrumented

# Python itself is not instrumented, so it gets the sanitizers' libraries first. The compiler, which
# they would only slow, does not.
export FERRULE_CC="$build/cc"
[ -x "$FERRULE_CC" ] || printf '#!/usr/bin/env -S -u LD_PRELOAD sh\nexec cc "$@"\n' >"$FERRULE_CC"
chmod +x "$FERRULE_CC"
LD_PRELOAD=$(ldd "$build"/_core*.so | awk '/san\.so/ { printf "%s ", $3 }') exec "$python" "$@"
