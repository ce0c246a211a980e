"""`matmul --weights switch`."""

import struct

import numpy as np
import pytest
from standalone_switch import CHAIN_OF_TWO, standalone_lab

ENCODINGS = ["length", "count"]
RANDOM = np.random.default_rng


@pytest.fixture
def command(tmp_path):
    def command(w, x):
        np.save(tmp_path / "w.npy", w)
        np.save(tmp_path / "x.npy", x)
        return [
            "matmul",
            tmp_path / "w.npy",
            tmp_path / "x.npy",
            "-o",
            tmp_path / "y.npy",
            "--weights",
            "switch",
        ]

    return command


@pytest.fixture
def multiply(wiremul, command, tmp_path):
    """Checks the product, and gives the report."""

    def multiply(w, x, *options):
        report = wiremul.json(*command(w, x), *options)
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), w.astype(np.int64) @ x, strict=True)
        return report

    return multiply


def frames_in(pcap):
    """Each frame's addresses, tag and length. The stamp that follows them holds only sequence numbers."""
    data, at, frames = pcap.read_bytes(), 24, []
    while at < len(data):
        saved, length = struct.unpack_from("<II", data, at + 8)
        frame = data[at + 16 : at + 16 + saved]
        assert not any(frame[32:])
        frames.append((frame[:18], length))
        at += 16 + saved
    return frames


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_signed_matrices_are_exact_up_to_the_limits(wiremul, command, multiply, encoding):
    w, x = RANDOM(1).integers(-7, 8, (6, 90)), RANDOM(2).integers(-300, 300, (90, 3))
    w[0, :2], w[1], x[:2, 0], x[:, 1] = (255, -255), 0, (2**23, 1 - 2**23), 0
    report = multiply(w, x, "--encoding", encoding, "--verify")
    assert report["counters"] <= 16 + 4 * 6 < report["tcam_terms"] / 10
    assert wiremul.json(*command(w, x), "--encoding", encoding, "--dry-run")["frames"] == report["frames"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_frames_do_not_depend_on_the_weights(multiply, tmp_path, encoding):
    x, captures = np.array([3, -2, 0, 17]), []
    for w in (RANDOM(3).integers(-128, 128, (3, 4), dtype=np.int8), np.zeros((3, 4), np.int8)):
        multiply(w, x, "--encoding", encoding, "--pcap", tmp_path / "frames.pcap")
        captures.append(frames_in(tmp_path / "frames.pcap"))
    assert captures[0] and captures[0] == captures[1]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_lost_and_doubled_frames_are_sent_again(multiply, encoding):
    w, x = RANDOM(4).integers(-7, 8, (16, 24)), RANDOM(5).integers(-3, 4, (24, 2))
    faults = ["--set", "soft_switch.drop=0.004", "--set", "soft_switch.duplicate=0.004"]
    assert multiply(w, x, "--encoding", encoding, *faults)["resends"] > 0


def test_the_largest_matrix_fits_and_one_more_term_does_not(wiremul, command, multiply):
    w, x = np.ones((4, 319), np.int8), np.arange(319)
    assert multiply(w, x)["tcam_terms"] == 1280
    w[3, 0] = 3
    assert "first 3 rows would fit, or 1276 weights" in wiremul.refusal(*command(w, x))


def test_only_the_switch_that_holds_the_weights_is_changed(multiply, tmp_path):
    with standalone_lab(tmp_path, CHAIN_OF_TWO) as lab:
        before = lab.switches["sw2"].committed()
        multiply(np.array([[1, -2], [0, 5]]), np.array([7, -9]), "--config", lab.config)
        assert sum("source-mac-address" in line for line in lab.switches["sw1"].committed()) == 4
        assert lab.switches["sw2"].committed() == before


@pytest.mark.parametrize(
    ("w", "x", "options", "cause"),
    [
        ([[1.0]], [1], [], "W holds floats"),
        ([[1]], [1.0], [], "X holds floats"),
        ([[1, -256]], [1, 1], [], "W[0,1] is -256"),
        ([[1]], [2**23 + 1], [], "scale X down"),
        ([[0]] * 2049, [1], [], "at most 2048 by 2048"),
        ([[1]], [1], ["--readout", "forward"], "leave out --readout"),
        ([[1]], [1], ["--explain"], "--explain"),
    ],
)
def test_the_rest_is_refused(wiremul, command, w, x, options, cause):
    assert cause in wiremul.refusal(*command(w, x), *options)
