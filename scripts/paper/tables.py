"""The results and the projections as Markdown, which also reads well in a terminal."""

import math
from collections.abc import Sequence
from itertools import groupby

from measuring.manual import table
from measuring.units import amount, duration

from paper.projections import GBE_40, GBE_100, P4_TOKENS_PER_SECOND, PAPERS_P4_PLAN, TokenCost
from paper.trial import Outcome


def row_of(outcome: Outcome, with_links: bool) -> list[str]:
    trial, measured = outcome.trial, outcome.measured
    if measured is None:
        return [trial.what, trial.paper, f"**{outcome.status.capitalize()}**: {outcome.reason}", ""]
    ours = f"In {trial.home}" if with_links and trial.home else measured.text
    return [trial.what, trial.paper, ours, measured.check]


def results(outcomes: Sequence[Outcome], setting: str, *, with_links: bool = False) -> str:
    """With links, a figure that another page of the manual gives is not repeated."""
    tables = [
        table([f"`{name}`", "The paper", "wiremul", "Checked by"], (row_of(one, with_links) for one in group))
        for name, group in groupby(outcomes, lambda outcome: outcome.experiment)
    ]
    return "\n\n".join([setting, *tables])


def link_times(cost: TokenCost) -> list[str]:
    seconds = cost.seconds_on_nic, cost.seconds_at(GBE_40), cost.seconds_at(GBE_100)
    traffic = amount(cost.frames), amount(cost.bytes, "B")
    return [f"{cost.model}, {cost.method}", *traffic, *map(duration, seconds), cost.logged]


def needs(cost: TokenCost) -> list[str]:
    return [
        f"{cost.model}, {cost.method}",
        " to ".join(amount(rate, "pps") for rate in cost.frame_rates_needed),
        " to ".join(amount(rate, "bit/s") for rate in cost.bit_rates_needed),
        " to ".join(f"{math.ceil(rate / GBE_100):,}" for rate in cost.bit_rates_needed),
    ]


def projections(costs: Sequence[TokenCost]) -> str:
    links = ["14.2 Mpps NIC", "40GbE", "100GbE"]
    least, most = P4_TOKENS_PER_SECOND
    return "\n\n".join(
        [
            "Projected time to send one token, from the frames and bytes of this run:",
            table(["A token of", "Frames", "Bytes", *links, "The paper's logs"], map(link_times, costs)),
            f"Projected traffic into the switch at {least} to {most} tokens a second:",
            table(["For", "Frames", "Bandwidth", "100GbE ports"], map(needs, [*costs, PAPERS_P4_PLAN])),
        ]
    )
