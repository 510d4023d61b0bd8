"""The example plug-in, which has its own memory and neither fp64 nor fp16.

Plug-ins load when a process starts, so these tests run in another, with some of other files.
"""

import numpy
import pytest
from support import ROOT, build_library, close, run_python, same

import ferrule as fr

SOURCE = ROOT / "examples/plugins/toy.c"
ALSO_ON_THE_PLUGIN = [
    "tools/test_user_elementwise.py",
    "tools/test_registry.py",
    "engine/test_tiles.py",
    "jit/test_examples.py",
]


@pytest.fixture
def modest(device):
    if {"fp64", "fp16"} & device.aspects:
        pytest.skip("the device has fp64 or fp16")
    return {"fr": fr, "numpy": numpy, "i": fr.asarray([1, 4, 9], fr.int32)}


def test_the_example_in_a_process_of_its_own(tmp_path):
    files = [__file__, *(str(ROOT / "tests/python" / name) for name in ALSO_ON_THE_PLUGIN)]
    options = ["-q", "-p", "no:cacheprovider", "--device=toy", "-k", "toy:accelerator"]
    output = run_python(
        f"import pytest; pytest.main({[*options, *files]})",
        FERRULE_PLUGINS=build_library(SOURCE, tmp_path),
    )
    summary = output.splitlines()[-1]
    assert "passed" in summary, output
    assert not any(word in summary for word in ("failed", "error", "skipped")), output


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [("size", "sizeof(fr_backend)", "size is 16 bytes"), ("version", "FR_BACKEND_VERSION", "n 16")],
)
def test_a_table_that_does_not_fit_is_refused(tmp_path, field, value, words):
    changed = tmp_path / "unfit.c"
    changed.write_text(SOURCE.read_text().replace(f".{field} = {value}", f".{field} = 16"))
    output = run_python(
        """
        import ferrule as fr
        print(fr.ones(2).sum())
        try:
            fr.Device("toy")
        except ValueError as error:
            print(error)
        """,
        FERRULE_PLUGINS=build_library(changed, tmp_path),
    )
    assert output.startswith("2.0") and "unfit.so" in output and words in output


def test_a_plugin_built_for_the_released_table_works(tmp_path):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        import ferrule as fr
        def total(power):
            return int(fr.sort(fr.arange(4, device="toy") ** power).sum())
        print(*ThreadPoolExecutor(3).map(total, [1, 2, 3]))
    """
    released = tmp_path / "released.c"
    header = ROOT / "tests/python/released/backend.h"
    released.write_text(f'#include "{header}"\n#include "{SOURCE}"\n')
    assert run_python(code, FERRULE_PLUGINS=build_library(released, tmp_path)) == "6 14 36"


def test_a_table_may_end_before_its_last_members(tmp_path):
    short = tmp_path / "short.c"
    ending = "offsetof(fr_backend, max_group_size), .max_group_size = (void *)1, .has_peers = 1"
    changes = {"sizeof(fr_backend)": ending, "*count = 1;": "*count = 2;"}
    text = SOURCE.read_text()
    for old, new in changes.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    short.write_text(text)
    code = """
        import ferrule as fr
        x = fr.arange(3, device="toy:0") + 1
        with fr.profile(show=False) as p:
            print(x.to_device("toy:1").tolist())
        print(sum(span.activity == "upload" for span in p.spans))
    """
    assert run_python(code, FERRULE_PLUGINS=build_library(short, tmp_path)) == "[1, 2, 3]\n1"


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("float64", "double"), ("complex128", "complex<double>"), ("float16", "half")],
)
def test_a_type_that_the_device_lacks_fails_at_the_call(device, modest, dtype, name):
    for call in [
        "fr.empty(2, dtype)",
        "fr.ones_like(i, dtype=dtype)",
        "fr.arange(3, dtype=dtype)",
        "fr.linspace(0, 1, dtype=dtype)",
        "fr.eye(2, dtype=dtype)",
        "fr.asarray(numpy.ones(2, dtype))",
        "fr.ones(2, dtype, device='cpu').to_device(i.device)",
        "i.astype(dtype)",
        "i.sum(dtype=dtype)",
        "fr.add(i, i, dtype=dtype)",
        "fr.elementwise('same', f'{dtype} x -> {dtype}', 'x')(i)",
    ]:
        with pytest.raises(TypeError, match=f"Device {device.name} does not support type '{name}'"):
            eval(call, {**modest, "dtype": dtype})


def test_the_default_float_is_float32(device, modest):
    assert device.default_float == fr.float32
    for expression, want in [
        ("fr.asarray([0.5]) + fr.zeros(1)", [0.5]),
        ("fr.linspace(0, 1, 3)", [0, 0.5, 1]),
        ("fr.arange(0, 1, 0.5)", [0, 0.5]),
        ("i / 2 + i * numpy.float64(0.5)", [1, 4, 9]),
        ("fr.sqrt(i.astype(fr.int8))", [1, 2, 3]),
        ("fr.concat([i, fr.ones(1)])", [1, 4, 9, 1]),
        ("i.mean()", 14 / 3),
        ("fr.sort(-fr.cumulative_sum(i * 0.5))", [-7, -2.5, -0.5]),
        ("fr.elementwise('half', 'T x, T y -> T', 'x * y')(i, 0.5)", [0.5, 2, 4.5]),
    ]:
        close(eval(expression, modest), numpy.asarray(want, "float32"))
    same(modest["i"] * 1j, [1j, 4j, 9j], "complex64")


def test_its_memory_is_out_of_the_hosts_reach(device, modest):
    with pytest.raises(ValueError, match="no 'shared' memory"):
        fr.ones(2, usm_type="shared")
    with pytest.raises(TypeError, match="asnumpy"):
        numpy.asarray(modest["i"])
    with pytest.raises(MemoryError, match=device.filter_string):
        fr.sync(fr.ones(device.memory_bytes + 1, fr.int8))
    same(modest["i"].to_device("cpu"), [1, 4, 9], "int32")
