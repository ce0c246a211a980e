"""Measures wiremul against its targets, and over many kinds of work. docs/performance.md gives the method."""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import REPOSITORY
from measuring.manual import describe_machine, replace_block
from measuring.program import Failure, Wiremul
from measuring.units import counted

from speed import breadth, targets
from speed.models import Models
from speed.scoreboard import Scoreboard

PAGE = REPOSITORY / "docs/performance.md"
PARTS = "targets", "breadth"


def say(message: str) -> None:
    print(f"benchmark: {message}", file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="targets or breadth (default: both)")
    parser.add_argument("--rounds", type=int, default=3, help="of the targets (default: 3)")
    parser.add_argument("--no-gpt-oss", action="store_true", help="leave out the rows that need a 12 GB file")
    parser.add_argument("--write", action="store_true", help="also put the results into docs/performance.md")
    parser.add_argument("--wiremul", type=Path, default=REPOSITORY / "build/wiremul", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {name}; choose from {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return arguments


def measure_targets(wiremul: Wiremul, models: Models, arguments: argparse.Namespace) -> str:
    rounds = []
    for index in range(arguments.rounds):
        say(f"round {index + 1} of {arguments.rounds}")
        rounds.append(targets.measure_gpt2(wiremul, models))
        if not arguments.no_gpt_oss:
            rounds[-1] |= targets.measure_gpt_oss(wiremul, models)
    scoreboard = Scoreboard(rounds)
    if arguments.write:
        scoreboard.plot(PAGE.with_suffix(".svg"))
    return f"{counted(len(rounds), 'round')} on {describe_machine()}.\n\n{scoreboard.text()}"


def measure_breadth(wiremul: Wiremul, models: Models) -> str:
    tables = []
    for name, cases in breadth.groups(models).items():
        say(name)
        tables.append(breadth.measure_group(wiremul, name, cases))
    return "\n\n".join(tables)


def main() -> None:
    arguments = parse_arguments()
    program = arguments.wiremul.resolve()
    models = Models(program.parent / "benchmark")
    with tempfile.TemporaryDirectory(prefix="wiremul-speed-") as folder:
        wiremul = Wiremul(program, Path(folder))
        for part in arguments.parts or PARTS:
            text = (
                measure_targets(wiremul, models, arguments)
                if part == "targets"
                else measure_breadth(wiremul, models)
            )
            print(text, end="\n\n", flush=True)
            if arguments.write:
                replace_block(PAGE, part, text)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"benchmark: {failure}")
    except KeyboardInterrupt:
        sys.exit("benchmark: interrupted")
