import numpy as np
import pytest
from precision_study import compare

pytestmark = pytest.mark.real_model

MODEL = "openai-community/gpt2"
TEXT = (
    "The harbour was quiet that morning, and the few boats that had gone out before dawn were still at sea."
)


def test_the_capital_of_france(wiremul):
    report = wiremul.json("generate", "--model", MODEL, "--prompt", "The capital of France is", "-n", 6)
    assert report["prompt_tokens"] == [464, 3139, 286, 4881, 318]
    assert report["text"] == " the capital of the French Republic"
    assert report["network_share"] == 1
    assert 100e6 < report["frames_per_token"] < 130e6


def test_logits_are_within_the_standard_limit_of_transformers(wiremul, tmp_path):
    from judges.expected_logits import expected_logits

    (tmp_path / "text.txt").write_text(TEXT)
    options = ["--file", tmp_path / "text.txt", "--max-tokens", 16, "--logits", tmp_path / "logits.npy"]
    report = wiremul.json("perplexity", "--model", MODEL, *options)
    judge = expected_logits(MODEL, TEXT, max_tokens=16)
    totals = compare(MODEL, "standard", report, np.load(tmp_path / "logits.npy"), judge)

    assert totals.divergence / 16 < 0.001
    assert report["perplexity"] == pytest.approx(np.exp(totals.judge_surprise / 15), rel=0.01)
    # The float reference stands in for transformers in what `perplexity` reports.
    assert report["kl"] == pytest.approx(totals.divergence / 16, rel=0.02)
    assert report["reference_perplexity"] == pytest.approx(np.exp(totals.judge_surprise / 15), rel=1e-3)
