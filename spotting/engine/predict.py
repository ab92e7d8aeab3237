"""The prediction loop, shared by validation, testing and inference."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from spotting.loading.windows import WindowBatch
from spotting.sampling.clips import Clip
from spotting.sampling.tracks import Track
from spotting.video.clock import Integers

Scores = NDArray[np.float32]


def predict(
    model: Callable[[Tensor], Tensor],
    batches: Iterable[WindowBatch],
    advance: Callable[[int], object],
    mirrored: Integers | None = None,
) -> Iterator[tuple[Track, Scores]]:
    """Each track with its scores [steps, outputs]: the mean over the windows that show a step.

    A row of zeros, which displacement leaves where it moves a step away, does not count.
    `advance` is told how many more steps have been covered. `mirrored` puts the outputs of a
    flipped window in order.
    """
    for track, windows in groupby(_scored(model, batches, mirrored), lambda pair: pair[0].track):
        sums, counts, reached = None, np.zeros((len(track), 1), np.float32), 0
        for clip, scores in windows:
            if sums is None:
                sums = np.zeros((len(track), scores.shape[-1]), np.float32)
            sums[clip.steps] += scores[clip.valid]
            counts[clip.steps] += scores[clip.valid].any(axis=1, keepdims=True)
            advance(clip.steps.stop - reached)
            reached = clip.steps.stop
        assert sums is not None
        sums /= np.maximum(counts, 1)
        yield track, sums


def _scored(
    model: Callable[[Tensor], Tensor], batches: Iterable[WindowBatch], mirrored: Integers | None
) -> Iterator[tuple[Clip, Scores]]:
    for batch in batches:
        scores = model(batch.inputs).cpu().numpy()
        if mirrored is not None:
            scores[batch.flipped] = scores[batch.flipped][..., mirrored]
        yield from zip(batch.clips, scores, strict=True)
