"""Three rules that thin out neighbouring detections of a class."""

import heapq
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spotting.scoring.detections import FLOOR, Detections
from spotting.video.clock import Integers

Rule = Literal["none", "local", "greedy", "soft"]
Scores = NDArray[np.float64]
Flags = NDArray[np.bool_]
REMOVED = -np.inf
# The windows that the rules were published with. Soft suppression does nothing at 1.
WINDOWS = {"none": 0, "local": 1, "greedy": 1, "soft": 3}


def suppress(detections: Detections, rule: Rule, window: int) -> Detections:
    """`window` is an inclusive radius in sampled frames. The order of the rest is kept."""
    scores = rescore(detections, rule, window)
    return detections._replace(scores=scores).select(scores != REMOVED)


def rescore(detections: Detections, rule: Rule, window: int) -> Scores:
    """The score of each detection after suppression, or `REMOVED`."""
    return _rescore(detections, rule, window, np.zeros(len(detections.scores), bool))[0]


class Suppressor:
    """`suppress` and a threshold, for detections that come bit by bit.

    Each is passed on, in order, once nothing that may still come can change it or one before it.
    Weaker ones can be dropped at once, since no rule lets a score change a higher one.
    """

    def __init__(self, rule: Rule, window: int, threshold: float) -> None:
        self.reach = 0 if rule == "none" else window
        self._rule, self._threshold = rule, threshold
        self._open = self._waiting = Detections.none()
        self.settled = 0  # whatever lies before this position has been passed on

    def feed(self, detections: Detections, until: int) -> Detections:
        """Take all further detections that lie before position `until`."""
        known, edge = _joined(self._open, detections), until - self.reach
        known = known.select(known.scores >= self._threshold)
        scores, unsure = _rescore(known, self._rule, self.reach, known.positions >= edge)
        rescored, strong = known._replace(scores=scores), scores >= self._threshold
        final = rescored.select(strong & ~unsure & (known.positions >= self.settled))
        if self._rule == "local":  # where even a removed detection beats its neighbours
            self._open = known.select(known.positions >= edge - self.reach)
        else:
            self._open = rescored.select(strong & unsure)
        self.settled = max(0, int(known.positions[strong & unsure].min(initial=edge)))
        ready = _joined(self._waiting, final)
        self._waiting = ready.select(ready.positions >= self.settled)
        return ready.select(ready.positions < self.settled)


def _joined(*parts: Detections) -> Detections:
    joined = Detections(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.select(np.lexsort((joined.labels, joined.positions)))


def _rescore(
    detections: Detections, rule: Rule, window: int, unsure: Flags
) -> tuple[Scores, Flags]:
    """Those marked `unsure` may get more neighbours. Also returns all that hang on them."""
    if rule == "none" or window == 0 or not len(detections.scores):
        return detections.scores, unsure
    # With the classes laid end to end, out of each other's reach, one pass does them all.
    places = detections.positions + detections.labels * (np.ptp(detections.positions) + window + 1)
    order = places.argsort(kind="stable")
    places, scores, unsure = places[order], detections.scores[order], unsure[order]
    if rule == "local":
        scores = _local_maxima(places, scores, window)
    else:
        scores, unsure = _best_first(places, scores, window, unsure, soft=rule == "soft")
    back = order.argsort()
    return scores[back], unsure[back]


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
    places: Integers, scores: Scores, window: int, unsure: Flags, *, soft: bool
) -> tuple[Scores, Flags]:
    """Keep the best, remove or weaken its neighbours, and repeat down to the floor.

    An unsure detection leaves its weaker neighbours as they are, and unsure too.
    """
    firsts = places.searchsorted(places - window).tolist()
    lasts = places.searchsorted(places + window, side="right").tolist()
    where, current, hangs = places.tolist(), scores.tolist(), unsure.tolist()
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
            if not hangs[row]:
                current[other] *= (abs(where[other] - where[row]) / window) ** 2 if soft else 0
            elif kept[other] == REMOVED:
                hangs[other] = True
    return kept, np.array(hangs)
