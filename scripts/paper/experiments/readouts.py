"""The time from sending a small product to having its sums, with each readout."""

import statistics
from collections.abc import Iterator
from functools import cache

from measuring.inputs import Inputs
from measuring.program import Run, Wiremul
from measuring.units import counted, duration, three_digits

from paper.lab import Lab
from paper.trial import Measured, Trial

REAL_LATENCIES = "--set", "soft_switch.real_latencies=true"
WIDTH = 4
# A read takes time for every counter of its bank, and a commit for every term.
TCAM_TERMS = 16
REPEATS = 3


def time_product(wiremul: Wiremul, width: int) -> Run:
    inputs = Inputs()
    return wiremul.multiply(inputs.weights(width, width), inputs.activations(width))[1]


def trials(lab: Lab) -> Iterator[Trial]:
    @cache
    def with_counters() -> Run:
        wiremul = lab.as_in_the_paper(tcam_terms=TCAM_TERMS)
        return time_product(wiremul.using(*REAL_LATENCIES) if lab.is_soft() else wiremul, WIDTH)

    def counters() -> Measured:
        run = with_counters()
        seconds = run.result["seconds"]
        source = ", delayed as in the paper's logs" if lab.is_soft() else ""
        text = f"{duration(seconds)} for {run.frames} frames and {counted(run.reads, 'read')}{source}"
        return Measured(text, "numpy", {"seconds": seconds, "frames": run.frames, "reads": run.reads})

    def received(readout: str) -> Measured:
        wiremul, slow = lab.network("count", readout), with_counters()
        seconds = statistics.median(time_product(wiremul, WIDTH).result["seconds"] for _ in range(REPEATS))
        # A repeated read would flatter the ratio.
        ratio = slow.result["seconds"] / slow.reads / seconds
        text = f"{duration(seconds)}: {three_digits(ratio)} times as fast as one read"
        return Measured(text, "numpy", {"seconds": seconds, "ratio": ratio})

    yield Trial(f"`counters`, {WIDTH} by {WIDTH}", "742.8 ms", counters)
    yield Trial("`forward`", "8.5 ms: 87 times as fast", lambda: received("forward"))
    yield Trial("`mirror`", "10.3 ms: 70 times as fast", lambda: received("mirror"))
