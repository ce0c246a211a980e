"""Writes a Hugging Face folder as GGUF in llama.cpp's layout, without loss: F32, and MXFP4 as it is.

It knows the tiny models, GPT-2 and SmolLM2. llama-quantize makes the other types from its output.

python -m judges.to_gguf FOLDER OUT.gguf
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

from judges.gguf_metadata import Json, head_width, open_writer, rope_type

Array = NDArray[Any]


def read_tensors(folder: Path) -> dict[str, Array]:
    tensors = {}
    content = (folder / "model.safetensors").read_bytes()
    for name, tensor in safetensors.deserialize(content):  # type: ignore[no-untyped-call]
        stored = {"F32": "<f4", "BF16": "<u2", "U8": "u1"}[tensor["dtype"]]
        values = np.frombuffer(tensor["data"], stored).reshape(tensor["shape"])
        tensors[name] = (values.astype("<u4") << 16).view("<f4") if tensor["dtype"] == "BF16" else values
    return dict(sorted(tensors.items()))


def with_adjacent_pairs(values: Array, width: int) -> Array:
    """Reorders each head's outputs so that those which RoPE turns together are neighbours."""
    order = np.arange(len(values)).reshape(-1, 2, width // 2).transpose(0, 2, 1)
    return values[order.ravel()]


def llama3_divisors(config: Json) -> Array:
    scaling, width = config["rope_scaling"], head_width(config)
    frequencies = config["rope_theta"] ** (-np.arange(0, width, 2) / width)
    turns = scaling["original_max_position_embeddings"] * frequencies / (2 * np.pi)
    ends = [scaling["low_freq_factor"], scaling["high_freq_factor"]]
    return np.asarray(1 / np.interp(turns, ends, [1 / scaling["factor"], 1]), np.float32)


def ggml_mxfp4(blocks: Array, scales: Array) -> Array:
    """A folder keeps neighbours in a byte. GGML keeps elements j and j + 16, after the block's scale."""
    codes = np.stack([blocks & 15, blocks >> 4], axis=-1).reshape(*scales.shape, 32)
    packed = np.concatenate([scales[..., None], codes[..., :16] | codes[..., 16:] << 4], axis=-1)
    return packed.reshape(*scales.shape[:-1], -1)


def expert_tensors(name: str, tensors: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    if name.endswith("_scales"):
        return
    if name.endswith("_blocks"):
        values = ggml_mxfp4(tensors[name], tensors[name.replace("_blocks", "_scales")])
    else:
        values = tensors[name] if name.endswith("_bias") else tensors[name].transpose(0, 2, 1)
    pattern = f"blk.{name.split('.')[2]}.ffn_{{}}_exps.{'bias' if name.endswith('_bias') else 'weight'}"
    if "down_proj" in name:
        yield pattern.format("down"), values
    else:
        yield pattern.format("gate"), values[:, 0::2]
        yield pattern.format("up"), values[:, 1::2]


def gguf_tensors(config: Json, tensors: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    kind = config["model_type"]
    layers = config["n_layer" if kind == "gpt2" else "num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[kind.upper()], layers)
    for name, values in tensors.items():
        if name.endswith((".attn.bias", ".attn.masked_bias")):
            continue
        if ".experts." in name:
            yield from expert_tensors(name, tensors)
            continue
        if ".c_" in name:
            values = values.T
        if kind == "llama" and (".q_proj." in name or ".k_proj." in name):
            values = with_adjacent_pairs(values, head_width(config))
        whole_name = f"{name}.weight" if name.endswith(".sinks") else name
        yield str(names.get_name(whole_name, try_suffixes=(".weight", ".bias"))), values
    if rope_type(config) == "llama3":
        yield "rope_freqs.weight", llama3_divisors(config)


def write_gguf(folder: Path, path: Path) -> Path:
    config = json.loads((folder / "config.json").read_bytes())
    writer = open_writer(path, config, json.loads((folder / "tokenizer.json").read_bytes()))
    for name, values in gguf_tensors(config, read_tensors(folder)):
        packed_type = gguf.GGMLQuantizationType.MXFP4 if values.dtype == np.uint8 else None
        writer.add_tensor(name, np.ascontiguousarray(values), raw_dtype=packed_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    write_gguf(arguments.folder, arguments.out)
