"""The operations that the paper tests alone.

No command runs just one of them, so each is laid out as an integer `wiremul matmul`, and compared with the
operation's own formula. As in the paper, the host looks values up and the switch's counters add.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from measuring.inputs import Inputs
from measuring.program import Integers, Run, Wiremul, require
from measuring.units import counted

from paper.lab import Lab
from paper.trial import Measured, Trial

# The 64 bins of --precision paper, in sixteenths.
ONE = 16
BINS = np.arange(64) / 4
SILU_TABLE = np.rint(ONE * (BINS - 8) / (1 + np.exp(8 - BINS))).astype(np.int64)
EXP_TABLE = np.rint(ONE * np.exp(-BINS)).astype(np.int64)
ROPE_POSITIONS = np.array([0, 1, 4, 8, 15])


def exact(ours: Integers, expected: Integers, noun: str, *runs: Run) -> Measured:
    require(np.array_equal(ours, expected), f"a {noun} differs from its formula in numpy")
    frames = sum(run.frames for run in runs)
    text = f"{counted(ours.size, noun)} exact, from {frames:,} frames"
    return Measured(text, "numpy", {"outputs": ours.size, "frames": frames})


def block_diagonal(blocks: Integers) -> Integers:
    count, rows, columns = blocks.shape
    matrix = np.zeros((count, rows, count, columns), np.int64)
    matrix[np.arange(count), :, np.arange(count), :] = blocks
    return matrix.reshape(count * rows, count * columns)


def exponentials(scores: Integers) -> Integers:
    """Of each row's scores less its largest. A score is in quarters."""
    return np.asarray(EXP_TABLE.take(scores.max(axis=1, keepdims=True) - scores, mode="clip"))


def projections(wiremul: Wiremul, inputs: Inputs) -> Measured:
    gate_and_up, x = inputs.weights(2 * 96, 32), inputs.activations(32)
    down, hidden = inputs.weights(32, 96), inputs.activations(96)
    expanded, first = wiremul.multiply(gate_and_up, x)
    contracted, second = wiremul.multiply(down, hidden)
    expected = np.concatenate([gate_and_up @ x, down @ hidden])
    return exact(np.concatenate([expanded, contracted]), expected, "output", first, second)


def silu(wiremul: Wiremul, inputs: Inputs) -> Measured:
    up = inputs.weights(SILU_TABLE.size)
    gated, run = wiremul.multiply(np.diag(SILU_TABLE), up)
    return exact(gated, SILU_TABLE * up, "product", run)


def rms_norm(wiremul: Wiremul, inputs: Inputs) -> Measured:
    x = inputs.weights(64)
    squares, run = wiremul.multiply(x[np.newaxis], x)
    return exact(squares, np.square(x).sum(keepdims=True), "sum", run)


def softmax(wiremul: Wiremul, inputs: Inputs) -> Measured:
    numerators = exponentials(inputs.activations(5, 32))
    denominators, run = wiremul.multiply(numerators, np.ones(32, np.int64))
    return exact(denominators, numerators.sum(axis=1), "denominator", run)


def rope(wiremul: Wiremul, inputs: Inputs) -> Measured:
    pairs = 8
    angles = np.outer(ROPE_POSITIONS, 10000.0 ** (-np.arange(pairs) / pairs))
    cos, sin = (np.rint(ONE * function(angles)).astype(np.int64) for function in (np.cos, np.sin))
    turns = np.stack([cos, -sin, sin, cos], axis=-1).reshape(-1, pairs, 2, 2)
    vectors = inputs.activations(2 * pairs, 5)
    turned, run = wiremul.multiply(np.vstack([block_diagonal(turn) for turn in turns]), vectors)
    # Turning a pair is multiplying by a complex number.
    expected = (cos + 1j * sin)[..., np.newaxis] * (vectors[0::2] + 1j * vectors[1::2])
    parts = np.stack([expected.real, expected.imag], axis=2).astype(np.int64)
    return exact(turned, parts.reshape(turned.shape), "output", run)


def grouped_attention(wiremul: Wiremul, inputs: Inputs) -> Measured:
    heads, key_heads, positions, width = 16, 8, 4, 8
    queries = inputs.between(-2, 2, heads, width)
    keys, values = inputs.between(-2, 2, 2, key_heads, positions, width).repeat(heads // key_heads, axis=1)
    scores, first = wiremul.multiply(block_diagonal(keys), queries.ravel())
    shares = exponentials(scores.reshape(heads, positions))
    mixed, second = wiremul.multiply(block_diagonal(values.transpose(0, 2, 1)), shares.ravel())
    expected_scores = np.einsum("hpw,hw->hp", keys, queries)
    expected = np.einsum("hpw,hp->hw", values, exponentials(expected_scores))
    return exact(np.append(scores, mixed), np.append(expected_scores, expected), "output", first, second)


def residuals(wiremul: Wiremul, inputs: Inputs) -> Measured:
    width = 8
    layers = inputs.between(-1, 1, 3, width, width)
    ours = expected = inputs.weights(width)
    _, without = wiremul.multiply(layers[0], ours)
    runs = []
    for w in layers:
        # The identity stands beside W: adding it to W would be the host adding.
        ours, run = wiremul.multiply(np.hstack([w, np.eye(width, dtype=np.int64)]), np.tile(ours, 2))
        expected = expected + w @ expected
        runs.append(run)
    chain = exact(ours, expected, "output", *runs)
    frames = runs[0].frames - without.frames
    reads = (runs[0].reads - runs[0].repeated_reads) - (without.reads - without.repeated_reads)
    return Measured(
        f"{chain.text}; the first residual adds {counted(frames, 'frame')} and {counted(reads, 'read')}",
        chain.check,
        chain.figures | {"residual_frames": frames, "residual_reads": reads},
    )


Operation = Callable[[Wiremul, Inputs], Measured]
OPERATIONS: list[tuple[str, str, Operation]] = [
    ("Gate, up and down projections, 32 by 96", "All three match", projections),
    ("SiLU from 64 bins, times up; one term an output", "Matches, from 708 frames", silu),
    ("RMSNorm's sum of squares", "Matches, from 173 frames", rms_norm),
    ("Softmax's denominator, 5 cases", "The right argmax in all 5", softmax),
    ("RoPE, 5 positions by 5 vectors", "All match", rope),
    ("Attention scores and values, 16 heads on 8", "All 16 heads match", grouped_attention),
    ("Three chained residual layers", "Exact, and free", residuals),
]


def trials(lab: Lab) -> Iterator[Trial]:
    network = cache(lab.as_in_the_paper)

    def measure(operation: Operation) -> Measured:
        return operation(network(), Inputs())

    for what, paper, operation in OPERATIONS:
        yield Trial(what, paper, partial(measure, operation))
