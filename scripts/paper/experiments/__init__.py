"""Each module gives its trials for a lab. It runs nothing until a trial is measured."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from paper.experiments import (
    block,
    encodings,
    example,
    gpt_oss,
    layers,
    operations,
    readouts,
    sockets,
    tcam,
    tokens,
)
from paper.lab import Lab
from paper.trial import Trial


class Experiment(NamedTuple):
    summary: str
    trials: Callable[[Lab], Iterator[Trial]]


EXPERIMENTS = {
    "4x4": Experiment("The worked example", example.trials),
    "operations": Experiment("Each operation alone", operations.trials),
    "block": Experiment("A whole transformer block, by operation", block.trials),
    "layers": Experiment("Eight layers in one burst, and through the snake", layers.trials),
    "tcam": Experiment("TCAM terms for a layer of 2,880 outputs", tcam.trials),
    "encodings": Experiment("Frames saved by lengths and by registers", encodings.trials),
    "readouts": Experiment("Reading counters, against forwarding and mirroring", readouts.trials),
    "sockets": Experiment("A kernel socket against DPDK", sockets.trials),
    "tokens": Experiment("Whole tokens of GPT-2", tokens.trials),
    "gpt-oss": Experiment("One layer in GPT-OSS-20B's shapes", gpt_oss.trials),
}
