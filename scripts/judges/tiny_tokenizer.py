"""A byte-level BPE tokenizer with a handful of merges. A byte's id is its value."""

import json
from pathlib import Path
from typing import Any

END_OF_TEXT = "<|endoftext|>"
MERGES = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("i", "n"), ("Ġ", "a"), ("e", "r"), ("o", "n")]
END_TOKEN = 256 + len(MERGES)
VOCABULARY = END_TOKEN + 1


def byte_symbols() -> list[str]:
    """The printable character that stands for each byte."""
    spare = iter(range(256, 512))
    return [chr(b if chr(b).isprintable() and b != ord(" ") else next(spare)) for b in range(256)]


def tiny_tokenizer() -> dict[str, Any]:
    """The contents of tokenizer.json."""
    tokens = [*byte_symbols(), *("".join(pair) for pair in MERGES), END_OF_TEXT]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": END_TOKEN, "content": END_OF_TEXT, "special": True, **flags}],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": byte_level,
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(tokens)},
            "merges": [" ".join(pair) for pair in MERGES],
        },
    }


def write_tiny_tokenizer(folder: Path) -> None:
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": END_OF_TEXT}
    (folder / "tokenizer.json").write_text(json.dumps(tiny_tokenizer()))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
