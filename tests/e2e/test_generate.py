"""generate, perplexity and tokenize, on a tiny GPT-2."""

import json
import shutil
import signal

import numpy as np
import pytest
from judges.tiny_tokenizer import END_TOKEN, VOCABULARY
from safetensors.numpy import load_file, save_file

PROMPT = "In the rain"
TEXT = "A switch counts frames, and a count is a sum. " * 3


@pytest.fixture
def generate(tiny_gpt2):
    return ["generate", "--model", tiny_gpt2, "--prompt", PROMPT, "-n", 8]


@pytest.fixture
def text_file(tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    return tmp_path / "text.txt"


@pytest.fixture
def perplexity(tiny_gpt2, text_file):
    return ["perplexity", "--model", tiny_gpt2, "--file", text_file, "--max-tokens", 40]


@pytest.fixture
def model_copy(tiny_gpt2, tmp_path):
    return shutil.copytree(tiny_gpt2, tmp_path / "model")


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_streamed_text_and_json_agree_with_the_host_reference(wiremul, reference, generate):
    report = wiremul.json(*generate, "--verify")
    assert report["tokens"] == reference.json(*generate)["tokens"]
    assert (len(report["tokens"]), report["stop"], report["network_share"]) == (8, "length", 1)
    assert min(report[key] for key in ["frames", "seconds", "tokens_per_second", "verified_jobs"]) > 0

    done = wiremul.run(*generate)
    assert done.stdout == report["text"] + "\n"
    for phrase in ["tokens/s", "Mpps", "resends", "projected", "14.2 Mpps NIC", "40GbE", "100%"]:
        assert phrase in done.stderr
    assert "\033" not in done.stderr


def test_greedy_tokens_are_the_best_logits(wiremul, generate, tiny_gpt2, tmp_path):
    (tmp_path / "prompt.txt").write_text(PROMPT)
    logits = tmp_path / "logits.npy"
    scored = wiremul.json("perplexity", "-m", tiny_gpt2, "-f", tmp_path / "prompt.txt", "--logits", logits)
    report = wiremul.json(*generate, "-n", 1)
    assert report["prompt_tokens"] == scored["tokens"]
    assert report["tokens"] == [np.load(logits)[-1].argmax()]


def test_a_reported_seed_repeats_a_sample(wiremul, generate):
    sample = [*generate, "--temperature", 3, "--top-k", 200, "--top-p", 0.99]
    first = wiremul.json(*sample)
    assert wiremul.json(*sample, "--seed", first["seed"])["tokens"] == first["tokens"]
    assert wiremul.json(*sample, "--seed", 1)["tokens"] != wiremul.json(*sample, "--seed", 2)["tokens"]


def test_generation_stops_when_the_context_is_full(wiremul, generate):
    report = wiremul.json(*generate, "-n", 50, "--context", 12)
    assert (len(report["prompt_tokens"] + report["tokens"]), report["stop"]) == (13, "context")


def test_generation_stops_at_an_end_token(wiremul, generate, model_copy):
    tensors = load_file(model_copy / "model.safetensors")
    tensors["wte.weight"][END_TOKEN] = 100 * tensors["ln_f.bias"]
    tensors["ln_f.weight"][:] = 0
    save_file(tensors, model_copy / "model.safetensors")
    report = wiremul.json(*generate, "--model", model_copy)
    assert (report["tokens"], report["text"], report["stop"]) == ([END_TOKEN], "", "end_token")


def test_offload_matmul_keeps_the_small_sums_on_the_host(wiremul, generate):
    report = wiremul.json(*generate, "--offload", "MatMul")
    assert 0.9 < report["network_share"] < 1
    assert report["frames"] < wiremul.json(*generate)["frames"]


def test_layer_statistics_follow_the_float_model(wiremul, generate):
    report = wiremul.json(*generate, "--layer-stats", "--prompt", TEXT[:50])
    assert len(report["layer_means"]) == len(report["layer_deviations"]) == 2
    assert all(0.999 < correlation < 1 for correlation in report["layer_correlations"])


@pytest.mark.parametrize("options", [[], ["--encoding", "count"], ["--precision", "fast"]])
def test_a_dry_run_is_near_the_real_one(wiremul, reference, generate, options):
    estimate = wiremul.json(*generate, *options, "--dry-run")
    assert estimate["dry_run"] and "text" not in estimate
    assert estimate["frames"] == pytest.approx(reference.json(*generate, *options)["frames"], rel=0.25)


def test_perplexity_is_that_of_its_logits_in_windows(wiremul, perplexity, tmp_path):
    report = wiremul.json(*perplexity, "--context", 25, "--logits", tmp_path / "logits.npy")
    logits = np.load(tmp_path / "logits.npy")
    assert (logits.shape, logits.dtype) == ((40, VOCABULARY), np.float32)
    surprises = np.logaddexp.reduce(logits, axis=1)[:-1] - logits[np.arange(39), report["tokens"][1:]]
    assert report["perplexity"] == pytest.approx(np.exp(surprises.mean()), rel=1e-5)
    assert report["perplexity"] == pytest.approx(report["reference_perplexity"], rel=0.02)

    wiremul.run(*perplexity, "--logits", tmp_path / "whole.npy")
    whole = np.load(tmp_path / "whole.npy")
    assert (whole[:25] == logits[:25]).all() and (whole[25:] != logits[25:]).any()


def test_presets_trade_frames_for_divergence(wiremul, perplexity):
    fine, standard, fast, paper = (
        wiremul.json(*perplexity, "--precision", preset) for preset in ["Fine", "standard", "FAST", "paper"]
    )
    assert 0 < fine["kl"] < standard["kl"] < fast["kl"] < paper["kl"]
    assert fine["frames"] > standard["frames"] > max(fast["frames"], paper["frames"])
    one_pass = wiremul.json(*perplexity, "--precision", "fast", "--gelu-threshold", 0)
    assert standard["frames"] > one_pass["frames"] > paper["frames"]
    assert one_pass["frames"] > fast["frames"]
    assert [run["head"] for run in (standard, fast)] == ["full", "shortlist"]
    assert fine["top1_agreement"] > paper["top1_agreement"]


def test_a_shortlist_saves_frames_and_keeps_the_best_logits(wiremul, perplexity, tmp_path):
    full = wiremul.json(*perplexity, "--logits", tmp_path / "full.npy")
    shortlist = ["--head", "shortlist", "--shortlist-rows", 64, "--verify"]
    short = wiremul.json(*perplexity, *shortlist, "--logits", tmp_path / "short.npy")
    assert short["frames"] < full["frames"]
    assert (np.load(tmp_path / "short.npy").max(axis=1) == np.load(tmp_path / "full.npy").max(axis=1)).all()


def test_tokenize_drops_a_bom_and_keeps_line_ends(wiremul, tiny_gpt2, text_file):
    command = ["tokenize", "--model", tiny_gpt2, "--file", text_file]
    text_file.write_bytes(b"\xef\xbb\xbfx\r\ny")
    done = wiremul.run(*command)
    assert done.stdout == "120 13 10 121\n" and "CRLF" in done.stderr
    text_file.write_bytes(b"")
    assert wiremul.json(*command)["tokens"] == []
    text_file.write_text("x", encoding="utf-16")
    assert "UTF-8" in wiremul.refusal(*command)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--prompt", ""], "empty"),
        (["--prompt", b"caf\xe9"], "UTF-8"),
        (["--prompt", "x" * 129], "129 tokens, but the context holds 128"),
        (["--context", 4], "raise --context"),
        (["--context", 129], "128"),
        (["--model", "./absent"], "absent"),
        (["-n", -1], "--tokens"),
        (["--temperature", "nan"], "--temperature"),
        (["--top-p", 1.5], "--top-p"),
        (["--precision", "exact"], "fine"),
        (["--precision", "paper", "--units", 4], "--units"),
        (["--shortlist-rows", 4], "--head shortlist"),
        (["--dry-run", "--verify"], "--dry-run"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_options_are_refused(wiremul, generate, options, cause):
    assert cause in wiremul.refusal(*generate, *options)


def test_usage(wiremul):
    assert "generate" in wiremul.refusal()
    assert "generat" in wiremul.refusal("generat")
    assert "--model" in wiremul.refusal("generate", "--prompt", "x")
    assert "--explain" in wiremul.run("matmul", "--help").stdout


def truncate(model):
    (model / "model.safetensors").write_bytes((model / "model.safetensors").read_bytes()[:-100])


def spoil(name, value):
    def change(model):
        tensors = load_file(model / "model.safetensors")
        tensors[name].flat[5] = value
        save_file(tensors, model / "model.safetensors")

    return change


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (truncate, "model.safetensors"),
        (lambda model: edit_json(model / "config.json", n_embd=32), "shape"),
        (lambda model: edit_json(model / "config.json", n_layer=3), "h.2."),
        (spoil("h.1.mlp.c_fc.weight", np.nan), "NaN or Inf"),
        (spoil("h.0.attn.c_proj.bias", np.inf), "NaN or Inf"),
        (spoil("wte.weight", -np.inf), "NaN or Inf"),
    ],
)
def test_a_bad_model_is_refused_and_the_output_kept(wiremul, perplexity, model_copy, tmp_path, damage, cause):
    damage(model_copy)
    (tmp_path / "logits.npy").write_text("kept")
    assert cause in wiremul.refusal(*perplexity, "--model", model_copy, "--logits", tmp_path / "logits.npy")
    assert (tmp_path / "logits.npy").read_text() == "kept"
    assert not list(tmp_path.glob(".*"))


def test_a_text_of_one_token_is_refused(wiremul, perplexity, text_file):
    text_file.write_text("x")
    assert "at least 2 tokens" in wiremul.refusal(*perplexity)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_long_work_shows_progress_and_a_signal_keeps_the_output(
    wiremul, perplexity, text_file, tmp_path, number
):
    text_file.write_text(TEXT * 2000)
    (tmp_path / "logits.npy").write_text("kept")
    with wiremul.start(*perplexity, "--max-tokens", 200_000, "--logits", tmp_path / "logits.npy") as process:
        assert any(line.startswith("perplexity: ") and line.endswith(" left\n") for line in process.stderr)
        process.send_signal(number)
        assert "interrupted" in process.stderr.read()
    assert process.returncode == 1
    assert (tmp_path / "logits.npy").read_text() == "kept"
    assert not list(tmp_path.glob(".*"))


def test_a_closed_pipe_ends_the_run_in_order(wiremul, generate):
    with wiremul.start(*generate, "-n", 100) as process:
        process.stdout.close()
        assert "cannot write to standard output" in process.stderr.read()
    assert process.returncode == 1
