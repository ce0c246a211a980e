"""Every architecture, from a folder and from GGUF, against transformers."""

import functools
import json
import shutil
import subprocess

import gguf
import numpy as np
import pytest
import torch
from judges.expected_logits import expected_logits
from judges.synthetic_gpt_oss import GPT_OSS_20B, write_synthetic_gpt_oss
from judges.tiny_models import CONFIGS, write_tiny_model
from judges.to_gguf import write_gguf
from safetensors.torch import load_file, save_file

# 65 tokens: three batches, eight sliding windows, and more than RoPE's original context.
TEXT = "The switch adds what the host multiplies, one frame for each term; 40 GbE"
# So little rounding that even a small mistake in the mathematics stands out.
SHARP = [f"--{kind}units=100000" for kind in ("", "attention-", "router-", "head-")]


class Zoo:
    """Makes each model once."""

    def __init__(self, root):
        self.root = root
        self.text = root / "text.txt"
        self.text.write_text(TEXT)
        self.folder = functools.cache(lambda name: write_tiny_model(name, root / name))
        self.gguf = functools.cache(lambda name: write_gguf(self.folder(name), root / f"{name}.gguf"))
        self.expected = functools.cache(lambda name: expected_logits(self.folder(name), TEXT))

    def logits(self, program, model, *options):
        out = self.root / "logits.npy"
        program.run("perplexity", "--model", model, "--file", self.text, "--logits", out, *options)
        return np.load(out)

    def refusal(self, program, model, *options):
        return program.refusal("generate", "--model", model, "--prompt", "ab", "-n", 1, *options)


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))


@pytest.fixture
def altered(zoo, tmp_path):
    """A copy of a folder with other settings and tensors. `...` removes one."""

    def merged(old, new):
        return {key: value for key, value in (old | new).items() if value is not ...}

    def alter(name, settings=None, tensors=None):
        folder = shutil.copytree(zoo.folder(name), tmp_path / name)
        config, weights = folder / "config.json", folder / "model.safetensors"
        config.write_text(json.dumps(merged(json.loads(config.read_text()), settings or {})))
        save_file(merged(load_file(zoo.folder(name) / weights.name), tensors or {}), weights)
        return folder

    return alter


def error_in_spreads(actual, expected):
    assert actual.shape == expected.shape
    return np.abs(actual - expected).max() / np.ptp(expected)


@pytest.mark.parametrize("form", ["folder", "gguf"])
@pytest.mark.parametrize("name", CONFIGS)
def test_logits_through_the_network_match_transformers(wiremul, zoo, name, form):
    actual = zoo.logits(wiremul, getattr(zoo, form)(name), "--precision", "fine")
    assert error_in_spreads(actual, zoo.expected(name)) < 0.01


@pytest.mark.parametrize("form", ["folder", "gguf"])
@pytest.mark.parametrize("name", CONFIGS)
def test_only_rounding_separates_the_logits_from_transformers(reference, zoo, name, form):
    actual = zoo.logits(reference, getattr(zoo, form)(name), *SHARP)
    assert error_in_spreads(actual, zoo.expected(name)) < 2e-5


@pytest.mark.parametrize("name", CONFIGS)
def test_llama_cpp_reads_the_same_model_from_the_gguf_files(zoo, name, tmp_path):
    exact = ["-ctk", "f32", "-ctv", "f32", "--flash-attn", "off"]
    quick = ["--threads", "1", "--no-warmup", "--tensor-filter", "none"]
    save = ["--save-logits", "--logits-output-dir", tmp_path]
    subprocess.run(["llama-debug", "-m", zoo.gguf(name), "-p", TEXT, *exact, *quick, *save], check=True)
    last = np.fromfile(tmp_path / f"llamacpp-{name}.bin", np.float32)
    assert error_in_spreads(last, zoo.expected(name)[-1]) < 0.01


@pytest.mark.parametrize("form", ["folder", "gguf"])
def test_averaged_experts_act_as_one_with_the_mean_weights(reference, zoo, form):
    actual = zoo.logits(reference, getattr(zoo, form)("gpt-oss"), "--average-experts", *SHARP)
    assert error_in_spreads(actual, expected_logits(zoo.folder("gpt-oss"), TEXT, average_experts=True)) < 2e-5


@pytest.mark.parametrize("name", ["llama", "llama3", "gpt-oss"])
def test_the_newer_spelling_of_rope_gives_the_same_bits(reference, zoo, altered, name):
    scaling = CONFIGS[name].get("rope_scaling", {"rope_type": "default"})
    parameters = {**scaling, "rope_theta": CONFIGS[name]["rope_theta"]}
    folder = altered(name, {"rope_scaling": ..., "rope_theta": ..., "rope_parameters": parameters})
    np.testing.assert_array_equal(zoo.logits(reference, folder), zoo.logits(reference, zoo.folder(name)))


@pytest.mark.parametrize(
    "name, settings",
    [
        ("gpt-oss", {"layer_types": ["full_attention", "sliding_attention"], "num_experts_per_tok": 2}),
        ("qwen3", {"rope_scaling": {"type": "yarn", "factor": 2.0, "beta_fast": 8.0, "beta_slow": 2.0}}),
        ("qwen3", {"rope_scaling": {"rope_type": "yarn", "factor": 2.0, "attention_factor": 0.7}}),
        ("qwen3", {"rms_norm_eps": 0.1}),
        ("llama", {"rope_theta": ...}),
        ("gpt2", {"layer_norm_epsilon": 0.1}),
    ],
)
def test_settings_are_followed(reference, zoo, altered, name, settings):
    folder = altered(name, settings)
    expected = expected_logits(folder, TEXT)
    assert error_in_spreads(expected, zoo.expected(name)) > 0.01
    assert error_in_spreads(zoo.logits(reference, folder, *SHARP), expected) < 2e-5


