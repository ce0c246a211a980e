"""Eight layers on two switches.

The paper's layers all take the same input, which is why one burst can serve them. A real model's cannot.
"""

from collections.abc import Collection, Iterator

from judges.tiny_gpt2 import write_tiny_gpt2
from measuring.inputs import Inputs
from measuring.program import Wiremul, verified
from measuring.units import counted, duration

from paper.capture import frames_by_vlan
from paper.lab import Lab
from paper.trial import Measured, Trial

LAYERS = 8
WIDTH = 4
SPARE_TERMS = 12  # For implicit terms, and for the filters of VLANs that only pass through.


def switches_that_count(wiremul: Wiremul, vlans: Collection[int]) -> list[str]:
    return [
        switch["name"]
        for switch in wiremul.run("switch", "plan").result["switches"]
        if any(f"wiremul-bank-{vlan}" in command for vlan in vlans for command in switch["commands"])
    ]


def one_burst(lab: Lab) -> Measured:
    inputs, capture = Inputs(), lab.wiremul.folder / "burst.pcap"
    stacked, x = inputs.between(-2, 2, LAYERS * WIDTH, WIDTH), inputs.between(1, 4, WIDTH)
    # A matmul has no layers for a snake to route by. So the switches share its rows: none fits them all.
    terms = 2 * len(stacked) // len(lab.switch_kinds()) + SPARE_TERMS
    wiremul = lab.as_in_the_paper(arrangement="parallel", tcam_terms=terms)
    _, run = wiremul.using("--pcap", capture).multiply(stacked, x)
    switches, rounds = switches_that_count(wiremul, frames_by_vlan(capture)), run.reads - run.repeated_reads
    return Measured(
        f"{run.frames} frames, counted on {' and '.join(switches)}; "
        f"{duration(run.result['seconds'])} with {counted(rounds, 'round')} of reads",
        "numpy",
        {"frames": run.frames, "switches": switches, "rounds": rounds, "seconds": run.result["seconds"]},
    )


def snake(lab: Lab) -> Measured:
    model = write_tiny_gpt2(lab.wiremul.folder / "layers", width=16, heads=2, layers=LAYERS)
    capture = lab.wiremul.folder / "snake.pcap"
    wiremul = lab.network(arrangement="snake", vlans_per_switch=LAYERS // len(lab.switch_kinds()))
    options = "--precision", "standard", "--verify", "--pcap", capture, "--pcap-frames", 1_000_000
    run = wiremul.run("generate", "-m", model, "-p", "A", "-n", 1, *options)
    vlans, jobs = len(frames_by_vlan(capture)), run.result["verified_jobs"]
    return Measured(
        f"{run.frames:,} frames on {counted(vlans, 'VLAN')}, in {jobs} jobs one after another",
        verified(run),
        {"frames": run.frames, "vlans": vlans, "jobs": jobs},
    )


def trials(lab: Lab) -> Iterator[Trial]:
    lab = lab.with_two_switches()
    yield Trial(
        "Eight layers with one input, stacked into one matrix",
        "322 frames in a 7.4 ms burst, a VLAN for each layer",
        lambda: one_burst(lab),
    )
    yield Trial(
        "Eight layers that feed each other, through the snake",
        "Described; in its code no layer feeds the next",
        lambda: snake(lab),
    )
