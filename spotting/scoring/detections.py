"""The events of one video as arrays."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spotting.video.clock import Integers

# The field discards lower scores before anything else, which caps recall.
FLOOR = 0.01


class Truth(NamedTuple):
    positions: Integers  # in sampled frames
    labels: Integers


class Detections(NamedTuple):
    positions: Integers  # in sampled frames
    labels: Integers
    scores: NDArray[np.float64]

    @classmethod
    def from_scores(cls, scores: NDArray[np.float32]) -> Self:
        """Every frame and class of [frames, 1 + classes] that reaches the floor."""
        positions, labels = np.nonzero(scores[:, 1:] >= FLOOR)
        return cls(positions, labels, scores[positions, 1 + labels].astype(np.float64))

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def select(self, rows: NDArray[np.bool_] | Integers) -> Self:
        return type(self)(self.positions[rows], self.labels[rows], self.scores[rows])
