"""A tiny seeded GPT-2, made without torch so that it is quick to import."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from judges.tiny_tokenizer import END_TOKEN, VOCABULARY, write_tiny_tokenizer


def write_tiny_gpt2(
    folder: Path, *, seed: int = 0, width: int = 64, layers: int = 2, heads: int = 4, context: int = 128
) -> Path:
    """Writes a Hugging Face folder and returns it. Biases and gains are large enough to matter."""
    random = np.random.default_rng(seed)
    tensors = {}

    def add(name: str, shape: tuple[int, ...], deviation: float, mean: float = 0) -> None:
        tensors[name] = random.normal(mean, deviation, shape).astype(np.float32)

    def add_norm(name: str) -> None:
        add(f"{name}.weight", (width,), 0.25, mean=1)
        add(f"{name}.bias", (width,), 0.25)

    def add_conv1d(name: str, inputs: int, outputs: int) -> None:
        add(f"{name}.weight", (inputs, outputs), inputs**-0.5)
        add(f"{name}.bias", (outputs,), 0.25)

    add("wte.weight", (VOCABULARY, width), 2 * width**-0.5)
    add("wpe.weight", (context, width), 2 * width**-0.5)
    for layer in range(layers):
        add_norm(f"h.{layer}.ln_1")
        add_conv1d(f"h.{layer}.attn.c_attn", width, 3 * width)
        add_conv1d(f"h.{layer}.attn.c_proj", width, width)
        add_norm(f"h.{layer}.ln_2")
        add_conv1d(f"h.{layer}.mlp.c_fc", width, 4 * width)
        add_conv1d(f"h.{layer}.mlp.c_proj", 4 * width, width)
    add_norm("ln_f")

    config = {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": "gpt2",
        "activation_function": "gelu_new",
        "layer_norm_epsilon": 1e-5,
        "n_embd": width,
        "n_head": heads,
        "n_layer": layers,
        "n_positions": context,
        "vocab_size": VOCABULARY,
        "bos_token_id": END_TOKEN,
        "eos_token_id": END_TOKEN,
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    write_tiny_tokenizer(folder)
    return folder
