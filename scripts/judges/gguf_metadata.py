"""A config.json and a tokenizer.json as the GGUF keys that llama.cpp reads."""

from pathlib import Path
from typing import Any

import gguf

Json = dict[str, Any]


def open_writer(path: Path, config: Json, tokenizer: Json) -> gguf.GGUFWriter:
    """A writer that has all metadata and no tensors yet."""
    writer = gguf.GGUFWriter(path, config["model_type"].replace("_", "-"))
    if config["model_type"] == "gpt2":
        add_gpt2_settings(writer, config)
    else:
        add_llama_family_settings(writer, config)
    add_tokenizer(writer, config, tokenizer)
    return writer


def add_gpt2_settings(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(config.get("n_inner") or 4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])


def head_width(config: Json) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def rope_type(config: Json) -> str | None:
    scaling: dict[str, str] = config.get("rope_scaling") or {}
    return scaling.get("rope_type", scaling.get("type"))


def add_llama_family_settings(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_width(config))
    writer.add_value_length(head_width(config))
    writer.add_rope_dimension_count(head_width(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    if rope_type(config) in ("linear", "yarn"):
        writer.add_rope_scaling_type(gguf.RopeScalingType(rope_type(config)))
        writer.add_rope_scaling_factor(config["rope_scaling"]["factor"])
    if rope_type(config) == "yarn":
        writer.add_rope_scaling_orig_ctx_len(config["rope_scaling"]["original_max_position_embeddings"])
    if config["model_type"] == "gpt_oss":
        writer.add_expert_count(config["num_local_experts"])
        writer.add_expert_used_count(config["num_experts_per_tok"])
        writer.add_expert_feed_forward_length(config["intermediate_size"])
        writer.add_sliding_window(config["sliding_window"])


def pre_tokenizer_name(tokenizer: Json) -> str:
    """GGUF names the splitting rules instead of holding them."""
    rules = tokenizer["pre_tokenizer"]
    kinds = tuple(rule["type"] for rule in rules.get("pretokenizers", [rules]))
    return {("ByteLevel",): "gpt-2", ("Digits", "ByteLevel"): "smollm"}[kinds]


def add_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    types = [gguf.TokenType.UNUSED] * len(tokens)
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index], types[index] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer_name(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
