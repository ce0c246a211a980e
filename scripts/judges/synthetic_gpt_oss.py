"""Writes a GGUF with the shapes and types of GPT-OSS-20B and seeded random weights: about 12 GB.

It costs as much to run as the real one, and what it generates means nothing.

python -m judges.synthetic_gpt_oss OUT.gguf [--layers N] [--seed S]
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from judges.gguf_metadata import Json, open_writer
from judges.tiny_tokenizer import END_TOKEN, tiny_tokenizer

Type = gguf.GGMLQuantizationType

GPT_OSS_20B: Json = {
    "model_type": "gpt_oss",
    "vocab_size": 201088,
    "hidden_size": 2880,
    "intermediate_size": 2880,
    "num_hidden_layers": 24,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "head_dim": 64,
    "num_local_experts": 32,
    "num_experts_per_tok": 4,
    "sliding_window": 128,
    "max_position_embeddings": 131072,
    "rms_norm_eps": 1e-5,
    "rope_theta": 150000.0,
    "rope_scaling": {"rope_type": "yarn", "factor": 32.0, "original_max_position_embeddings": 4096},
    "bos_token_id": END_TOKEN,
    "eos_token_id": END_TOKEN,
}

# Of the values that uniformly random codes stand for, at a scale of 1.
CODE_DEVIATION = {Type.Q8_0: 73.9, Type.MXFP4: 2.93}


@dataclass(frozen=True)
class RandomTensor:
    name: str
    shape: tuple[int, ...]
    type: Type
    deviation: float
    mean: float = 0

    def byte_count(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.type))

    def draw(self, random: np.random.Generator) -> NDArray[Any]:
        if self.type == Type.F32:
            return random.normal(self.mean, self.deviation, self.shape).astype("<f4")
        words = random.integers(2**64, size=(self.byte_count() + 7) // 8, dtype=np.uint64)
        blocks = words.view(np.uint8)[: self.byte_count()].reshape(-1, gguf.GGML_QUANT_SIZES[self.type][1])
        scale = self.deviation / CODE_DEVIATION[self.type]
        if self.type == Type.MXFP4:
            blocks[:, 0] = 127 + round(math.log2(scale))
        else:
            blocks.view("<f2")[:, 0] = scale
        return blocks


def projection(name: str, shape: tuple[int, ...], kind: Type, gain: float = 1) -> Iterator[RandomTensor]:
    yield RandomTensor(f"{name}.weight", shape, kind, gain / math.sqrt(shape[-1]))
    yield RandomTensor(f"{name}.bias", shape[:-1], Type.F32, 0.02)


def tensors_of(config: Json) -> Iterator[RandomTensor]:
    width, inner, experts = config["hidden_size"], config["intermediate_size"], config["num_local_experts"]
    heads, vocabulary = config["num_attention_heads"], config["vocab_size"]
    queries, keys = heads * config["head_dim"], config["num_key_value_heads"] * config["head_dim"]

    def norm(name: str) -> RandomTensor:
        return RandomTensor(f"{name}.weight", (width,), Type.F32, 0.1, mean=1)

    yield RandomTensor("token_embd.weight", (vocabulary, width), Type.Q8_0, 1)
    for block in (f"blk.{layer}" for layer in range(config["num_hidden_layers"])):
        yield norm(f"{block}.attn_norm")
        yield from projection(f"{block}.attn_q", (queries, width), Type.Q8_0)
        yield from projection(f"{block}.attn_k", (keys, width), Type.Q8_0)
        yield from projection(f"{block}.attn_v", (keys, width), Type.Q8_0)
        yield from projection(f"{block}.attn_output", (width, queries), Type.Q8_0, gain=0.5)
        yield RandomTensor(f"{block}.attn_sinks.weight", (heads,), Type.F32, 1)
        yield norm(f"{block}.post_attention_norm")
        yield from projection(f"{block}.ffn_gate_inp", (experts, width), Type.F32)
        yield from projection(f"{block}.ffn_gate_exps", (experts, inner, width), Type.MXFP4)
        yield from projection(f"{block}.ffn_up_exps", (experts, inner, width), Type.MXFP4)
        yield from projection(f"{block}.ffn_down_exps", (experts, width, inner), Type.MXFP4, gain=0.5)
    yield norm("output_norm")
    yield RandomTensor("output.weight", (vocabulary, width), Type.Q8_0, 2 / math.sqrt(width))


def write_synthetic_gpt_oss(path: Path, config: Json, seed: int = 0) -> Path:
    """Holds one tensor in memory at a time."""
    writer = open_writer(path, config, tiny_tokenizer())
    writer.add_name("GPT-OSS-20B shapes with random weights")
    for tensor in tensors_of(config):
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype("<f4"), tensor.byte_count(), tensor.type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    random = np.random.default_rng(seed)
    for tensor in tensors_of(config):
        writer.write_tensor_data(tensor.draw(random))
    writer.close()
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--layers", type=int, default=GPT_OSS_20B["num_hidden_layers"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write_synthetic_gpt_oss(
        arguments.out, {**GPT_OSS_20B, "num_hidden_layers": arguments.layers}, arguments.seed
    )
