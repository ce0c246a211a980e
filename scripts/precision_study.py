"""Measures what each precision preset costs and loses, a short piece at a time.

    python scripts/precision_study.py measure openai-community/gpt2 text.txt --positions 256
    python scripts/precision_study.py report --plot docs/precision.svg

Each finished piece is kept under --results and is not run again, so a study can be stopped and resumed.
"""

import argparse
import hashlib
import json
import math
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUILD = Path(__file__).resolve().parents[1] / "build"
PRESETS = ["fine", "standard", "fast", "paper"]

Logits = NDArray[np.float32]


@dataclass
class Measurement:
    """Totals over one piece of text."""

    model: str
    variant: str
    positions: int
    frames: int
    divergence: float
    misses: int
    surprise: float
    judge_surprise: float


def log_probabilities(logits: Logits) -> NDArray[np.float64]:
    shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def compare(model: str, variant: str, report: dict[str, Any], logits: Logits, judge: Logits) -> Measurement:
    ours, theirs = log_probabilities(logits), log_probabilities(judge)
    following = np.arange(len(logits) - 1), report["tokens"][1:]
    return Measurement(
        model=model,
        variant=variant,
        positions=len(logits),
        frames=report["frames"],
        divergence=float((np.exp(theirs) * (theirs - ours)).sum()),
        misses=int((logits.argmax(axis=1) != judge.argmax(axis=1)).sum()),
        surprise=float(-ours[following].sum()),
        judge_surprise=float(-theirs[following].sum()),
    )


def against_float_reference(model: str, variant: str, report: dict[str, Any]) -> Measurement:
    """For a quantised file, whose own loss is not the network's: the judge has the same weights."""
    positions = len(report["tokens"])
    return Measurement(
        model=model,
        variant=variant,
        positions=positions,
        frames=report["frames"],
        divergence=report["kl"] * positions,
        misses=round((1 - report["top1_agreement"]) * positions),
        surprise=math.log(report["perplexity"]) * (positions - 1),
        judge_surprise=math.log(report["reference_perplexity"]) * (positions - 1),
    )


