"""Many kinds of work, each run once with `length` and once with `register`, to find those that lag."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from measuring import GPT2, REPOSITORY
from measuring.inputs import Inputs
from measuring.manual import table
from measuring.program import Argument, Integers, Wiremul, require
from measuring.units import three_digits
from running_service import RunningService

from speed.models import Models

ENCODINGS = "length", "register"
TENSOR_TYPES = "F16 BF16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL".split()
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = REPOSITORY / "LICENSE"


@dataclass(frozen=True)
class Case:
    what: str
    mpps: Callable[[Wiremul, str], float]  # With an encoding.
    encodings: tuple[str, ...] = ENCODINGS


def tokens_for(encoding: str) -> int:
    """A second or two of work."""
    return 40 if encoding == "register" else 1


def generation(model: Callable[[], Argument], *options: Argument) -> Callable[[Wiremul, str], float]:
    def mpps(wiremul: Wiremul, encoding: str) -> float:
        work = "generate", "--model", model(), "--prompt", "A", "--tokens", tokens_for(encoding)
        return float(wiremul.run(*work, "--encoding", encoding, *options).result["mpps"])

    return mpps


def product(
    make: Callable[[Inputs], tuple[Integers, Integers]], *options: Argument
) -> Callable[[Wiremul, str], float]:
    def mpps(wiremul: Wiremul, encoding: str) -> float:
        return float(
            wiremul.using("--encoding", encoding, *options).multiply(*make(Inputs()))[1].result["mpps"]
        )

    return mpps


def dense(rows: int, columns: int, *batch: int) -> Callable[[Inputs], tuple[Integers, Integers]]:
    return lambda inputs: (inputs.weights(rows, columns), inputs.activations(columns, *batch))


def sparse(inputs: Inputs) -> tuple[Integers, Integers]:
    w, x = dense(2880, 2880)(inputs)
    return w * (inputs.between(1, 10, *w.shape) == 1), x


def large_values(inputs: Inputs) -> tuple[Integers, Integers]:
    return inputs.between(-32768, 32767, 2880, 2880), inputs.between(-32768, 32767, 2880)


def float_product(wiremul: Wiremul, encoding: str) -> float:
    w, x, y = (wiremul.folder / f"{name}.npy" for name in "wxy")
    for path, shape in (w, (2880, 2880)), (x, (2880,)):
        np.save(path, Inputs().random.standard_normal(shape, np.float32))
    return float(wiremul.run("matmul", w, x, "-o", y, "--encoding", encoding).result["mpps"])


def scoring(wiremul: Wiremul, encoding: str) -> float:
    work = "perplexity", "--model", GPT2, "--file", TEXT, "--max-tokens", 3 * tokens_for(encoding)
    return float(wiremul.run(*work, "--encoding", encoding).result["mpps"])


def long_prompt(wiremul: Wiremul, encoding: str) -> float:
    prompt = " ".join(TEXT.read_text().split()[:600])
    work = "generate", "--model", GPT2, "--prompt", prompt, "--tokens", 1
    return float(wiremul.run(*work, "--encoding", encoding).result["mpps"])


def request(
    path: str, body: Callable[[Path, str], object], model: Argument = GPT2
) -> Callable[[Wiremul, str], float]:
    """Frames over the time that the client waited, for a service's second request."""

    def mpps(wiremul: Wiremul, encoding: str) -> float:
        content = body(wiremul.folder, encoding)
        with RunningService(wiremul.program, ["--model", model, "--encoding", encoding]) as service:
            service.ask(path, content)
            before, start = service.metric("wiremul_frames_total"), time.monotonic()
            require(service.ask(path, content).status == 200, f"{path} failed")
            seconds = time.monotonic() - start
            return (service.metric("wiremul_frames_total") - before) / seconds / 1e6

    return mpps


def npy_pair(folder: Path, _: str) -> bytes:
    with (folder / "pair").open("w+b") as file:
        for array in dense(2880, 2880)(Inputs()):
            np.save(file, array.astype(np.int8))
    return (folder / "pair").read_bytes()


def commands() -> Iterator[Case]:
    yield Case("`generate`", generation(lambda: GPT2))
    yield Case("`generate`, as threads", generation(lambda: GPT2, "--mode", "threads"))
    yield Case("`generate`, at `fast`", generation(lambda: GPT2, "--precision", "fast"))
    yield Case("`generate`, at `fine`", generation(lambda: GPT2, "--precision", "fine"))
    yield Case("`generate`, a prompt of 600 words", long_prompt, ("register",))
    yield Case("`perplexity`", scoring)
    completion = request(
        "/v1/completions",
        lambda _, encoding: {"prompt": "A", "max_tokens": tokens_for(encoding), "temperature": 0},
    )
    yield Case("HTTP completion", completion)


def model_files(models: Models) -> Iterator[Case]:
    yield Case("SmolLM2-135M, BF16", generation(lambda: SMOLLM2))
    yield Case("GPT-2, F32", generation(models.float32))
    for name in TENSOR_TYPES:
        yield Case(f"GPT-2, {name}", generation(partial(models.quantised, name)))


def matrices() -> Iterator[Case]:
    for rows, columns in (256, 256), (2880, 2880), (9100, 9100), (260_000, 32), (32, 260_000):
        yield Case(f"{rows:,} by {columns:,}", product(dense(rows, columns)))
    yield Case("768 by 768, for 64 vectors", product(dense(768, 768, 64)))
    yield Case("2,880 by 2,880, nine tenths zero", product(sparse))
    yield Case("The same size, all of int16's range", product(large_values))
    yield Case("The same size, float32", float_product)
    yield Case("The same size, over HTTP", request("/v1/matmul", npy_pair))
    yield Case("The same size, as threads", product(dense(2880, 2880), "--mode", "threads"))


def readouts() -> Iterator[Case]:
    for encoding in "length", "count":
        for readout in "forward", "mirror", "counters":
            measure = product(
                dense(2880, 2880) if encoding == "length" else dense(768, 768), "--readout", readout
            )
            yield Case(f"`{readout}`", measure, (encoding,))


def groups(models: Models) -> dict[str, list[Case]]:
    return {
        "GPT-2, by command": list(commands()),
        "`generate`, by model file": list(model_files(models)),
        "`matmul`, by matrix": list(matrices()),
        "`matmul`, by readout": list(readouts()),
    }


def measure_group(wiremul: Wiremul, name: str, cases: list[Case]) -> str:
    """A table in Mpps. A figure under half of its column's median is bold."""
    columns: dict[str, dict[str, float]] = {}
    for case in cases:
        for encoding in case.encodings:
            columns.setdefault(encoding, {})[case.what] = case.mpps(wiremul, encoding)

    def cell(column: dict[str, float], what: str) -> str:
        if what not in column:
            return ""
        lags = column[what] < statistics.median(column.values()) / 2
        return f"**{three_digits(column[what])}**" if lags else three_digits(column[what])

    rows = (
        [what, *(cell(column, what) for column in columns.values())]
        for what in dict.fromkeys(case.what for case in cases)
    )
    return table([name, *(f"`{encoding}`, Mpps" for encoding in columns)], rows)
