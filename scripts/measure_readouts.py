"""Measures the readouts on soft switches. docs/lab.md has the results.

python scripts/measure_readouts.py latency   forward against counters, with a QFX5100's latencies
python scripts/measure_readouts.py token     the counter reads of one GPT-2 token on the paper's lab
python scripts/measure_readouts.py bits      GPT-2's logits over every readout and arrangement
"""

import argparse
import hashlib
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

REPOSITORY = Path(__file__).resolve().parents[1]
GPT2 = "openai-community/gpt2"
WIDTH = 768
PAPER_SECONDS = 297
# A fit to reads that were recorded on a QFX5100.
SECONDS_PER_READ = 0.75
SECONDS_PER_COUNTER = 0.0031
ATTENTION = {"attention scores", "attention values"}

PAPER_LAB = ["--soft", "--config", str(REPOSITORY / "examples/paper-lab.toml")]
LABS = {
    "one switch": ["--soft", "--config", str(REPOSITORY / "examples/one-switch.toml")],
    "snake": PAPER_LAB,
    "parallel": [*PAPER_LAB, "--set", "network.arrangement=parallel"],
}


@dataclass
class Runner:
    program: Path
    folder: Path

    def run(self, *arguments: str | Path) -> tuple[dict[str, Any], str]:
        """The report and the log."""
        done = subprocess.run([self.program, *arguments, "--json"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return json.loads(done.stdout), done.stderr


def measure_latency(runner: Runner) -> None:
    w, x, y = (runner.folder / f"{name}.npy" for name in "wxy")
    random = np.random.default_rng(0)
    np.save(w, random.integers(-7, 8, (WIDTH, WIDTH), dtype=np.int8))
    np.save(x, random.integers(-20, 21, WIDTH, dtype=np.int8))
    seconds = {}
    for readout in ("forward", "counters"):
        report, _ = runner.run(
            "matmul", w, x, "-o", y, "--readout", readout, "--set", "soft_switch.real_latencies=true"
        )
        if not np.array_equal(np.load(y), np.load(w).astype(np.int64) @ np.load(x)):
            sys.exit(f"the {readout} readout gave a wrong result")
        seconds[readout] = report["seconds"]
        reads = report.get("counter_reads", 0)
        print(f"{readout}: {report['frames']} frames and {reads} reads in {report['seconds']:.4f} s")
    print(f"forward is {seconds['counters'] / seconds['forward']:.0f} times as fast")


def measure_token(runner: Runner) -> None:
    token = ["generate", "-m", GPT2, "-p", "The", "-n", "1", "--offload", "matmul"]
    options = [*token, *LABS["parallel"], "--readout", "counters"]
    report, log = runner.run(*options, "--verbose")
    reads = [(int(size), operation) for size, operation in re.findall(r"read (\d+) counters for (.+)", log)]
    if len(reads) != report["counter_reads"]:
        sys.exit("the log and the report disagree about the number of reads")
    for operation in dict.fromkeys(operation for _, operation in reads):
        sizes = [size for size, of in reads if of == operation]
        print(f"  {operation}: {len(sizes)} reads, {sum(sizes)} counters")
    sending = report["projected_nic_seconds"]
    print(
        f"{report['frames']} frames, {log.count('was a repeat')} repeated reads, {report['resends']} resends"
    )
    for name, left_out in (("linear layers", ATTENTION), ("with attention", set())):
        sizes = [size for size, operation in reads if operation not in left_out]
        reading = SECONDS_PER_READ * len(sizes) + SECONDS_PER_COUNTER * sum(sizes)
        print(
            f"{name}: {len(sizes)} reads of {sum(sizes)} counters take {reading:.1f} s, "
            f"sending {sending:.1f} s: {reading + sending:.1f} s, against the paper's {PAPER_SECONDS} s"
        )
    estimate, _ = runner.run(*options, "--dry-run")
    print(f"--dry-run: {estimate['counter_reads']} reads take {estimate['projected_read_seconds']:.1f} s")


def compare_bits(runner: Runner) -> None:
    text, logits = runner.folder / "text", runner.folder / "logits.npy"
    text.write_text("Hello world")
    digests = set()
    for (name, lab), readout in itertools.product(LABS.items(), ("forward", "mirror", "counters")):
        runner.run("perplexity", "-m", GPT2, "-f", text, "--logits", logits, *lab, "--readout", readout)
        digests.add(digest := hashlib.sha256(logits.read_bytes()).hexdigest()[:16])
        print(f"{name}, {readout}: {digest}", flush=True)
    if len(digests) != 1:
        sys.exit("the logits differ")


def main() -> None:
    measurements: dict[str, Callable[[Runner], None]] = {
        "latency": measure_latency,
        "token": measure_token,
        "bits": compare_bits,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("--wiremul", type=Path, default=REPOSITORY / "build/wiremul")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measurements[arguments.measurement](Runner(arguments.wiremul, Path(folder)))


if __name__ == "__main__":
    main()
