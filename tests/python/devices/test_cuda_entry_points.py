"""The lists of cuFFT's, cuBLAS's and cuSOLVER's entry points, against an installed toolkit."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT

INCLUDE = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
HEADERS = "cuda.h cublas_api.h cusolverDn.h cufft.h cufftXt.h".split()
HEADERS += ["cusolver_common.h", "library_types.h"]
LISTS = {
    name: header
    for header in sorted((ROOT / "src").rglob("*.h"))
    for name in re.findall(r"#define (FR_CU(?!DA_)\w+_ENTRY_POINTS)\(X\)", header.read_text())
}

# How each C type is passed; any other is an int or an enum.
PASSED_AS = {
    r".*(\*|\[\])|\w+(Handle|Info|Params|Stream)_t": "pointer",
    r"int64_t|long long( int)?|size_t": "64 bits",
    r"(signed )?char": "char",
    r"double": "double",
}


@pytest.fixture(scope="module")
def declarations():
    if not all((INCLUDE / name).exists() for name in HEADERS):
        pytest.skip("the CUDA toolkit's headers are not installed")
    text = "".join((INCLUDE / name).read_text(errors="replace") for name in HEADERS)
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def passed_as(parameter):
    c_type = re.sub(r"\s*\w+(\[\])?$", r"\1", " ".join(parameter.split()))
    return next((way for form, way in PASSED_AS.items() if re.fullmatch(form, c_type)), "int")


def prototypes(text):
    found = re.findall(r"\b(cu\w+)\s*\(([^()]*)\)\s*;", text)
    return {name: [passed_as(p) for p in parameters.split(",")] for name, parameters in found}


@pytest.mark.parametrize("name", LISTS)
def test_parameters_are_the_headers(declarations, name):
    program = f'#include "{LISTS[name]}"\n#define ROW(r, f, ...) f(__VA_ARGS__);\n@{name}(ROW)'
    command = ["cc", "-E", "-P", f"-I{ROOT}/src", f"-I{ROOT}/include", "-"]
    expanded = subprocess.run(command, input=program, capture_output=True, text=True, check=True)
    ours, theirs = prototypes(expanded.stdout.rpartition("@")[2]), prototypes(declarations)
    assert ours and ours == {function: theirs.get(function) for function in ours}


@pytest.mark.parametrize("header", sorted(set(LISTS.values())), ids=lambda header: header.name)
def test_constants_are_the_headers(declarations, header):
    def constants(text):
        found = re.findall(r"\b(CU[A-Z]\w+)(?:\s*=\s*| +)(-?(?:0x\w+|\d+))\b", text)
        return {name: int(value, 0) for name, value in found}

    ours, theirs = constants(header.read_text()), constants(declarations)
    assert ours and ours == {name: theirs.get(name) for name in ours}


def test_the_back_ends_constants_are_the_headers(declarations):
    ours = re.findall(r"\b(CU\w+) = (\d+)", (ROOT / "src/backend/cuda/driver.h").read_text())
    theirs = dict(re.findall(r"\b(CU\w+)(?:\s*=\s*| +)(0x\w+|\d+)\b", declarations))
    # The header leaves most of a tensor map's constants to be counted.
    checked = [(name, value) for name, value in ours if "TENSOR_MAP" not in name]
    assert checked and checked == [(name, str(int(theirs[name], 0))) for name, _ in checked]
