"""The paper's worked example."""

from collections.abc import Iterator

import numpy as np
from measuring import REPOSITORY
from measuring.program import Wiremul

from paper.lab import Lab
from paper.trial import Measured, Trial

PAPER = "[7, 7, 5, 5] from 24 frames"


def measure(wiremul: Wiremul) -> Measured:
    w, x = (np.load(REPOSITORY / f"examples/paper_{name}.npy") for name in "wx")
    y, run = wiremul.multiply(w, x)
    return Measured(
        f"{y.tolist()} from {run.frames} frames", "numpy", {"y": y.tolist(), "frames": run.frames}
    )


def trials(lab: Lab) -> Iterator[Trial]:
    yield Trial("A frame for each unit, counted by the switch", PAPER, lambda: measure(lab.as_in_the_paper()))
    yield Trial(
        "With the weights in filter terms",
        "Described; in its code no term holds a weight",
        lambda: measure(lab.as_in_the_paper().using("--weights", "switch")),
    )
