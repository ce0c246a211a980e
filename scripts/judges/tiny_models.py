"""Tiny seeded models of every architecture, as transformers saves them.

python -m judges.tiny_models NAME FOLDER
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

from judges.tiny_tokenizer import END_TOKEN, VOCABULARY, write_tiny_tokenizer

# The heads together are not as wide as the model, and the contexts are short enough for scaling to matter.
LLAMA_FAMILY = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 256,
    "rope_theta": 500.0,
}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
LLAMA3 = {**YARN, "rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
GPT_OSS = {
    **LLAMA_FAMILY,
    "model_type": "gpt_oss",
    "num_local_experts": 8,
    "num_experts_per_tok": 4,
    "sliding_window": 8,
    "rope_scaling": {**YARN, "beta_fast": 32.0, "beta_slow": 1.0, "truncate": False},
}
CONFIGS: dict[str, dict[str, Any]] = {
    "gpt2": {"model_type": "gpt2", "n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256},
    "llama": {**LLAMA_FAMILY, "model_type": "llama", "tie_word_embeddings": True},
    "llama3": {**LLAMA_FAMILY, "model_type": "llama", "rope_scaling": LLAMA3},
    "llama-biased": {
        **LLAMA_FAMILY,
        "model_type": "llama",
        "attention_bias": True,
        "mlp_bias": True,
        "rope_scaling": {"type": "linear", "factor": 2.0},
    },
    "qwen3": {**LLAMA_FAMILY, "model_type": "qwen3", "tie_word_embeddings": True},
    "qwen3-yarn": {**LLAMA_FAMILY, "model_type": "qwen3", "rope_scaling": YARN},
    "gpt-oss": GPT_OSS,
    "gpt-oss-mxfp4": GPT_OSS,
}


def randomise(name: str, parameter: torch.Tensor) -> None:
    """transformers starts biases at zero, gains at one and attention flat, which would hide mistakes."""
    if name.endswith("bias"):
        parameter.normal_(0, 0.25)
    elif name.endswith("sinks"):
        parameter.normal_(2, 1)
    elif parameter.dim() == 1:
        parameter.normal_(1, 0.25)
    else:
        inputs_first = parameter.dim() == 3 or ".c_" in name
        inputs = parameter.shape[-2 if inputs_first else -1]
        # Experts expand far enough to reach SwiGLU's clamps, and contract to match.
        gains = {"experts.gate_up_proj": 4, "experts.down_proj": 0.125, "router": 3}
        gain = next((gain for part, gain in gains.items() if part in name), 1)
        parameter.normal_(0, gain * inputs**-0.5)


def replace_experts_with_mxfp4(folder: Path) -> None:
    """Random blocks and scales, laid out as in the published GPT-OSS, with about the same deviation."""
    tensors = load_file(folder / "model.safetensors")
    for name in [name for name in tensors if name.endswith(("experts.gate_up_proj", "experts.down_proj"))]:
        weights = tensors.pop(name)
        experts, inputs, outputs = weights.shape
        shape = (experts, outputs, inputs // 32)
        exponent = 127 + int(torch.log2(weights.float().std() / 3).round())
        tensors[f"{name}_blocks"] = torch.randint(256, (*shape, 16), dtype=torch.uint8)
        tensors[f"{name}_scales"] = torch.randint(exponent - 1, exponent + 1, shape, dtype=torch.uint8)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "mxfp4"}
    (folder / "config.json").write_text(json.dumps(config, indent=2))


def write_tiny_model(name: str, folder: Path, *, seed: int = 0) -> Path:
    """Writes the model CONFIGS[name] as a Hugging Face folder, and returns the folder."""
    torch.manual_seed(seed)
    settings = json.loads(json.dumps(CONFIGS[name]))  # transformers edits the nested ones.
    config = AutoConfig.for_model(
        **settings, vocab_size=VOCABULARY, bos_token_id=END_TOKEN, eos_token_id=END_TOKEN
    )
    model = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    with torch.no_grad():
        for parameter_name, parameter in model.named_parameters():
            randomise(parameter_name, parameter)
    model.to(torch.float32 if name == "gpt2" else torch.bfloat16).save_pretrained(folder)
    if name.endswith("mxfp4"):
        replace_experts_with_mxfp4(folder)
    write_tiny_tokenizer(folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=CONFIGS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    write_tiny_model(arguments.name, arguments.folder)
