"""A kernel of each form under Oclgrind, which simulates a device and reports races and overruns."""

import shutil

import pytest
from support import ROOT, run_python

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")

# The sizes fill no vector, group or tile evenly.
SAMPLE = {
    "map": "xp.roll(x((37, 21)), 5, axis=1) * 2 + x(21)",
    "tile": "x((67, 70)).T + x((70, 67))",
    "row": "(lambda a: a - a.max(axis=1, keepdims=True))(x((9, 301))) + x((9, 45)).sum(1)[:, None]",
    "column": "x((301, 70)).sum(axis=0)",
    "split": "x(40001).sum()",
    "product": "x((37, 45)) @ x((29, 45)).T + x(29) + (x((21, 9)) @ x((9, 19))).max()",
    "scan": "xp.cumsum(x(9001))",
    "sort": "xp.concat([xp.sort(x((3, 45))).ravel(), xp.sort(x(5003))])",
}


def report_on(code, tmp_path, **variables):
    log = tmp_path / "log"
    run_python(
        code,
        launcher=["oclgrind", "--data-races", "--check-api", "--num-threads", "1", "--log", log],
        FERRULE_DEVICE="opencl",
        FERRULE_THREADS="1",  # Oclgrind crashes if two programs are built at once
        FERRULE_CACHE_DIR=str(tmp_path / "cache"),
        **variables,
    )
    return log.read_text()


@pytest.mark.parametrize("form", SAMPLE)
def test_no_race_or_overrun(form, tmp_path):
    code = f"""
        import sys, numpy, ferrule as fr
        from ferrule._base.settings import settings
        sys.path.append({str(ROOT / "tests/python")!r})
        from support import same, sample

        def compute(xp):
            x = lambda shape: xp.asarray(sample(shape, "float32"))
            return {SAMPLE[form]}

        with settings(chunk_scale=64):
            result = compute(fr)
        assert "Oclgrind" in result.device.name
        assert {form!r} in [kernel.form for kernel in fr.explain(result)], fr.explain(result)
        same(result, compute(numpy))
        """
    assert report_on(code, tmp_path) == ""


def test_users_barriers_folds_and_bad_indices(tmp_path):
    # Oclgrind lacks the instruction that its compiler makes of an integer's `%`.
    chosen = "opencl and (tree_reduction or folds or tiled or failed_item or histogram)"
    options = ["--device=opencl", "-k", chosen, "-p", "no:cacheprovider"]
    code = f"import pytest; assert pytest.main({[str(ROOT / 'tests/python/jit'), *options]}) == 0"
    assert report_on(code, tmp_path) == ""


def test_a_team_has_the_barriers_that_it_needs(tmp_path):
    chosen = "opencl and team and (overlap or reductions or gathers or temporar or fails or axes)"
    tests = str(ROOT / "tests/python/jit/test_array_statements.py")
    options = ["--device=opencl", "-k", chosen, "-p", "no:cacheprovider"]
    code = f"import pytest; assert pytest.main({[tests, *options]}) == 0"
    # Oclgrind cannot run llvm.assume or llvm.abs, which its own optimiser brings in.
    assert report_on(code, tmp_path, OCLGRIND_BUILD_OPTIONS="-cl-opt-disable") == ""


def test_faults_would_be_reported(tmp_path):
    code = """
        import ferrule as fr
        faulty = fr.register_operation("faulty", "T x -> T")
        faulty.register_kernel("out[0] = THREAD + x[1 << 20];", group_size=2)
        fr.sync(faulty(fr.array([1])))
        """
    report = report_on(code, tmp_path)
    assert "data race" in report and "Invalid read" in report
