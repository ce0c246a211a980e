"""Measures the readouts on soft switches. docs/readouts.md has the results.

python scripts/measure_readouts.py latency   forward against counters, with a QFX5100's latencies
python scripts/measure_readouts.py token     the counter reads of one GPT-2 token on the paper's lab
python scripts/measure_readouts.py bits      GPT-2's logits over every readout and arrangement
"""

import argparse
import hashlib
import itertools
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import GPT2, REPOSITORY
from measuring.program import Failure, Wiremul
from paper.experiments.readouts import REAL_LATENCIES, time_product
from paper.lab import PAPER_LAB

WIDTH = 768
PAPER_SECONDS = 297
# A fit to reads that were recorded on a QFX5100.
SECONDS_PER_READ = 0.75
SECONDS_PER_COUNTER = 0.0031
ATTENTION = {"attention scores", "attention values"}

SNAKE = ["--soft", "--config", str(PAPER_LAB)]
LABS = {
    "one switch": ["--soft", "--config", str(REPOSITORY / "examples/one-switch.toml")],
    "snake": SNAKE,
    "parallel": [*SNAKE, "--set", "network.arrangement=parallel"],
}


def measure_latency(wiremul: Wiremul) -> None:
    seconds = {}
    for readout in ("forward", "counters"):
        run = time_product(wiremul.using("--readout", readout, *REAL_LATENCIES), WIDTH)
        seconds[readout] = run.result["seconds"]
        print(f"{readout}: {run.frames} frames and {run.reads} reads in {seconds[readout]:.4f} s")
    print(f"forward is {seconds['counters'] / seconds['forward']:.0f} times as fast")


def measure_token(wiremul: Wiremul) -> None:
    token = ["generate", "-m", GPT2, "-p", "The", "-n", "1", "--offload", "matmul"]
    options = [*token, *LABS["parallel"], "--readout", "counters"]
    run = wiremul.run(*options, "--verbose")
    reads = [
        (int(size), operation) for size, operation in re.findall(r"read (\d+) counters for (.+)", run.log)
    ]
    if len(reads) != run.reads:
        sys.exit("the log and the report disagree about the number of reads")
    for operation in dict.fromkeys(operation for _, operation in reads):
        sizes = [size for size, of in reads if of == operation]
        print(f"  {operation}: {len(sizes)} reads, {sum(sizes)} counters")
    sending = run.result["projected_nic_seconds"]
    print(f"{run.frames} frames, {run.repeated_reads} repeated reads, {run.result['resends']} resends")
    for name, left_out in (("linear layers", ATTENTION), ("with attention", set())):
        sizes = [size for size, operation in reads if operation not in left_out]
        reading = SECONDS_PER_READ * len(sizes) + SECONDS_PER_COUNTER * sum(sizes)
        print(
            f"{name}: {len(sizes)} reads of {sum(sizes)} counters take {reading:.1f} s, "
            f"sending {sending:.1f} s: {reading + sending:.1f} s, against the paper's {PAPER_SECONDS} s"
        )
    estimate = wiremul.run(*options, "--dry-run").result
    print(f"--dry-run: {estimate['counter_reads']} reads take {estimate['projected_read_seconds']:.1f} s")


def compare_bits(wiremul: Wiremul) -> None:
    text, logits = wiremul.folder / "text", wiremul.folder / "logits.npy"
    text.write_text("Hello world")
    digests = set()
    for (name, lab), readout in itertools.product(LABS.items(), ("forward", "mirror", "counters")):
        wiremul.run("perplexity", "-m", GPT2, "-f", text, "--logits", logits, *lab, "--readout", readout)
        digests.add(digest := hashlib.sha256(logits.read_bytes()).hexdigest()[:16])
        print(f"{name}, {readout}: {digest}", flush=True)
    if len(digests) != 1:
        sys.exit("the logits differ")


def main() -> None:
    measurements: dict[str, Callable[[Wiremul], None]] = {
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
        try:
            measurements[arguments.measurement](Wiremul(arguments.wiremul, Path(folder)))
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