def pieces_of(source: str, text: str, positions: int, length: int) -> Iterator[tuple[str, int]]:
    """Consecutive stretches of the text, each with the number of its tokens to score."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source)  # type: ignore[no-untyped-call]
    spans = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)[
        "offset_mapping"
    ]
    if len(spans) < positions:
        sys.exit(f"the text has only {len(spans)} tokens; give a longer one, or lower --positions")
    for first in range(0, positions - 1, length):
        count = min(length, positions - first)
        yield text[spans[first][0] : spans[first + count - 1][1]], count


def run_perplexity(program: Path, model: str, text: str, options: list[str]) -> tuple[dict[str, Any], Logits]:
    with tempfile.TemporaryDirectory() as folder:
        logits = Path(folder) / "logits.npy"
        command = [str(program.resolve()), "perplexity", "--model", model, "--file", "/dev/stdin", "--json"]
        done = subprocess.run(
            [*command, "--logits", str(logits), *options], input=text.encode(), capture_output=True
        )
        if done.returncode != 0:
            sys.exit(done.stderr.decode())
        return json.loads(done.stdout), np.load(logits)


def measure_piece(arguments: argparse.Namespace, variant: str, text: str, count: int) -> Measurement:
    label = arguments.label or arguments.model
    options = ["--max-tokens", str(count), "--precision", variant, "--encoding", arguments.encoding]
    report, logits = run_perplexity(arguments.program, arguments.model, text, options)
    if arguments.source:
        return against_float_reference(label, variant, report)
    from judges.expected_logits import expected_logits

    return compare(label, variant, report, logits, expected_logits(arguments.model, text, max_tokens=count))


def measure(arguments: argparse.Namespace) -> None:
    deadline = time.monotonic() + arguments.seconds
    arguments.results.mkdir(parents=True, exist_ok=True)
    text = arguments.text.read_text(encoding="utf-8-sig")
    for piece, count in pieces_of(
        arguments.source or arguments.model, text, arguments.positions, arguments.piece
    ):
        for variant in arguments.variants:
            key = hashlib.sha256(repr((arguments.model, variant, piece)).encode()).hexdigest()[:16]
            path = arguments.results / f"{key}.json"
            if path.exists():
                continue
            if time.monotonic() > deadline:
                sys.exit("out of time; run the same command again to go on")
            measurement = measure_piece(arguments, variant, piece, count)
            path.write_text(json.dumps(asdict(measurement)))
            print(measurement, file=sys.stderr)


def plot(points: dict[str, dict[str, tuple[float, float]]], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wiremul"})
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for model, presets in points.items():
        ours = [point for preset, point in presets.items() if preset != "paper"]
        (line,) = axes.plot([kl for kl, _ in ours], [frames for _, frames in ours], "o-", label=model)
        if "paper" in presets:
            axes.plot(*presets["paper"], "x", color=line.get_color())
    for preset, point in next(iter(points.values())).items():
        axes.annotate(preset, point, xytext=(-6, -14), textcoords="offset points", ha="center")
    axes.set(
        xscale="log", xlabel="KL divergence from float32", ylabel="Million frames a token", ylim=(0, None)
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def report(arguments: argparse.Namespace) -> None:
    groups = defaultdict(list)
    for path in sorted(arguments.results.glob("*.json")):
        piece = Measurement(**json.loads(path.read_text()))
        groups[piece.model, PRESETS.index(piece.variant)].append(piece)

    points: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    print("| Model | Preset | Positions | KL | Top-1 | Perplexity | In float32 | Frames a token |")
    print("|---" * 8 + "|")
    for (model, _), pieces in sorted(groups.items()):
        variant = pieces[0].variant
        positions = sum(piece.positions for piece in pieces)
        misses = sum(piece.misses for piece in pieces)
        kl = sum(piece.divergence for piece in pieces) / positions
        frames = sum(piece.frames for piece in pieces) / positions / 1e6
        scored = positions - len(pieces)
        ours = math.exp(sum(piece.surprise for piece in pieces) / scored)
        theirs = math.exp(sum(piece.judge_surprise for piece in pieces) / scored)
        print(
            f"| {model} | `{variant}` | {positions} | {kl:.2g} | {1 - misses / positions:.1%} "
            f"| {ours:.2f} | {theirs:.2f} | {frames:.1f} M |"
        )
        points[model][variant] = kl, frames
    if arguments.plot:
        if not points:
            sys.exit("there is nothing to plot; run `measure` first")
        plot(points, arguments.plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--results", type=Path, default=BUILD / "precision", help="empty it after a change")
    running = argparse.ArgumentParser(add_help=False, parents=[common])
    running.add_argument("model")
    running.add_argument("text", type=Path)
    running.add_argument("--source", help="for a GGUF file: the Hugging Face model with its tokenizer")
    running.add_argument("--encoding", default="length")
    running.add_argument("--label", help="the model's name in the report")
    running.add_argument("--positions", type=int, default=256)
    running.add_argument("--piece", type=int, default=256, help="tokens scored from one empty context")
    running.add_argument("--seconds", type=float, default=math.inf, help="start no piece after this long")
    running.add_argument("--program", type=Path, default=BUILD / "tests/tools/wiremul-reference")

    commands = parser.add_subparsers(required=True)
    presets = commands.add_parser("measure", parents=[running], help="compare presets with transformers")
    presets.add_argument("--presets", dest="variants", nargs="+", choices=PRESETS, default=PRESETS)
    presets.set_defaults(action=measure)
    table = commands.add_parser("report", parents=[common], help="print a table of all finished pieces")
    table.add_argument("--plot", type=Path)
    table.set_defaults(action=report)
    arguments = parser.parse_args()
    arguments.action(arguments)


if __name__ == "__main__":
    main()
