"""Building the stand-ins for NVIDIA's driver, NVRTC and cuFFT."""

import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]

_OF_12_6 = "50,52,53,60,61,62,70,72,75,80,86,87,89,90"
ARCHITECTURES = {
    "12.6": _OF_12_6,
    "12.9": f"{_OF_12_6},100,101,103,120,121",
    "13.0": "75,80,86,87,88,89,90,100,103,110,120,121",
}


def _build(source, library, *flags):
    library.parent.mkdir(parents=True, exist_ok=True)
    includes = f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"
    options = "-shared", "-fPIC", f"-Wl,-soname,{library.name}", *includes, *flags
    subprocess.run(["cc", *options, HERE / source, "-o", library], check=True)
    return library.parent


def build_driver(folder):
    return _build("cuda_driver.c", folder / "libcuda.so.1")


def build_nvrtc(folder, version):
    major, minor = version.split(".")
    macros = f"-DMAJOR={major}", f"-DMINOR={minor}", f"-DARCHITECTURES={ARCHITECTURES[version]}"
    return _build("nvrtc.c", folder / f"libnvrtc.so.{major}", *macros)


def build_cufft(folder, version):
    return _build("cufft.c", folder / f"libcufft.so.{version}", f"-DVERSION={version}")
