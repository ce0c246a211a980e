"""The .npy reader and writer, judged by numpy."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

TOOL = Path(os.environ.get("WIREMUL_BUILD", Path(__file__).parents[2] / "build")) / "tests/tools/copy_npy"


def run_copy(folder, run=1000):
    return subprocess.run(
        [TOOL, folder / "in.npy", folder / "out.npy", str(run)], capture_output=True, text=True
    )


def assert_copies(folder, array, run=1000, version=None):
    with open(folder / "in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    result = run_copy(folder, run)
    assert result.returncode == 0, result.stderr
    expected = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
    np.testing.assert_array_equal(np.load(folder / "out.npy"), expected, strict=True)


@pytest.mark.parametrize("code", [*"?bhiqBHIQefdg"])
def test_every_type_in_either_byte_order_and_layout(tmp_path, code):
    dtype = np.dtype(code)
    random = np.random.default_rng(1)
    if dtype.kind == "f":
        array = random.standard_normal((5, 7)).astype(dtype)
        array[0, :4] = [np.inf, -np.inf, np.nan, np.finfo(dtype).smallest_subnormal]
    else:
        low, high = (0, 1) if code == "?" else (np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1))
        array = random.integers(low, high, (5, 7), dtype, endpoint=True)
        array[0, :2] = [low, high]
    for byte_order in "<>":
        for layout in "CF":
            assert_copies(tmp_path, array.astype(dtype.newbyteorder(byte_order), order=layout))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,), (9,), (70, 45), (3, 14, 37), (2, 3, 4, 5)])
def test_any_shape_in_fortran_order_in_runs_of_any_length(tmp_path, shape):
    array = np.arange(np.prod(shape), dtype=np.int32).reshape(shape).copy(order="F")
    for run in (7, 45, 1601, 10_000):
        assert_copies(tmp_path, array, run)


@pytest.mark.parametrize("major", [1, 2, 3])
def test_every_header_version(tmp_path, major):
    assert_copies(tmp_path, np.eye(3), version=(major, 0))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([1j]), "complex"),
        (np.array([None]), "objects"),
        (np.array(["text"]), "strings"),
        (np.array(["2020-01-01"], "datetime64[D]"), "dates"),
        (np.zeros(2, [("a", "i4"), ("b", "f8")]), "structured"),
        (np.array([1, 2**63], "<u8"), "uint64 above"),
        (np.array([1, 2**63], ">u8"), "uint64 above"),
    ],
)
def test_other_contents_are_refused_by_name(tmp_path, array, cause):
    np.save(tmp_path / "in.npy", array)
    assert cause in run_copy(tmp_path).stderr
    assert not (tmp_path / "out.npy").exists()


def test_an_archive_is_refused_by_name(tmp_path):
    with open(tmp_path / "in.npy", "wb") as file:
        np.savez(file, np.eye(2))
    assert ".npz" in run_copy(tmp_path).stderr
