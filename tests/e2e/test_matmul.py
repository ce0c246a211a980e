import numpy as np
import pytest

INT64_MAX = 2**63 - 1


@pytest.fixture
def operands(tmp_path):
    def save(w, x):
        np.save(tmp_path / "w.npy", w)
        np.save(tmp_path / "x.npy", x)
        return ["matmul", tmp_path / "w.npy", tmp_path / "x.npy", "-o", tmp_path / "y.npy"]

    return save


@pytest.fixture
def multiply(wiremul, operands):
    def run(w, x, *options):
        command = operands(w, x)
        report = wiremul.json(*command, *options)
        return np.load(command[-1]), report

    return run


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_the_papers_example_takes_24_frames(wiremul, examples, tmp_path):
    files = [examples / "paper_w.npy", examples / "paper_x.npy"]
    report = wiremul.json("matmul", *files, "-o", tmp_path / "y.npy", "--encoding", "COUNT")
    assert np.load(tmp_path / "y.npy").tolist() == [7, 7, 5, 5]
    assert (report["frames"], report["bytes"], report["resends"]) == (24, 24 * 60, 0)
    assert report["mode"] in ("processes", "threads")
    assert report["lanes"] >= 1


@pytest.mark.parametrize(
    ("encoding", "frames", "counter"),
    [
        ("count", "term    3:   3 x 60 bytes", "7 frames, 420 bytes"),
        ("length", "term    3:   1 x 66 bytes", "2 frames, 133 bytes"),
    ],
)
def test_explain_shows_terms_frames_counters_and_result(wiremul, examples, encoding, frames, counter):
    files = [examples / "paper_w.npy", examples / "paper_x.npy"]
    text = wiremul.run("matmul", *files, "--explain", "--encoding", encoding).stdout
    assert "y[0] 3 0 4 0" in " ".join(text.split())
    assert f"{frames} to 02:77:6d:" in text
    assert counter in text
    assert text.endswith("[7, 7, 5, 5]\n")


def test_a_large_matrix_with_int16_extremes_is_exact(multiply):
    random = np.random.default_rng(1)
    w = random.integers(-32768, 32768, (2880, 2880), dtype=np.int16)
    x = random.integers(-32768, 32768, 2880, dtype=np.int16)
    x[::2] = w[0] = -32768
    w[1] = 32767
    assert_same(multiply(w, x)[0], w.astype(np.int64) @ x.astype(np.int64))


@pytest.mark.parametrize("encoding", ["count", "length"])
def test_products_beyond_32_bits_are_exact(multiply, encoding):
    random = np.random.default_rng(2)
    w = random.integers(-(2**40), 2**40, (9, 7))
    x = random.integers(-(2**20), 2**20, (7, 3))
    assert_same(multiply(w, x, "--encoding", encoding, "--verify")[0], w @ x)


def test_results_reach_the_ends_of_int64(multiply):
    w = np.diag([INT64_MAX, -INT64_MAX, 2**62])
    assert multiply(w, [1, 1, -1])[0].tolist() == [INT64_MAX, -INT64_MAX, -(2**62)]


@pytest.mark.parametrize(("w_type", "x_type"), [("?", "u1"), (">i2", "<u4"), ("<u8", ">i8")])
def test_any_integer_type_and_order_with_many_vectors(multiply, w_type, x_type):
    random = np.random.default_rng(3)
    w = np.asfortranarray(random.integers(0, 100, (5, 6)).astype(w_type))
    x = np.asfortranarray(random.integers(0, 100, (6, 300)).astype(x_type))
    assert_same(multiply(w, x)[0], w.astype(np.int64) @ x.astype(np.int64))


@pytest.mark.parametrize(
    ("w_type", "x_type"),
    [("f2", "f2"), ("f2", "i1"), ("i2", "f2"), (">f4", "f4"), ("f4", "i4"), ("f8", "f2")],
)
def test_floats_have_numpys_type_and_keep_their_bound(multiply, w_type, x_type):
    random = np.random.default_rng(4)
    w = random.normal(0, 8, (40, 200)).astype(w_type)
    x = random.normal(0, 8, (200, 3)).astype(x_type)
    y, report = multiply(w, x)
    exact = w.astype(float) @ x.astype(float)
    assert y.dtype == (w @ x).dtype
    assert np.abs(y - exact).max() <= report["error_bound"] < 0.1 * exact.std()
    assert (y - exact).std() < 0.003 * exact.std()


