"""What a spotter should say on each frame of a clip."""

import numpy as np
from numpy.typing import NDArray

from spotting.sampling.clips import Clip


def event_targets(clip: Clip, classes: int, dilate: int) -> NDArray[np.float32]:
    """Probabilities [length, 1 + classes], background first. Rows of padding are all zero.

    A frame takes the class of the nearest event within `dilate` steps, even one outside the clip.
    Events that are equally near share it.
    """
    steps, labels = clip.track.event_steps()
    near = (steps >= clip.start - dilate) & (steps < clip.start + clip.length + dilate)
    distances = np.abs(np.arange(clip.steps.start, clip.steps.stop)[:, None] - steps[near])
    rows, events = np.nonzero(distances <= distances.min(axis=1, initial=dilate, keepdims=True))

    targets = np.zeros((clip.length, 1 + classes), np.float32)
    shown = targets[clip.valid]
    shown[rows, 1 + labels[near][events]] = 1
    shown[:, 0] = ~shown.any(axis=1)
    shown /= shown.sum(axis=1, keepdims=True)
    return targets
