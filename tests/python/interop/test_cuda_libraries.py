"""The table of cuSOLVER's, cuBLAS's and cuFFT's entry points, against an installed toolkit."""

import os
import re
from pathlib import Path

import pytest
from support import ROOT

import ferrule as fr
from ferrule._interop import cuda_libraries as libraries
from ferrule.linalg._cusolver import DATA_TYPES

INCLUDE = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
HEADERS = "cuda.h cublas_api.h cusolverDn.h cufft.h cufftXt.h".split()
HEADERS += ["cusolver_common.h", "library_types.h"]

# The letters that may stand for each C type; any other type is an int or an enum.
LETTERS = {
    r".*\[\]": "b",
    r"(cublas|cusolverDn)Handle_t": "hp",
    r"(int|cufftHandle|CUdevice) ?\*": "Ip",
    r"size_t ?\*": "Z",
    r"(\w+(Handle|Info|Params)_t|CUcontext) ?\*": "P",
    r".*\*|\w+(Info|Params|Stream)_t|CUcontext|CUstream": "p",
    r"int64_t|long long int|CUdeviceptr": "l",
    r"size_t": "z",
    r"signed char": "c",
}


@pytest.fixture(scope="module")
def declarations():
    if not all((INCLUDE / name).exists() for name in HEADERS):
        pytest.skip("the CUDA toolkit's headers are not installed")
    text = "".join((INCLUDE / name).read_text(errors="replace") for name in HEADERS)
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def letters_for(parameter):
    c_type = re.sub(r"\s*\w+(\[\])?$", r"\1", " ".join(parameter.split()))
    return next((found for form, found in LETTERS.items() if re.fullmatch(form, c_type)), "i")


def test_parameters_are_the_headers(declarations):
    prototypes = dict(re.findall(r"\b(cu\w+)\s*\(([^()]*)\)\s*;", declarations))
    for name, versioned in re.findall(r"#define (cuCtx\w+) +(\1_v2)\b", declarations):
        prototypes[versioned] = prototypes[name]
    for entry_points in libraries.ENTRY_POINTS.values():
        for name, letters in entry_points.items():
            for dtype in DATA_TYPES:
                parameters = prototypes[libraries.symbol(name, dtype)].split(",")
                assert len(parameters) == len(letters), name
                for parameter, letter in zip(parameters, letters, strict=True):
                    assert letter in letters_for(parameter), (name, parameter)


def test_constants_are_the_headers(declarations):
    def values(names):
        return [int(re.search(rf"\b{n}\s*=\s*(\w+)", declarations)[1], 0) for n in names.split()]

    for part in "MAJOR", "MINOR":
        ours = getattr(libraries, f"_COMPUTE_CAPABILITY_{part}")
        assert values(f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}") == [ours]
    assert values("CUSOLVER_STATUS_INVALID_VALUE") == [libraries._CUSOLVER_INVALID_VALUE]
    assert list(DATA_TYPES.values()) == values("CUDA_R_32F CUDA_R_64F CUDA_C_32F CUDA_C_64F")


def test_the_back_ends_constants_are_the_headers(declarations):
    ours = re.findall(r"\b(CU\w+) = (\d+)", (ROOT / "src/backend/cuda/driver.h").read_text())
    theirs = dict(re.findall(r"\b(CU\w+)(?:\s*=\s*| +)(0x\w+|\d+)\b", declarations))
    # The header leaves most of a tensor map's constants to be counted.
    checked = [(name, value) for name, value in ours if "TENSOR_MAP" not in name]
    assert checked and checked == [(name, str(int(theirs[name], 0))) for name, _ in checked]


@pytest.mark.parametrize(
    ("driver", "card", "advice"),
    [
        (13, 90, "pip install nvidia-cusolver, or install the toolkit of CUDA 13"),
        (13, 70, "pip install nvidia-cusolver-cu12, or install the toolkit of CUDA 12"),
        (12, 90, "pip install nvidia-cusolver-cu12, or install the toolkit of CUDA 12"),
        (11, 90, "too old"),
    ],
)
def test_a_missing_library_is_named_with_the_wheel_that_suits(monkeypatch, driver, card, advice):
    monkeypatch.setattr(libraries, "_paths", lambda file: [f"/absent/{file}"])
    with pytest.raises(fr.DeviceError, match=f"libcusolver: .*{advice}"):
        libraries.load.__wrapped__("cusolver", driver, card)
