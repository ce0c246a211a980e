"""The frames of one product in each encoding."""

from collections.abc import Iterator
from functools import cache

from measuring.inputs import Inputs
from measuring.units import three_digits

from paper.lab import Lab
from paper.trial import Measured, Trial

WIDTH = 64


def trials(lab: Lab) -> Iterator[Trial]:
    inputs = Inputs()
    w, x = inputs.weights(WIDTH, WIDTH), inputs.activations(WIDTH)

    @cache
    def frames_with(encoding: str) -> int:
        return lab.network(encoding).multiply(w, x)[1].frames

    def against_count(encoding: str) -> Measured:
        frames, count = frames_with(encoding), frames_with("count")
        text = f"{frames:,} frames for {count:,}: {three_digits(count / frames)} times fewer"
        return Measured(text, "numpy", {"frames": frames, "count_frames": count})

    yield Trial(
        f"`length` against `count`, {WIDTH} by {WIDTH}",
        "17.5 times fewer, with sums formed on the host",
        lambda: against_count("length"),
    )
    yield Trial(
        "`register` against `count`", "3 to 10 times fewer, untried", lambda: against_count("register")
    )
