"""wiremul's own operations, in one block of a small model with RMSNorm, RoPE, 16 heads on 8, and experts."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from judges.synthetic_gpt_oss import GPT_OSS_20B, write_synthetic_gpt_oss
from judges.tiny_tokenizer import VOCABULARY
from measuring.program import Run, verified
from measuring.units import amount

from paper.lab import Lab
from paper.trial import Measured, Trial

SHAPES = GPT_OSS_20B | {
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 1,
    "num_attention_heads": 16,
    "head_dim": 8,
}
PROMPT = "A switch adds"


def by_operation(run: Run) -> Measured:
    frames: Counter[str] = Counter()
    for entry in run.operations:
        if entry["layer"] is not None:
            frames[entry["operation"]] += entry["frames"]
    text = ", ".join(f"{operation} {amount(number)}" for operation, number in frames.items())
    tokens = len(run.result["prompt_tokens"])
    return Measured(
        f"Frames for {tokens} tokens: {text}", verified(run), {"frames": frames, "tokens": tokens}
    )


def correlation(run: Run) -> Measured:
    (value,) = run.result["layer_correlations"]
    return Measured(f"{value:.5f} for the block's output", verified(run), {"correlation": value})


def trials(lab: Lab) -> Iterator[Trial]:
    @cache
    def run() -> Run:
        model = write_synthetic_gpt_oss(lab.wiremul.folder / "block.gguf", SHAPES)
        options = "--precision", "standard", "--layer-stats"
        return lab.network().profile("generate", "-m", model, "-p", PROMPT, "-n", 1, *options)

    yield Trial("One block, 64 wide", "Its 5 projections match", lambda: by_operation(run()))
    yield Trial("Correlation with floats", "0.42 for up and 0.64 for down", lambda: correlation(run()))
