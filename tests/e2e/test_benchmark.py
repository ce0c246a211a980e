"""scripts/benchmark: its arithmetic and tables, and its ways of measuring on small work. Nothing is timed."""

from measuring.program import Wiremul
from speed import breadth, targets
from speed.scoreboard import Scoreboard


def test_medians_are_held_against_their_targets(tmp_path):
    scoreboard = Scoreboard(
        [
            {"testpmd_mpps": t, "tx_mpps": tx, "rx_mpps": 80, "round_trip_microseconds": 100}
            | {"register_tokens_per_second": 30}
            for t, tx in ((40, 100), (10, 500), (41, 90))
        ]
    )
    assert scoreboard.text().splitlines()[2:] == [
        "| T: `dpdk-testpmd` on one core | 40 Mpps | 10 to 41 |  |  |",
        "| One TX worker | 100 Mpps | 90 to 500 | 2.50 | ≥ 3: **missed** |",
        "| One RX counter | 80 Mpps | 80 to 80 | 2.00 | ≥ 2: met |",
        "| `register`, GPT-2 float32 | 30 tokens/s | 30 to 30 |  | ≥ 0.75: no peer |",
        "| A 4 by 4 job, there and back | 100 µs | 100 to 100 |  | ≤ 50: **missed** |",
    ]
    scoreboard.plot(tmp_path / "plot.svg")
    assert "0.83" in (tmp_path / "plot.svg").read_text()


def test_a_case_under_half_of_its_neighbours_stands_out():
    rates = {"slow": 4.9, "usual": 10, "quick": 12}
    cases = [breadth.Case(what, lambda *_, rate=rate: rate, ("length",)) for what, rate in rates.items()]
    assert breadth.measure_group(None, "Work", cases).splitlines()[2:] == [
        "| slow | **4.9** |",
        "| usual | 10 |",
        "| quick | 12 |",
    ]


def test_each_way_of_measuring_gives_a_rate(wiremul, tiny_gpt2, tmp_path):
    program = Wiremul(wiremul.path, tmp_path)
    assert breadth.generation(lambda: tiny_gpt2)(program, "length") > 0
    assert breadth.product(breadth.dense(20, 30, 2))(program, "register") > 0
    assert breadth.request("/v1/matmul", breadth.npy_pair, tiny_gpt2)(program, "register") > 0


def test_every_peer_has_a_row():
    assert {row.peer for row in targets.ROWS} - {None} <= {row.key for row in targets.ROWS}
