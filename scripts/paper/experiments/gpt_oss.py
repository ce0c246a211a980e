"""One layer and a slice of the head in GPT-OSS-20B's shapes, with random weights. The whole is 12 GB."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from judges.synthetic_gpt_oss import GPT_OSS_20B, write_synthetic_gpt_oss
from measuring.program import Json, Run, verified
from measuring.units import amount

from paper.lab import Lab
from paper.projections import TokenCost
from paper.trial import Measured, Trial

HEAD_SLICES = 32


def sample_of(shapes: Json) -> Json:
    return shapes | {"num_hidden_layers": 1, "vocab_size": shapes["vocab_size"] // HEAD_SLICES}


def scaled_to(shapes: Json, sample: Run, figure: str) -> float:
    """The frames or bytes of the whole model's token. The final norm, a few frames, counts in every layer."""
    return float(
        sum(
            entry[figure] * (HEAD_SLICES if entry["operation"] == "head" else shapes["num_hidden_layers"])
            for entry in sample.operations
        )
    )


def run_one_token(lab: Lab, model: Path, encoding: str) -> Run:
    options = "--precision", "standard", "--verify"
    return lab.network(encoding).profile("generate", "-m", model, "-p", "A", "-n", 1, *options)


def trials(lab: Lab) -> Iterator[Trial]:
    model = cache(lambda: write_synthetic_gpt_oss(lab.wiremul.folder / "oss.gguf", sample_of(GPT_OSS_20B)))

    def measure(encoding: str) -> Measured:
        run = run_one_token(lab, model(), encoding)
        in_layer = sum(entry["frames"] for entry in run.operations if entry["layer"] is not None)
        frames, size = (scaled_to(GPT_OSS_20B, run, figure) for figure in ("frames", "bytes"))
        return Measured(
            f"{amount(in_layer)} frames, with 4 of 32 experts",
            verified(run),
            {"layer_frames": in_layer},
            TokenCost("GPT-OSS-20B's shapes", f"`{encoding}`", frames, size, "2,212 s for 626 M frames"),
        )

    yield Trial(
        "A layer with `length`", "0.64 M to 61 M frames, with one mean expert", lambda: measure("length")
    )
    yield Trial("A layer with `register`", "Untried", lambda: measure("register"))
