"""What a run found: as text, as JSON, and in the manual."""

from dataclasses import dataclass
from pathlib import Path

from measuring.manual import replace_block
from measuring.program import Json

from paper import tables
from paper.projections import GBE_40, GBE_100, P4_TOKENS_PER_SECOND, PAPERS_P4_PLAN, TokenCost
from paper.trial import Outcome


def json_of_outcome(outcome: Outcome) -> Json:
    trial, measured = outcome.trial, outcome.measured
    row = {"experiment": outcome.experiment, "what": trial.what, "paper": trial.paper}
    if measured is None:
        return row | {"status": outcome.status, "reason": outcome.reason}
    ours: Json = {"ours": measured.text, "check": measured.check, "figures": measured.figures}
    return row | {"status": outcome.status} | ours


def json_of_cost(cost: TokenCost) -> Json:
    return {
        "model": cost.model,
        "method": cost.method,
        "frames": cost.frames,
        "bytes": cost.bytes,
        "projected_nic_seconds": cost.seconds_on_nic,
        "projected_40gbe_seconds": cost.seconds_at(GBE_40),
        "projected_100gbe_seconds": cost.seconds_at(GBE_100),
        "at_tokens_per_second": P4_TOKENS_PER_SECOND,
        "frames_per_second_needed": cost.frame_rates_needed,
        "bits_per_second_needed": cost.bit_rates_needed,
    }


@dataclass(frozen=True)
class Results:
    switch: str
    machine: str
    outcomes: list[Outcome]

    @property
    def setting(self) -> str:
        return f"Measured on {self.switch}, with {self.machine}."

    @property
    def costs(self) -> list[TokenCost]:
        return [one.measured.cost for one in self.outcomes if one.measured and one.measured.cost]

    def count(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    def text(self) -> str:
        projections = [tables.projections(self.costs)] if self.costs else []
        return "\n\n".join([tables.results(self.outcomes, self.setting), *projections])

    def json(self) -> Json:
        return {
            "switch": self.switch,
            "machine": self.machine,
            "results": [json_of_outcome(outcome) for outcome in self.outcomes],
            "projections": [json_of_cost(cost) for cost in self.costs],
            "papers_p4_plan": json_of_cost(PAPERS_P4_PLAN),
        }

    def write_into(self, page: Path) -> None:
        replace_block(page, "results", tables.results(self.outcomes, self.setting, with_links=True))
        replace_block(page, "projections", tables.projections(self.costs))
