"""The rounds' figures against their targets, as a table and a plot."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from measuring.manual import table
from measuring.program import Json
from measuring.units import three_digits

from speed.targets import ROWS, Row


@dataclass(frozen=True)
class Scoreboard:
    rounds: list[Json]

    def samples(self, key: str | None) -> list[float]:
        return [figures[key] for figures in self.rounds if key in figures]

    def score(self, row: Row) -> float | None:
        """What is held against the target. There is none if the figure or its peer was not measured."""
        if row.target is None or not self.samples(row.key) or (row.peer and not self.samples(row.peer)):
            return None
        peer = statistics.median(self.samples(row.peer)) if row.peer else 1
        return statistics.median(self.samples(row.key)) / peer

    def share_of_target(self, row: Row) -> float | None:
        """One or more meets it."""
        score = self.score(row)
        if score is None or row.target is None:
            return None
        return row.target / score if row.at_most else score / row.target

    def cells(self, row: Row) -> list[str]:
        samples, score, share = self.samples(row.key), self.score(row), self.share_of_target(row)
        cells = [row.what, f"{three_digits(statistics.median(samples))} {row.unit}"]
        cells.append(f"{three_digits(min(samples))} to {three_digits(max(samples))}")
        cells.append(f"{score:.2f}" if score is not None and row.peer else "")
        if row.target is None:
            return [*cells, ""]
        verdict = "no peer" if share is None else "met" if share >= 1 else "**missed**"
        return [*cells, f"{'≤' if row.at_most else '≥'} {row.target:g}: {verdict}"]

    def text(self) -> str:
        rows = (self.cells(row) for row in ROWS if self.samples(row.key))
        return table(["What", "Median", "Range", "× its peer", "Target"], rows)

    def plot(self, path: Path) -> None:
        import matplotlib.pyplot as plt

        shares = {row.what.replace("`", ""): share for row in ROWS if (share := self.share_of_target(row))}
        plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wiremul"})
        figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
        colours = ["tab:blue" if share >= 1 else "tab:orange" for share in shares.values()]
        axes.bar_label(axes.barh(list(shares), list(shares.values()), color=colours), fmt="%.2f", padding=3)
        axes.axvline(1, color="black", linewidth=1)
        axes.set(xlabel="Share of the target: 1 or more meets it", xmargin=0.1)
        axes.invert_yaxis()
        figure.savefig(path, metadata={"Date": None, "Creator": None})
