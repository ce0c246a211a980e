"""Runs wiremul, and checks what it gives."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Integers = NDArray[np.int64]
Argument = str | int | Path


class Failure(Exception):
    """A run failed, or its result was wrong."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


class Refusal(Failure):
    """wiremul took its input for bad, and started nothing."""


@dataclass(frozen=True)
class Run:
    result: Json  # What --json prints.
    log: str
    operations: list[Json] = field(default_factory=list)  # From the run report.

    @property
    def frames(self) -> int:
        return int(self.result["frames"])

    @property
    def reads(self) -> int:
        return int(self.result.get("counter_reads", 0))

    @property
    def repeated_reads(self) -> int:
        """Those that followed a read which had come too early. Only a --verbose run logs them."""
        return self.log.count("was a repeat")


@dataclass(frozen=True)
class Wiremul:
    program: Path
    folder: Path  # For scratch files.
    options: tuple[Argument, ...] = ()  # For every command.

    def using(self, *options: Argument) -> Self:
        return replace(self, options=self.options + options)

    def run(self, *arguments: Argument) -> Run:
        command = [str(word) for word in (self.program, *arguments, *self.options, "--json")]
        with Popen(command, stdout=PIPE, stderr=PIPE, encoding="utf-8", errors="replace") as process:
            try:
                output, log = process.communicate()
            except KeyboardInterrupt:
                # subprocess.run would kill it before it could take back a commit on the switches.
                process.terminate()
                process.communicate()
                raise
        if process.returncode == 0:
            return Run(json.loads(output), log)
        _, found, message = log.rpartition("wiremul: error: ")
        reason = " ".join(message.split()) if found else f"wiremul ended with status {process.returncode}"
        raise (Refusal if process.returncode == 2 else Failure)(reason)

    def profile(self, *arguments: Argument) -> Run:
        """A run, with its traffic by layer and operation."""
        report = self.folder / "report.json"
        run = self.run(*arguments, "--report", report)
        return replace(run, operations=json.loads(report.read_bytes())["operations"])

    def multiply(self, w: Integers, x: Integers) -> tuple[Integers, Run]:
        """W @ X from the network, which must equal numpy's."""
        w_file, x_file, y_file = (self.folder / f"{name}.npy" for name in "wxy")
        np.save(w_file, w)
        np.save(x_file, x)
        y_file.unlink(missing_ok=True)
        run = self.run("matmul", w_file, x_file, "-o", y_file, "--verbose")
        y = np.load(y_file)
        require(np.array_equal(y, w @ x), "the network's product differs from numpy's")
        return y, run


def verified(run: Run) -> str:
    """Describes the check of a --verify run, which fails by itself if a job differs."""
    jobs = run.result.get("verified_jobs")
    require(jobs, "no job was verified")
    return f"`--verify`, {jobs:,} jobs"
