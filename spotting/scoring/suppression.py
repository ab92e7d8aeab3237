"""Three rules that thin out neighbouring detections of a class."""

import heapq
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spotting.scoring.detections import FLOOR, Detections
from spotting.video.clock import Integers

Rule = Literal["none", "local", "greedy", "soft"]
Scores = NDArray[np.float64]
REMOVED = -np.inf
# The windows that the rules were published with. Soft suppression does nothing at 1.
WINDOWS = {"none": 0, "local": 1, "greedy": 1, "soft": 3}


def suppress(detections: Detections, rule: Rule, window: int) -> Detections:
    """`window` is an inclusive radius in sampled frames. The order of the rest is kept."""
    scores = rescore(detections, rule, window)
    return detections._replace(scores=scores).select(scores != REMOVED)


def rescore(detections: Detections, rule: Rule, window: int) -> Scores:
    """The score of each detection after suppression, or `REMOVED`."""
    if rule == "none" or window == 0 or not len(detections.scores):
        return detections.scores
    # With the classes laid end to end, out of each other's reach, one pass does them all.
    places = detections.positions + detections.labels * (np.ptp(detections.positions) + window + 1)
    order = places.argsort(kind="stable")
    places, scores = places[order], detections.scores[order]
    if rule == "local":
        scores = _local_maxima(places, scores, window)
    elif rule == "greedy":
        scores = _best_first(places, scores, window, lambda distance: 0)
    else:
        scores = _best_first(places, scores, window, lambda distance: (distance / window) ** 2)
    return scores[order.argsort()]


def _local_maxima(places: Integers, scores: Scores, window: int) -> Scores:
    """Remove whatever has a higher neighbour, even one that is itself removed."""
    beaten = np.zeros(len(places), bool)
    for gap in range(1, len(places)):
        near = places[gap:] - places[:-gap] <= window
        if not near.any():
            break
        beaten[gap:] |= near & (scores[gap:] < scores[:-gap])
        beaten[:-gap] |= near & (scores[:-gap] < scores[gap:])
    return np.where(beaten, REMOVED, scores)


def _best_first(
    places: Integers, scores: Scores, window: int, decay: Callable[[int], float]
) -> Scores:
    """Keep the best, multiply its neighbours by `decay`, and repeat down to the floor."""
    firsts = places.searchsorted(places - window).tolist()
    lasts = places.searchsorted(places + window, side="right").tolist()
    where, current = places.tolist(), scores.tolist()
    kept = np.full(len(places), REMOVED)
    queue = [(-score, row) for row, score in enumerate(current)]
    heapq.heapify(queue)
    while queue:
        queued, row = heapq.heappop(queue)
        if current[row] < FLOOR:
            continue
        if current[row] < -queued:
            heapq.heappush(queue, (-current[row], row))
            continue
        kept[row] = current[row]
        for other in range(firsts[row], lasts[row]):
            current[other] *= decay(abs(where[other] - where[row]))
    return kept
