"""Each way to install the package, into an empty environment outside the checkout."""

import re
import sys
import zipfile

import pytest
from commands import run
from manual import ROOT, blocks_of
from stand_ins.cuda import build_driver


def built(kind, folder):
    run(sys.executable, "-m", "build", f"--{kind}", "--outdir", folder, ROOT, cwd=folder)
    (package,) = folder.iterdir()
    return package


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return built("wheel", tmp_path_factory.mktemp("wheel"))


def install(requirement, folder):
    """Returns the new environment's folder of programs."""
    programs = folder / "environment" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent, cwd=folder)
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "install", "--no-compile", requirement, cwd=folder)
    return programs


def check_installation(requirement, folder):
    programs = install(requirement, folder)
    example = blocks_of(ROOT / "README.md", "python")[0].code
    checks = "print(fr.__file__, fr.get_include())"
    printed = run(programs / "python", "-c", f"{example}\n{checks}", cwd=folder, quiet=True)
    *shown, paths = printed.splitlines()
    assert shown and paths.count(str(folder)) == 2
    assert "native:cpu:0" in run(programs / "ferrule", "devices", cwd=folder)


def test_the_wheel(wheel, tmp_path):
    check_installation(wheel, tmp_path)


def test_the_wheel_has_the_whole_package_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
    sources = run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT / "python").split()
    wanted = {name for name in sources if name.startswith("ferrule/")}
    wanted |= {f"ferrule/include/ferrule/{path.name}" for path in ROOT.glob("include/ferrule/*")}
    (extension,) = (name for name in names - wanted if ".dist-info/" not in name)
    assert wanted <= names and re.fullmatch(r"ferrule/_core\..*\.so", extension)
    assert any(name.endswith("/LICENSE") for name in names)


@pytest.mark.release
def test_the_sdist(tmp_path, tmp_path_factory):
    check_installation(built("sdist", tmp_path_factory.mktemp("sdist")), tmp_path)


@pytest.mark.release
def test_the_last_commit_from_git(tmp_path):
    check_installation(f"git+{ROOT.as_uri()}", tmp_path)


@pytest.mark.release
def test_the_cuda_extra_brings_libraries_that_are_found(wheel, tmp_path):
    folder = tmp_path / "a [new] folder"
    folder.mkdir()
    programs = install(f"{wheel}[cuda]", folder)
    build_driver(tmp_path)
    program = """if True:
        import ferrule as fr
        fr.sync(fr.exp(fr.arange(100.0, device="cuda")))
        stack = fr.ones((2, 9, 9), device="cuda")
        for function in fr.linalg.det, fr.linalg.cholesky, fr.fft.fft:
            try:
                fr.sync(function(stack))
            except (fr.DeviceError, MemoryError) as error:  # no library works with this driver
                assert "cannot load" not in str(error) and "too old" not in str(error), error
        print(open("/proc/self/maps").read())
    """
    variables = {"LD_LIBRARY_PATH": str(tmp_path), "FERRULE_CACHE_DIR": str(tmp_path / "cache")}
    # A V100 under a driver for CUDA 13, whose own libraries have dropped it.
    variables |= {"STAND_IN_CARDS": "70", "STAND_IN_DRIVER": "13000", "FERRULE_THREADS": "1"}
    maps = run(programs / "python", "-c", program, cwd=tmp_path, **variables)
    found = re.findall(rf"{re.escape(str(folder))}/\S*/nvidia/\S*/lib(\w+)\.so", maps)
    assert {"nvrtc", "cublas", "cusolver", "cufft"} <= set(found)