def test_floats_of_any_range(multiply):
    random = np.random.default_rng(5)
    rows, columns, vectors = 10.0 ** random.integers(-100, 100, (3, 16))
    w, x = random.normal(size=(2, 16, 16))
    y, _ = multiply(rows[:, None] * w * columns, x / columns[:, None] * vectors, "--units", 1e6)
    np.testing.assert_allclose(y / rows[:, None] / vectors, w @ x, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_a_zero_input_gives_zeros_and_sends_nothing(multiply, dtype):
    y, report = multiply(np.ones((3, 4), dtype), np.zeros(4, dtype))
    assert_same(y, np.zeros(3, dtype))
    assert (report["frames"], report["error_bound"]) == (0, 0)


@pytest.mark.parametrize(
    ("w_shape", "x_shape", "dtype"),
    [((0, 3), (3,), int), ((2, 0), (0, 3), float), ((2, 3), (3, 0), int), ((3,), (3,), int)],
)
def test_empty_and_flat_shapes_are_as_in_numpy(multiply, w_shape, x_shape, dtype):
    w, x = np.ones(w_shape, dtype), np.ones(x_shape, dtype)
    assert_same(multiply(w, x)[0], np.asarray(w @ x))


@pytest.mark.parametrize(
    ("w", "x", "options", "cause"),
    [
        ([[2**62, 2**62]], [1, 1], [], "overflow int64"),
        ([[2**32]], [2**32], [], "overflow int64"),
        (np.ones((2, 3)), np.ones(2), [], "(2, 3)"),
        (np.ones((2, 2, 2)), np.ones(2), [], "axes"),
        (np.ones((2, 2)), 3.0, [], "axes"),
        (np.ones((2**20, 0)), np.ones((0, 2**20)), [], "limit"),
        ([[1.0, 2.0], [np.nan, 0]], [1, 1], [], "W holds NaN or Inf at row 1, column 0"),
        ([[1, 2]], [1, np.inf], [], "X holds NaN or Inf"),
        ([[1j]], [1], [], "complex"),
        (np.ones((20, 20)), np.ones(20), ["--explain"], "256"),
        ([[1]], [1], ["--encoding", "morse"], "morse"),
        ([[1]], [1], ["--set", "pipeline.lnes=1"], "lnes"),
        ([[1.0]], [1], ["--units", "nan"], "--units"),
    ],
)
def test_bad_input_is_refused_and_the_output_kept(wiremul, operands, tmp_path, w, x, options, cause):
    (tmp_path / "y.npy").write_text("kept")
    assert cause in wiremul.refusal(*operands(w, x), *options)
    assert (tmp_path / "y.npy").read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["w.npy", "x.npy", "y.npy"]


def test_bad_paths_are_refused(wiremul, operands, tmp_path):
    *command, _, output = operands(np.ones((9, 9)), np.ones(9))
    assert "-o" in wiremul.refusal(*command)
    assert "cannot write" in wiremul.refusal(*command, "-o", tmp_path / "absent/y.npy")
    command[1].write_bytes(command[1].read_bytes()[:-8])
    assert "w.npy" in wiremul.refusal(*command, "-o", output)


def test_a_dry_run_foresees_the_reads_of_counters(wiremul, operands):
    command = [*operands(np.ones((3000, 2), int), np.ones(2, int)), "--readout", "counters"]
    assert wiremul.json(*command, "--dry-run")["counter_reads"] == 3
    assert wiremul.json(*command)["counter_reads"] >= 3


def test_a_dry_run_estimates_and_writes_nothing(wiremul, examples, tmp_path):
    files = [examples / "paper_w.npy", examples / "paper_x.npy"]
    command = ["matmul", *files, "-o", tmp_path / "y.npy", "--encoding", "count", "--dry-run"]
    report = wiremul.json(*command, "--readout", "counters")
    assert (report["dry_run"], report["frames"], report["counter_reads"]) == (True, 24, 1)
    # Its 8 counters are in the smallest filter, and a read takes all 10 of that.
    assert report["projected_read_seconds"] == pytest.approx(0.75 + 10 * 0.0031)
    assert report["projected_line_rate_seconds"] == pytest.approx(24 * 84 * 8 / 40e9)
    assert not (tmp_path / "y.npy").exists()
