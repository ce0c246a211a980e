"""A trial is one row of the results: a figure of the paper's, and a way to measure ours."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from measuring.program import Failure

from paper.projections import TokenCost


class NotRun(Exception):
    """This machine or this lab cannot make the measurement."""


@dataclass(frozen=True)
class Measured:
    text: str
    check: str  # What shows that the result was right.
    figures: dict[str, Any] = field(default_factory=dict)
    cost: TokenCost | None = None


@dataclass(frozen=True)
class Trial:
    what: str
    paper: str
    measure: Callable[[], Measured]
    home: str = ""  # A link, if another page of the manual already gives our figure.


@dataclass(frozen=True)
class Outcome:
    experiment: str
    trial: Trial
    status: Literal["measured", "not run", "failed"]
    measured: Measured | None = None
    reason: str = ""


def attempt(experiment: str, trial: Trial) -> Outcome:
    try:
        return Outcome(experiment, trial, "measured", trial.measure())
    except NotRun as obstacle:
        return Outcome(experiment, trial, "not run", reason=str(obstacle))
    except Failure as failure:
        return Outcome(experiment, trial, "failed", reason=str(failure))
