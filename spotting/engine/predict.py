"""The prediction loop, shared by validation, testing and inference."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from spotting.loading.windows import WindowBatch
from spotting.sampling.tracks import Track
from spotting.video.clock import Integers

Scores = NDArray[np.float32]


class Mean:
    """The mean score of each step, over the windows that show it. It holds only open steps.

    A row of zeros, which displacement leaves where it moves a step away, does not count.
    """

    def __init__(self, outputs: int) -> None:
        self._sums = np.zeros((0, outputs + 1), np.float32)  # with the count in the last column
        self._first = 0

    def add(self, start: int, scores: Scores) -> None:
        at = start - self._first
        if (missing := at + len(scores) - len(self._sums)) > 0:
            room = np.zeros((missing, self._sums.shape[1]), np.float32)
            self._sums = np.concatenate([self._sums, room])
        self._sums[at : at + len(scores), :-1] += scores
        self._sums[at : at + len(scores), -1] += scores.any(axis=1)

    def take(self, until: int) -> Scores:
        """The steps before `until` that were not taken yet. No later window may show them."""
        count = max(0, until - self._first)
        taken, self._sums = self._sums[:count], self._sums[count:]
        self._first += len(taken)
        return np.divide(taken[:, :-1], np.maximum(taken[:, -1:], 1), dtype=np.float32)


def predict(
    model: Callable[[Tensor], Tensor],
    batches: Iterable[WindowBatch],
    advance: Callable[[int], object],
    mirrored: Integers | None = None,
) -> Iterator[tuple[Track, Scores]]:
    """Each track with its scores [steps, outputs], unless its windows break off before its end.

    `advance` is told how many more steps have been covered.
    """
    scored = (
        pair
        for inputs, clips, flipped in batches
        for pair in zip(clips, unflipped(model(inputs), flipped, mirrored), strict=True)
    )
    for track, windows in groupby(scored, lambda pair: pair[0].track):
        mean, parts, reached = None, [], 0
        for clip, scores in windows:
            mean = mean or Mean(scores.shape[-1])
            parts.append(mean.take(clip.start))
            mean.add(clip.start, scores[clip.valid])
            advance(clip.steps.stop - reached)
            reached = clip.steps.stop
        if mean and reached == len(track):
            yield track, np.concatenate([*parts, mean.take(reached)])


def unflipped(outputs: Tensor, flipped: list[bool], mirrored: Integers | None) -> Scores:
    """`mirrored` puts the outputs of a flipped window in order."""
    scores = outputs.cpu().numpy()
    if mirrored is not None:
        scores[flipped] = scores[flipped][..., mirrored]
    return scores


def later(scores: Scores, steps: int) -> Scores:
    """Moved in time, with background where nothing arrives."""
    if not steps:
        return scores
    sources = np.arange(len(scores)) - steps
    inside = (sources >= 0) & (sources < len(scores))
    moved = np.zeros_like(scores)
    moved[inside], moved[~inside, 0] = scores[sources[inside]], 1
    return moved