def test_gpt2_loads_without_the_transformer_prefix(reference, zoo, tiny_gpt2):
    assert "wte.weight" in load_file(tiny_gpt2 / "model.safetensors")
    assert error_in_spreads(zoo.logits(reference, tiny_gpt2, *SHARP), expected_logits(tiny_gpt2, TEXT)) < 2e-5


@pytest.mark.parametrize(
    "name, settings, named",
    [
        ("llama", {"model_type": "mamba"}, "mamba"),
        ("llama", {"hidden_act": "relu"}, "relu"),
        ("llama", {"rope_scaling": {"rope_type": "longrope", "factor": 2}}, "longrope"),
        ("llama", {"rope_scaling": {"type": "dynamic", "factor": 2}}, "dynamic"),
        ("llama", {"rope_scaling": {"factor": 2}}, "rope_type"),
        ("llama", {"rope_scaling": "yarn"}, "rope_scaling"),
        ("llama", {"rope_scaling": {"rope_type": "yarn", "factor": 2, "mscale": 0.7}}, "mscale"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"quantization_config": {"quant_method": "gptq"}}, "gptq"),
        ("llama", {"hidden_size": ...}, "hidden_size"),
        ("llama", {"hidden_size": "64"}, "hidden_size"),
        ("llama", {"hidden_size": 2**40}, "hidden_size"),
        ("llama", {"num_attention_heads": 0}, "num_attention_heads"),
        ("llama", {"num_key_value_heads": 4}, "num_key_value_heads"),
        ("llama", {"intermediate_size": 128}, "gate_proj.weight has the shape [96, 64]"),
        ("llama", {"num_hidden_layers": 3}, "layers.2."),
        ("llama", {"num_hidden_layers": 1}, "layers.1."),
        ("llama", {"tie_word_embeddings": False}, "lm_head.weight"),
        ("llama-biased", {"mlp_bias": False}, "down_proj.bias"),
        ("qwen3", {"use_sliding_window": True}, "use_sliding_window"),
        ("gpt2", {"activation_function": "gelu"}, "activation_function"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ("gpt2", {"n_head": 5}, "n_head"),
        ("gpt-oss", {"num_experts_per_tok": 9}, "num_experts_per_tok"),
        ("gpt-oss", {"layer_types": ["chunked_attention", "full_attention"]}, "layer_types"),
        ("gpt-oss", {"rope_scaling": ...}, "rope_scaling"),
    ],
)
def test_unsupported_or_mismatched_settings_are_refused_by_name(
    reference, zoo, altered, name, settings, named
):
    assert named in zoo.refusal(reference, altered(name, settings))


@pytest.mark.parametrize(
    "tensor, value, named",
    [
        ("model.layers.1.self_attn.sinks", ..., "self_attn.sinks"),
        ("model.norm.weight", torch.ones(1, 64), "[1, 64]"),
        ("model.norm.weight", torch.ones(64, dtype=torch.int32), "I32"),
        ("lm_head.weight", torch.ones(264, 64, dtype=torch.float8_e4m3fn), "F8_E4M3"),
        ("model.norm.weight", torch.full((64,), torch.nan), "NaN"),
        ("model.embed_tokens.weight", torch.full((264, 64), torch.inf), "NaN"),
        ("model.layers.0.mlp.router.weight", torch.full((8, 64), torch.nan), "NaN"),
        ("model.layers.0.mlp.experts.gate_up_proj_scales", torch.full((8, 192, 2), 255).byte(), "NaN"),
        ("model.layers.0.mlp.experts.gate_up_proj_scales", torch.ones(8, 192, 2), "F32"),
        ("lm_head.weight", torch.full((264, 64), 3e38), "Inf"),
    ],
)
def test_damaged_tensors_give_an_error_and_no_token(reference, zoo, altered, tensor, value, named):
    assert named in zoo.refusal(reference, altered("gpt-oss-mxfp4", tensors={tensor: value}))


@pytest.mark.parametrize("key", ["llama.rope.dimension_count", "llama.attention.value_length"])
def test_gguf_settings_are_refused_by_name(reference, zoo, tmp_path, key):
    path = shutil.copy(zoo.gguf("llama"), tmp_path)
    reader = gguf.GGUFReader(path, "r+")
    reader.fields[key].parts[-1][0] = 8
    reader.data.flush()
    assert f"{key} = 8" in zoo.refusal(reference, path)


def test_options_that_the_model_cannot_meet_are_refused(reference, zoo):
    assert "no experts" in zoo.refusal(reference, zoo.folder("llama"), "--average-experts")
    assert "256" in zoo.refusal(reference, zoo.folder("llama"), "--context", 257)


def test_the_synthetic_gpt_oss_has_well_scaled_logits(reference, zoo, tmp_path):
    narrow = {"vocab_size": 320, "hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 8}
    path = write_synthetic_gpt_oss(tmp_path / "synthetic.gguf", GPT_OSS_20B | narrow)
    assert 1 < zoo.logits(reference, path, "--max-tokens", 8).std() < 4
