#!/bin/sh
# Install what `build`, `test`, `release` or `lint` needs and this machine lacks. Where nothing is
# missing, it uses no network. Python's packages go into $VENV, which also sees those of python3.
set -eu
purpose=$1
venv=${VENV:-.venv}
missing=""

# need PACKAGE COMMAND...: Debian's package is missing if the command fails.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has_header() {
    echo "#include <$1>" | ${CC:-cc} -M -x c -
}

has_python_headers() {
    test -f "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

install_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Please install your system's equivalents of:$missing" >&2
        exit 1
    fi
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
}

make_venv() {
    python3 -m venv --system-site-packages --without-pip "$venv"
    # python3 may itself be in a virtual environment, whose packages the option above leaves out.
    packages=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    python3 -c 'import site; print(*site.getsitepackages(), sep="\n")' >"$packages/inherited.pth"
}

requirements() {
    "$venv/bin/python" - "$purpose" <<'END'
import sys, tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
print(*project["dependencies"], *project["optional-dependencies"].get(sys.argv[1], []), sep="\n")
END
}

need build-essential has_header stdio.h
need cmake command -v cmake
need python3-dev has_python_headers
need python3-pip python3 -c "import pip"
if [ "$purpose" = release ]; then
    need gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
    need libc6-dev-arm64-cross test -f /usr/aarch64-linux-gnu/include/stdio.h
    need qemu-user command -v qemu-aarch64
    need git command -v git
    purpose="test"
fi
case $purpose in
test)
    need ccache command -v ccache
    need pkgconf command -v pkg-config
    need clang command -v clang
    need musl-tools command -v musl-gcc
    need libamdhip64-dev test -f /usr/include/hip/hip_runtime.h
    need libcmocka-dev has_header cmocka.h
    need libopenblas0 python3 -c "import ctypes; ctypes.CDLL('libopenblas.so.0')"
    need ocl-icd-libopencl1 python3 -c "import ctypes; ctypes.CDLL('libOpenCL.so.1')"
    need oclgrind command -v oclgrind
    need pocl-opencl-icd sh -c 'ls "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd'
    ;;
lint)
    need clang-format command -v clang-format
    need clang-tidy command -v clang-tidy
    ;;
esac
[ -z "$missing" ] || install_debian_packages

[ -x "$venv/bin/python" ] || make_venv
installed="$venv/.installed-for-$purpose"
wanted=$(requirements)
if [ ! -f "$installed" ] || [ "$wanted" != "$(cat "$installed")" ]; then
    echo "$wanted" >"$installed.wanted"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$installed.wanted"
    mv "$installed.wanted" "$installed"
fi
