"""What a spotter should say on each frame of a clip."""

import numpy as np
from numpy.typing import NDArray

from spotting.sampling.clips import Clip

DEVIATIONS = 3  # at which a Gaussian is cut off


def event_targets(
    clip: Clip, classes: int, dilate: int, *, sigma: float = 0, displace: bool = False
) -> NDArray[np.float32]:
    """Probabilities [length, 1 + classes], background first. Rows of padding are all zero.

    A frame takes the class of the nearest event within `dilate` steps, even one outside the clip.
    Events that are equally near share it. Further out, the class fades into background as a
    Gaussian of `sigma` steps. With `displace`, one more column holds the step minus its event's.
    """
    reach = dilate + int(DEVIATIONS * sigma)
    steps, labels = clip.track.event_steps()
    near = (steps >= clip.start - reach) & (steps < clip.start + clip.length + reach)
    offsets = np.arange(clip.steps.start, clip.steps.stop)[:, None] - steps[near]
    distances = np.abs(offsets)
    nearest = distances <= distances.min(axis=1, initial=reach, keepdims=True)
    if displace:  # a frame can point only one way, so the earlier event wins a tie
        nearest &= (offsets >= 0) | ~(nearest & (offsets > 0)).any(axis=1, keepdims=True)
    rows, events = np.nonzero(nearest)

    targets = np.zeros((clip.length, 1 + classes + displace), np.float32)
    shown = targets[clip.valid, : 1 + classes]
    shown[rows, 1 + labels[near][events]] = 1
    shown[:, 0] = ~shown.any(axis=1)
    shown /= shown.sum(axis=1, keepdims=True)
    if sigma:
        height = np.exp(-0.5 * (np.maximum(distances[rows, events] - dilate, 0) / sigma) ** 2)
        shown[rows] *= height[:, None]
        shown[rows, 0] = 1 - height
    if displace:
        targets[clip.valid][rows, -1] = offsets[rows, events]
    return targets
