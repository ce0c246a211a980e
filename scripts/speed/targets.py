"""The project's speed targets, and one round of measuring them."""

from dataclasses import dataclass
from pathlib import Path

from measuring import GPT2
from measuring.inputs import Inputs
from measuring.program import Json, Wiremul

from speed.models import Models

PROMPT = "The harbour was quiet before the first boat"


@dataclass(frozen=True)
class Row:
    key: str
    what: str
    unit: str
    target: float | None = None  # With a peer, a multiple of the peer's figure.
    peer: str | None = None
    at_most: bool = False


def beside_llama(name: str, what: str, target: float) -> list[Row]:
    return [
        Row(f"{name}llama_tokens_per_second", f"llama.cpp, {what}", "tokens/s"),
        Row(
            f"{name}register_tokens_per_second",
            f"`register`, {what}",
            "tokens/s",
            target,
            f"{name}llama_tokens_per_second",
        ),
    ]


ROWS = [
    Row("testpmd_mpps", "T: `dpdk-testpmd` on one core", "Mpps"),
    Row("tx_mpps", "One TX worker", "Mpps", 3, "testpmd_mpps"),
    Row("rx_mpps", "One RX counter", "Mpps", 2, "testpmd_mpps"),
    Row("generation_mpps", "GPT-2 generation, `length`", "Mpps", 2, "testpmd_mpps"),
    Row("tokens_per_second", "The same, in tokens", "tokens/s"),
    Row("prompt_mpps", "GPT-2 prompt, against generation", "Mpps", 0.9, "generation_mpps"),
    Row("oss_generation_mpps", "GPT-OSS shape, against GPT-2", "Mpps", 0.9, "generation_mpps"),
    Row("oss_tokens_per_second", "The same, in tokens", "tokens/s"),
    Row("matmul_mpps", "`matmul` 2880 by 2880, against generation", "Mpps", 0.8, "generation_mpps"),
    Row("fast_megaframes", "GPT-2 frames a token at `fast`", "M", 70, at_most=True),
    *beside_llama("", "GPT-2 float32", 0.75),
    *beside_llama("q4_", "GPT-2 Q4_K_M", 0.5),
    *beside_llama("oss_", "GPT-OSS shape", 0.5),
    Row("round_trip_microseconds", "A 4 by 4 job, there and back", "µs", 50, at_most=True),
    Row("startup_seconds", "Start-up and shutdown, GPT-2", "s", 1, at_most=True),
    Row("oss_startup_seconds", "Start-up and shutdown, GPT-OSS shape", "s", 1, at_most=True),
    Row("memory_megabytes", "GPT-2's memory: PSS of all processes", "MB"),
    Row("unfiled_megabytes", "Memory beyond mapped files, GPT-2", "MB"),
    Row("oss_unfiled_megabytes", "Memory beyond mapped files, GPT-OSS shape", "MB"),
    Row("hugepage_megabytes", "Hugepages", "MB"),
]


def generation_alone(wiremul: Wiremul, encoding: str, name: str, model: Path, tokens: int) -> Json:
    """`bench` takes ten times the tokens with `register`, and sets llama.cpp beside it."""
    options = "--stage", encoding, "--rounds", 1, "--tokens", tokens
    figures = wiremul.run("bench", "--model", model, "--gguf", model, *options).result
    return {name + key: value for key, value in figures.items()}


def measure_gpt2(wiremul: Wiremul, models: Models) -> Json:
    figures = wiremul.run("bench", "--model", GPT2, "--rounds", 1, "--gguf", models.float32()).result
    generate = "generate", "--model", GPT2, "--prompt"
    figures["prompt_mpps"] = wiremul.run(*generate, PROMPT, "--tokens", 1).result["mpps"]
    inputs = Inputs()
    figures["matmul_mpps"] = wiremul.multiply(inputs.weights(2880, 2880), inputs.activations(2880))[1].result[
        "mpps"
    ]
    fast = wiremul.run(*generate, "The", "--tokens", 8, "--precision", "fast")
    figures["fast_megaframes"] = fast.result["frames_per_token"] / 1e6
    return figures | generation_alone(wiremul, "register", "q4_", models.quantised("Q4_K_M"), 6)


def measure_gpt_oss(wiremul: Wiremul, models: Models) -> Json:
    length, register = (
        generation_alone(wiremul, encoding, "oss_", models.gpt_oss(), 1)
        for encoding in ("length", "register")
    )
    return length | register
