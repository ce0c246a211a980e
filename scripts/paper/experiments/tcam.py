"""The TCAM terms that `switch plan` asks for, and a layer as wide as GPT-OSS-20B's through them."""

import re
from collections.abc import Iterator

from measuring.inputs import Inputs
from measuring.program import Json, Wiremul
from measuring.units import counted

from paper.lab import Lab
from paper.trial import Measured, NotRun, Trial

OUTPUTS = 2880
# The paper's baseline: a counter for each sign of each output of 6 projections in 24 layers.
NAIVE_TERMS = 2 * OUTPUTS * 6 * 24
PAPER_TERMS = 90
MAC_BITS = 48


def fullest_switch(wiremul: Wiremul) -> Json:
    managed = [switch for switch in wiremul.run("switch", "plan").result["switches"] if switch["managed"]]
    if not managed:
        raise NotRun("wiremul plans no filters for an unmanaged switch")
    fullest: Json = max(managed, key=lambda switch: switch["tcam_terms"])
    return fullest


def measure(wiremul: Wiremul) -> Measured:
    switch, inputs = fullest_switch(wiremul), Inputs()
    prefixes = re.findall(r"destination-mac-address \S+/(\d+)", "\n".join(switch["commands"]))
    addresses = 2 ** (MAC_BITS - min(map(int, prefixes), default=MAC_BITS))
    _, run = wiremul.multiply(inputs.weights(OUTPUTS, 16), inputs.activations(16))
    terms, reads = switch["tcam_terms"], run.reads - run.repeated_reads
    how = (
        f"exact in {counted(reads, 'read')}" if reads else f"{addresses:,} addresses a term; the host tallies"
    )
    return Measured(
        f"{terms:,} terms, {NAIVE_TERMS // terms:,} times fewer; {how}",
        f"numpy, {OUTPUTS:,} outputs",
        {"terms": terms, "saving": NAIVE_TERMS / terms, "addresses_per_term": addresses, "reads": reads},
    )


def trials(lab: Lab) -> Iterator[Trial]:
    yield Trial(
        f"Prefix terms (`forward`), against {NAIVE_TERMS:,} for a term each",
        "90 terms, 9,216 times fewer; 256 addresses a term",
        lambda: measure(lab.network()),
    )
    yield Trial(
        f"Counters used again (`counters`), within {PAPER_TERMS} terms",
        "One read, but each 64 outputs get their mean",
        lambda: measure(lab.network(readout="counters", tcam_terms=PAPER_TERMS)),
    )
    yield Trial(
        "The same, with all of `network.tcam_terms`",
        "1,152 terms at most; its logs show 1,500",
        lambda: measure(lab.network(readout="counters")),
    )
