import pytest


def test_bench_measures_every_stage_beside_testpmd(wiremul, tiny_gpt2):
    report = wiremul.json("bench", "--model", tiny_gpt2, "--rounds", 1, "--seconds", 1)
    for figure in ("tx_mpps", "rx_mpps", "generation_mpps"):
        assert report[f"{figure}_over_peer"] == pytest.approx(report[figure] / report["testpmd_mpps"])
        assert report[figure] > 0
    assert report["register_tokens_per_second"] > 0
    assert report["round_trip_microseconds"] > 0


def test_bench_measures_one_row_alone(wiremul, tiny_gpt2):
    report = wiremul.json("bench", "--model", tiny_gpt2, "--rounds", 1, "--stage", "register")
    assert report["register_tokens_per_second"] > 0
    assert "tx_mpps" not in report


def test_bench_refuses_a_missing_model_before_measuring(wiremul, tmp_path):
    assert "missing" in wiremul.refusal("bench", "--model", tmp_path / "missing")
