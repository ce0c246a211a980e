"""Seeded inputs in the paper's ranges. Its own are not in its text, except for the 4x4."""

import numpy as np

from measuring.program import Integers


class Inputs:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def between(self, least: int, most: int, *shape: int) -> Integers:
        return self.random.integers(least, most, shape, dtype=np.int64, endpoint=True)

    def weights(self, *shape: int) -> Integers:
        return self.between(-7, 7, *shape)

    def activations(self, *shape: int) -> Integers:
        return self.between(-20, 20, *shape)
