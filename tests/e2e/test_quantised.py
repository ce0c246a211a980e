"""Model files and their decoding on each SIMD target, judged by llama.cpp, gguf and transformers."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import gguf
import numpy as np
import pytest

BUILD = Path(os.environ.get("WIREMUL_BUILD", Path(__file__).parents[2] / "build"))
DECODED = "F32 F16 BF16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL MXFP4".split()
WIDTH = 256

needs_llama_cpp = pytest.mark.skipif(
    not (shutil.which("llama-quantize") and shutil.which("llama-gguf-split")),
    reason="llama.cpp's llama-quantize and llama-gguf-split are not on PATH",
)


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr
    return result.stdout


def decode(model):
    """The model's description, and for each tensor what each SIMD target made of it."""
    with tempfile.TemporaryDirectory() as folder:
        description = json.loads(run(BUILD / "tests/tools/decode_checkpoint", model, folder))
        names = description["tensors"]
        return description, {name: [np.load(f) for f in Path(folder).glob(f"{name}.*.npy")] for name in names}


def assert_same_bits(decoded, expected):
    assert decoded
    expected = expected.ravel()
    numbers = ~np.isnan(expected)
    for values in map(np.ravel, decoded):
        assert np.array_equal(np.isnan(values), ~numbers)
        assert np.array_equal(values[numbers].view(np.uint32), expected[numbers].view(np.uint32))


def assert_reads_as_gguf_does(model, whole=None):
    description, decoded = decode(model)
    tensors = gguf.GGUFReader(whole or model).tensors
    assert description["tensors"] == {
        t.name: {"type": t.tensor_type.name, "shape": t.shape[::-1].tolist(), "bytes": t.n_bytes}
        for t in tensors
    }
    for tensor in tensors:
        if tensor.tensor_type.name in DECODED:
            with np.errstate(all="ignore"):
                assert_same_bits(decoded[tensor.name], gguf.dequantize(tensor.data, tensor.tensor_type))
        else:
            assert not decoded[tensor.name]
    return description


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    path = tmp_path_factory.mktemp("llama") / "f32.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(32)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(2 * WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(4)
    writer.add_head_count_kv(1)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes = {
        "token_embd": (32, WIDTH),
        "output_norm": (WIDTH,),
        "blk.0.attn_norm": (WIDTH,),
        "blk.0.attn_q": (WIDTH, WIDTH),
        "blk.0.attn_k": (WIDTH // 4, WIDTH),
        "blk.0.attn_v": (WIDTH // 4, WIDTH),
        "blk.0.attn_output": (WIDTH, WIDTH),
        "blk.0.ffn_norm": (WIDTH,),
        "blk.0.ffn_gate": (2 * WIDTH, WIDTH),
        "blk.0.ffn_up": (2 * WIDTH, WIDTH),
        "blk.0.ffn_down": (WIDTH, 2 * WIDTH),
    }
    random = np.random.default_rng(1)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", (0.02 * random.standard_t(4, shape)).astype(np.float32))
    finish(writer)
    return path


@needs_llama_cpp
@pytest.mark.parametrize("name", [*DECODED, "IQ4_XS", "TQ2_0"])
def test_files_from_llama_quantize(llama, tmp_path, name):
    # The MXFP4_MOE preset touches only experts, so that type is asked for tensor by tensor.
    options = ["--tensor-type", "ffn=mxfp4"] if name == "MXFP4" else ["--pure"]
    run("llama-quantize", *options, llama, tmp_path / "q.gguf", "Q8_0" if name == "MXFP4" else name, "1")
    description = assert_reads_as_gguf_does(tmp_path / "q.gguf")
    assert description["tensors"]["blk.0.ffn_down.weight"]["type"] == name


@needs_llama_cpp
@pytest.mark.parametrize("options", [[], ["--no-tensor-first-split"]])
def test_a_split_model_opens_from_any_of_its_files(llama, tmp_path, options):
    whole = tmp_path / "whole.gguf"
    run("llama-quantize", llama, whole, "Q4_K_M", "1")
    run("llama-gguf-split", "--split-max-tensors", "4", *options, whole, tmp_path / "part")
    parts = sorted(tmp_path.glob("part-*"))
    assert len(parts) >= 3
    for part in (parts[0], parts[-1]):
        assert assert_reads_as_gguf_does(part, whole)["metadata"]["general.architecture"] == "llama"
    run("llama-gguf-split", "--merge", parts[0], tmp_path / "merged.gguf")
    assert_reads_as_gguf_does(tmp_path / "merged.gguf")


def test_random_blocks_of_every_type(tmp_path):
    """Random bytes reach codes and scales that no quantiser picks."""
    writer = gguf.GGUFWriter(tmp_path / "noise.gguf", "llama")
    writer.add_custom_alignment(128)
    random = np.random.default_rng(2)
    for kind, (_, block_bytes) in gguf.GGML_QUANT_SIZES.items():
        # Q8_1 is never stored, and gguf and ggml disagree on its size.
        if kind.name != "Q8_1" and kind.value <= gguf.GGMLQuantizationType.MXFP4:
            writer.add_tensor(
                kind.name, random.integers(0, 256, (2, 301, 3 * block_bytes), np.uint8), raw_dtype=kind
            )
    finish(writer)
    assert set(DECODED) < set(assert_reads_as_gguf_does(tmp_path / "noise.gguf")["tensors"])


def test_every_metadata_type(tmp_path):
    values = {"UINT8": 255, "INT8": -128, "UINT16": 65535, "INT16": -32768, "UINT32": 2**32 - 1}
    values |= {"INT32": -(2**31), "UINT64": 2**63 - 1, "INT64": -(2**63), "FLOAT32": 0.375, "FLOAT64": 0.1}
    values |= {"BOOL": True, "STRING": "Ġ猫"}
    writer = gguf.GGUFWriter(tmp_path / "keys.gguf", "llama")
    for name, value in values.items():
        writer.add_key_value(name, value, gguf.GGUFValueType[name])
        writer.add_key_value(f"{name}s", [value] * 3, gguf.GGUFValueType.ARRAY, gguf.GGUFValueType[name])
    writer.add_tensor("w", np.ones(1, np.float32))
    finish(writer)
    metadata = decode(tmp_path / "keys.gguf")[0]["metadata"]
    for name, value in values.items():
        assert (metadata[name], metadata[f"{name}s"]) == (value, [value] * 3)


def test_safetensors_with_experts_as_gpt_oss_holds_them(tmp_path):
    import torch
    from safetensors.torch import save_file
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    torch.manual_seed(3)
    floats = {
        name: torch.randn(5, 37).to(getattr(torch, name)) for name in ("float32", "float16", "bfloat16")
    }
    blocks = torch.randint(0, 256, (2, 9, 3, 16), dtype=torch.uint8)
    scales = torch.randint(1, 250, (2, 9, 3), dtype=torch.uint8)
    save_file({**floats, "up_blocks": blocks, "up_scales": scales}, tmp_path / "model.safetensors")
    decoded = decode(tmp_path)[1]
    for name, tensor in floats.items():
        assert_same_bits(decoded[name], tensor.float().numpy())
    experts = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32).transpose(1, 2)
    # Adding zero drops the sign of -0, as the GGUF form of MXFP4 does.
    assert_same_bits(decoded["up_blocks"], experts.numpy() + np.float32(0))
