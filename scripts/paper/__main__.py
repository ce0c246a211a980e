"""Reruns the paper's experiments, and prints its figures beside ours. docs/paper.md gives the method."""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path

from measuring import GPT2, REPOSITORY
from measuring.manual import describe_machine
from measuring.program import Wiremul

from paper.experiments import EXPERIMENTS
from paper.lab import Lab
from paper.results import Results
from paper.trial import attempt

PAGE = REPOSITORY / "docs/paper.md"


def say(message: str) -> None:
    print(f"reproduce: {message}", file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/reproduce", description=__doc__)
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="default: all")
    parser.add_argument("--list", action="store_true", help="name the experiments")
    parser.add_argument("--config", type=Path, metavar="FILE", help="your lab, in place of the soft switch")
    parser.add_argument("--soft", action="store_true", help="keep that cabling, but use soft switches")
    parser.add_argument("--model", default=GPT2, metavar="M", help="for whole tokens (default: GPT-2)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--write", action="store_true", help="also put the tables into docs/paper.md")
    parser.add_argument("--wiremul", type=Path, default=REPOSITORY / "build/wiremul", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.experiments:
        if name not in EXPERIMENTS:
            parser.error(f"there is no experiment {name}; choose from {', '.join(EXPERIMENTS)}")
    if arguments.write and (arguments.experiments or arguments.config or arguments.model != GPT2):
        parser.error(
            "the manual shows the default run; with --write, leave out experiments, --config and --model"
        )
    if not arguments.list and not arguments.wiremul.is_file():
        parser.error(f"there is no {arguments.wiremul}; scripts/reproduce builds it")
    return arguments


def run_experiments(lab: Lab, names: list[str]) -> Results:
    outcomes = []
    for name in dict.fromkeys(names):
        for trial in EXPERIMENTS[name].trials(lab):
            say(f"{name}: {trial.what}")
            outcomes.append(outcome := attempt(name, trial))
            if outcome.reason:
                say(f"{outcome.status}: {outcome.reason}")
    return Results(lab.description(), describe_machine(), outcomes)


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print("\n".join(f"{name:<12}{experiment.summary}" for name, experiment in EXPERIMENTS.items()))
        return 0
    with tempfile.TemporaryDirectory(prefix="wiremul-paper-") as folder:
        wiremul = Wiremul(arguments.wiremul.resolve(), Path(folder))
        lab = Lab(wiremul, arguments.config, arguments.soft, arguments.model)
        if obstacle := lab.obstacle():
            say(obstacle)
            return 2
        results = run_experiments(lab, arguments.experiments or list(EXPERIMENTS))
    print(json.dumps(results.json()) if arguments.json else results.text())
    say(", ".join(f"{results.count(status)} {status}" for status in ("measured", "not run", "failed")))
    if results.count("failed"):
        return 1
    if arguments.write:
        results.write_into(PAGE)
    return 0


if __name__ == "__main__":
    # So that SIGTERM, too, removes the scratch folder, which can hold 500 MB.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("reproduce: interrupted")
