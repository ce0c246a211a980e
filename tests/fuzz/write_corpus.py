"""write_corpus.py TARGET FOLDER: writes small valid inputs for a fuzz target to start from."""

import json
import struct
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

# The tokenizer refuses patterns that it does not know, and a fuzzer would never find these.
CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA_3_PATTERN = CONTRACTION + "|" + LEAD + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACES
GPT_OSS_PATTERN = (
    f"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + SPACES
)


def counted(text: bytes) -> bytes:
    return struct.pack("<Q", len(text)) + text


def gguf() -> Iterator[bytes]:
    keys = [
        counted(b"general.alignment") + struct.pack("<II", 4, 8),
        counted(b"name") + struct.pack("<I", 8) + counted(b"tiny"),
        counted(b"tokens") + struct.pack("<IIQ", 9, 8, 2) + counted(b"a") + counted(b"bc"),
        counted(b"nested") + struct.pack("<IIQIQQ", 9, 9, 1, 10, 1, 7),
    ]
    for tensor_type in range(42):
        header = b"GGUF" + struct.pack("<IQQ", 3, 2, len(keys)) + b"".join(keys)
        header += counted(b"bias") + struct.pack("<IQIQ", 1, 2, 0, 0)
        header += counted(b"weight") + struct.pack("<IQQIQ", 2, 256, 1, tensor_type, 8)
        yield header + bytes(range(256)) * 5


def safetensors() -> Iterator[bytes]:
    for dtype, width in {"F32": 4, "F16": 2, "BF16": 2, "U8": 1, "F4": 1}.items():
        header = {
            "__metadata__": {"format": "pt"},
            "b": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]},
            "w": {"dtype": dtype, "shape": [3, 7], "data_offsets": [1, 1 + 21 * width]},
        }
        yield counted(json.dumps(header).encode()) + bytes(range(1 + 21 * width))


def npy() -> Iterator[bytes]:
    types = ["|b1", "|i1", ">i2", "<u4", ">u8", "<i8", "<f2", ">f4", "<f8", "<f16"]
    for descr, (version, length_format, fortran) in product(types, [(1, "<H", True), (3, "<I", False)]):
        header = repr({"descr": descr, "fortran_order": fortran, "shape": (17, 2, 3)}).encode()
        data = bytes(range(102)) * int(descr[2:])
        yield b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length_format, len(header)) + header + data


def tokenizer() -> Iterator[bytes]:
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = [chr(code) for code in [*visible, *range(256, 512 - len(visible))]]
    pairs = [["t", "h"], ["th", "e"], ["Ġ", "the"], ["Ġ", "Ġ"]]
    vocabulary = {token: i for i, token in enumerate(alphabet + ["".join(pair) for pair in pairs])}
    end = len(vocabulary)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}
    plain = {
        "added_tokens": [{"id": end, "content": "<end>", "special": True, "normalized": False}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [" ".join(pair) for pair in pairs]},
    }
    staged = plain | {
        "normalizer": {"type": "NFC"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [{"SpecialToken": {"id": "<end>"}}, {"Sequence": {"id": "A"}}],
            "special_tokens": {"<end>": {"ids": [end]}},
        },
        "model": {"type": "BPE", "vocab": vocabulary, "merges": pairs, "ignore_merges": True},
    }
    descriptions: list[object] = [plain]
    for pattern in (LLAMA_3_PATTERN, GPT_OSS_PATTERN):
        split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
        steps = [{"type": "Digits", "individual_digits": True}, split, byte_level | {"use_regex": False}]
        descriptions.append(staged | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}})
    for description in descriptions:
        text = json.dumps(description, ensure_ascii=False, separators=(",", ":"))
        yield f"{text}\0It's the   cafe\u0301<end> 2024\r\n猫🙂".encode()


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    seeds = {"gguf": gguf, "npy": npy, "safetensors": safetensors, "tokenizer": tokenizer}[target]
    for number, seed in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(seed)
