"""Work whose right answer is known, for tests of the ways that frames can take."""

import os

import numpy as np
import pytest
from judges.tiny_gpt2 import write_tiny_gpt2

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class Logits:
    """A tiny model's logits. The host reference gives the bits that every network must."""

    def __init__(self, wiremul, reference, folder):
        model = write_tiny_gpt2(folder / "model", width=16, heads=2)
        (folder / "text").write_text("Adds")
        self.wiremul = wiremul
        self.output = folder / "logits.npy"
        self.command = ["perplexity", "--model", model, "--file", folder / "text", "--logits", self.output]
        reference.run(*self.command)
        self.expected = self.output.read_bytes()

    def check(self, *options, program=None, **keywords):
        """Runs it with these options, asserts the same bits, and gives the report."""
        self.output.unlink(missing_ok=True)
        report = (program or self.wiremul).json(*self.command, *options, **keywords)
        assert self.output.read_bytes() == self.expected
        return report


class Product:
    """An integer matmul."""

    def __init__(self, folder, w, x):
        self.w, self.x = np.asarray(w), np.asarray(x)
        np.save(folder / "w.npy", self.w)
        np.save(folder / "x.npy", self.x)
        self.output = folder / "y.npy"
        self.command = ["matmul", folder / "w.npy", folder / "x.npy", "-o", self.output]
        self.expected = self.w.astype(np.int64) @ self.x

    @classmethod
    def random(cls, folder, rows, columns, largest=30, seed=0):
        """No factor is zero, so every product is sent."""
        random = np.random.default_rng(seed)
        shape = rows + 1, columns
        factors = random.integers(1, largest + 1, shape) * random.choice([-1, 1], shape)
        return cls(folder, factors[1:].astype(np.int16), factors[0].astype(np.int16))

    def check(self, program, *options, **keywords):
        """Runs it with these options, asserts the exact result, and gives the report."""
        report = program.json(*self.command, *options, **keywords)
        np.testing.assert_array_equal(np.load(self.output), self.expected, strict=True)
        return report


def settings(section, **keys):
    """As command-line options."""
    return [word for key, value in keys.items() for word in ("--set", f"{section}.{key}={value}")]
