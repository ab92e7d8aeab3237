"""Mean average precision within a tolerance in frames, as E2E-Spot defines it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spotting.scoring.detections import Detections, Truth

Videos = Sequence[tuple[Truth, Detections]]


class Ranking(NamedTuple):
    """All detections from the best down. Ties keep the order of the videos."""

    scores: NDArray[np.float64]
    labels: NDArray[np.int64]
    hits: NDArray[np.bool_]
    videos: NDArray[np.int64]


def average_precisions(videos: Videos, classes: Sequence[str], tolerance: int) -> dict[str, float]:
    """The average precision of each class that occurs in the truth."""
    ranking = rank(videos, tolerance)
    totals = np.bincount(np.concatenate([truth.labels for truth, _ in videos]))
    precisions = {}
    for label in np.flatnonzero(totals).tolist():
        places = np.flatnonzero(ranking.hits[ranking.labels == label]) + 1
        precision = np.arange(1, len(places) + 1) / places
        envelope = np.maximum.accumulate(precision[::-1])
        precisions[classes[label]] = float(envelope.sum() / totals[label])
    return precisions


def mean(precisions: dict[str, float]) -> float:
    return sum(precisions.values()) / max(1, len(precisions))


def best_threshold(videos: Videos, tolerance: int) -> float | None:
    """The score from which on detections have the best F1, or None if none is right."""
    ranking = rank(videos, tolerance)
    if not ranking.hits.any():
        return None
    events = sum(len(truth.labels) for truth, _ in videos)
    last = int((ranking.hits.cumsum() / (np.arange(1, len(ranking.hits) + 1) + events)).argmax())
    return float(ranking.scores[last : last + 2].mean())


def rank(videos: Videos, tolerance: int) -> Ranking:
    scores = np.concatenate([found.scores for _, found in videos])
    labels = np.concatenate([found.labels for _, found in videos])
    hits = np.concatenate([match(truth, found, tolerance) >= 0 for truth, found in videos])
    numbers = np.repeat(np.arange(len(videos)), [len(found.scores) for _, found in videos])
    order = (-scores).argsort(kind="stable")
    return Ranking(scores[order], labels[order], hits[order], numbers[order])


class Resampled:
    """The mAP with each video counted a given number of times, without matching again."""

    def __init__(self, videos: Videos, tolerance: int) -> None:
        self.videos, self.tolerance = videos, tolerance

    def __call__(self, repeats: NDArray[np.int64]) -> float:
        precisions = []
        for events, videos, hits in self._classes:
            if total := events @ repeats:
                counts = repeats[videos]
                precision = counts[hits].cumsum() / np.maximum(counts.cumsum()[hits], 1)
                envelope = np.maximum.accumulate(precision[::-1])[::-1]
                precisions.append(envelope @ counts[hits] / total)
        return float(sum(precisions) / max(1, len(precisions)))

    @cached_property
    def _classes(self) -> list[tuple[NDArray[np.int64], ...]]:
        """For each class: its events in each video, each detection's video, and the hits."""
        ranking = rank(self.videos, self.tolerance)
        classes: list[tuple[NDArray[np.int64], ...]] = []
        for label in np.unique(np.concatenate([truth.labels for truth, _ in self.videos])):
            events = np.array([(truth.labels == label).sum() for truth, _ in self.videos])
            own = ranking.labels == label
            classes.append((events, ranking.videos[own], np.flatnonzero(ranking.hits[own])))
        return classes


def match(truth: Truth, found: Detections, tolerance: int) -> NDArray[np.int64]:
    """The row of the truth that each detection hits, or -1.

    From the best down, each detection takes the closest free event, the first on a tie.
    """
    apart = 1 << 40  # puts each class on a stretch of its own
    # Two events of a class on one frame both count, but only one can be matched.
    events, listed = np.unique(truth.labels * apart + truth.positions, return_index=True)
    places = found.labels * apart + found.positions
    firsts = events.searchsorted(places - tolerance)
    lasts = events.searchsorted(places + tolerance, side="right")
    close = np.flatnonzero(lasts > firsts)

    hits = np.full(len(places), -1)
    taken: set[int] = set()
    for row in close[(-found.scores[close]).argsort(kind="stable")]:
        if free := [event for event in range(firsts[row], lasts[row]) if event not in taken]:
            closest = min(free, key=lambda e: (abs(events[e] - places[row]), listed[e]))
            taken.add(closest)
            hits[row] = listed[closest]
    return hits
