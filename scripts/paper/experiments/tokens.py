"""Whole tokens, from the paper's prompt."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from measuring import GPT2
from measuring.program import Run, require, verified
from measuring.units import duration

from paper.lab import Lab
from paper.projections import TokenCost
from paper.trial import Measured, NotRun, Trial

PROMPT = "The"
# The first comes from the prompt's pass, which also takes the weights' norms, and is not timed.
TOKENS = 3
BENCH = "[performance](performance.md#targets)"


@dataclass(frozen=True)
class Generation:
    method: str
    timed: Run
    check: str

    def frames_in(self, *, head: bool) -> int:
        return sum(one["frames"] for one in self.timed.operations if (one["operation"] == "head") == head)


def generate(lab: Lab, encoding: str, precision: str) -> Generation:
    wiremul = lab.network(encoding).using("-m", lab.model, "--precision", precision)
    command = "generate", "-p", PROMPT, "-n", TOKENS
    # --verify adds every term again on the host, so it has a run of its own.
    timed, checked = wiremul.profile(*command), wiremul.run(*command, "--verify")
    require(
        timed.result["tokens"] == checked.result["tokens"], "the timed run gave other tokens than --verify's"
    )
    if len(timed.result["tokens"]) == 1:
        raise NotRun("the model ends its text at once, so no token can be timed")
    return Generation(f"`{encoding}` at `{precision}`", timed, verified(checked))


def speed(lab: Lab, generation: Generation) -> Measured:
    result = generation.timed.result
    seconds, frames = 1 / result["tokens_per_second"], result["frames_per_token"]
    name, logged = ("GPT-2", "297 s") if lab.model == GPT2 else (Path(lab.model).name, "")
    return Measured(
        f"{duration(seconds)} a token",
        generation.check,
        {"seconds": seconds, "frames": frames, "tokens": result["tokens"], "mode": result["mode"]},
        TokenCost(name, generation.method, frames, result["bytes_per_token"], logged),
    )


def first_token(lab: Lab, generation: Generation) -> Measured:
    text, logits = lab.wiremul.folder / "text", lab.wiremul.folder / "logits.npy"
    text.write_text(f"{PROMPT} end")  # perplexity takes no fewer than two tokens.
    options = "-m", lab.model, "--precision", "standard", "-f", text, "--logits", logits
    scores = lab.network().run("perplexity", *options).result
    prompt, (token, *_) = (generation.timed.result[key] for key in ("prompt_tokens", "tokens"))
    require(np.load(logits)[len(prompt) - 1].argmax() == token, "the generated token is not the best logit")
    agrees = scores["top1_agreement"] == 1
    return Measured(
        f"{token}" + (", as in float32" if agrees else "; float32 disagrees at this position or a later one"),
        "The float reference",
        {"token": token, "top1_agreement": scores["top1_agreement"], "kl": scores["kl"]},
    )


def saving(standard: Generation, fast: Generation, *, head: bool) -> Measured:
    # Either run may stop early, at an end token.
    before, after = (one.frames_in(head=head) / len(one.timed.result["tokens"]) for one in (standard, fast))
    same = standard.timed.result["tokens"] == fast.timed.result["tokens"]
    return Measured(
        f"{1 - after / before:.0%} fewer frames, and {'the same' if same else 'other'} tokens",
        fast.check,
        {"standard_frames": before, "fast_frames": after, "same_tokens": same},
    )


def trials(lab: Lab) -> Iterator[Trial]:
    standard = cache(lambda: generate(lab, "length", "standard"))
    fast = cache(lambda: generate(lab, "length", "fast"))
    yield Trial(
        f'The token after "{PROMPT}"',
        "49262 or 1484 from GPT-2, never checked",
        lambda: first_token(lab, standard()),
    )
    yield Trial("`length` at `standard`", "297 s for GPT-2, at best", lambda: speed(lab, standard()), BENCH)
    yield Trial("`length` at `fast`", "As above", lambda: speed(lab, fast()))
    yield Trial(
        "`register` at `standard`",
        "Untried",
        lambda: speed(lab, generate(lab, "register", "standard")),
        BENCH,
    )
    yield Trial(
        "Thresholds: the layers at `fast` against `standard`",
        "44% fewer frames; 1.8% in its logs",
        lambda: saving(standard(), fast(), head=False),
    )
    yield Trial(
        "Two-stage head: at `fast` against `standard`",
        "99 times as fast, with every logit formed on the host",
        lambda: saving(standard(), fast(), head=True),
    )
